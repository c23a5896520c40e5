#pragma once

// Typed flags on CLI11, which is slow to compile: only arguments.cpp includes this.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <string>
#include <utility>
#include <vector>

#include "text.hpp"

namespace covey::cli {

template <class Value>
using Choices = std::vector<std::pair<std::string, Value>>;

/// The values under the names that the library gives them.
template <class Value>
Choices<Value> by_name(std::initializer_list<Value> values) {
  Choices<Value> choices;
  for (const Value& value : values) choices.emplace_back(name(value), value);
  return choices;
}

/// Adds flags to one section of a command's help.
class Flags {
 public:
  Flags(CLI::App& command, std::string section) : command_(command), section_(std::move(section)) {}

  CLI::Option* toggle(const std::string& names, bool& target, const std::string& help) {
    return command_
        .add_flag_callback(
            names, [&target] { target = true; }, help)
        ->group(section_);
  }

  CLI::Option* text(const std::string& names, const std::string& kind, std::string& target,
                    const std::string& help) {
    // An unset shell variable must not pass for a flag that was left out.
    return add(names, kind, help, [&target, names](const std::string& value) {
      if (value.empty()) throw CLI::ValidationError(long_name(names) + " is empty");
      target = value;
    });
  }

  /// A flag that may be given many times, with one value each.
  CLI::Option* list(const std::string& names, const std::string& kind,
                    std::vector<std::string>& target, const std::string& help) {
    return add(names, kind, help, [&target](const std::string& value) { target.push_back(value); })
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  /// `target` is a `Number`, or an optional one.
  template <class Number, class Target>
  CLI::Option* number(const std::string& names, Target& target, Number least,
                      const std::string& help) {
    const auto take = [&target, names, least](const std::string& value) {
      target = parsed(long_name(names), value, least);
    };
    return add(names, std::is_integral_v<Number> ? "N" : "X", help, take);
  }

  /// Fails with a message that calls the value `name`.
  template <class Number>
  static Number parsed(const std::string& name, const std::string& value, Number least) {
    Number number{};
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error != std::errc() || end != value.data() + value.size() || !(number >= least)) {
      throw CLI::ValidationError(
          join(name, " is ", cited(value), "; it must be ", range_from(least)));
    }
    return number;
  }

  /// Hyphens and underscores in a choice are alike, as are capital and small letters.
  template <class Value, class Target>
  CLI::Option* choice(const std::string& names, Target& target, const Choices<Value>& choices,
                      const std::string& help) {
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) words.push_back(word);
    const std::string all = listed(words, 20);
    const auto take = [&target, names, choices, all](std::string given) {
      std::replace(given.begin(), given.end(), '-', '_');
      for (auto [word, value] : choices) {
        std::replace(word.begin(), word.end(), '-', '_');
        if (likeness_key(word) != likeness_key(given)) continue;
        target = value;
        return;
      }
      throw CLI::ValidationError(
          join(long_name(names), " is ", cited(given), "; it must be one of ", all));
    };
    return add(names, "NAME", join(help, ": ", all), take);
  }

  CLI::Option* add(const std::string& names, const std::string& kind, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
    const auto take_all = [take](const CLI::results_t& values) {
      for (const std::string& value : values) take(value);
      return true;
    };
    return command_.add_option(names, take_all, wrapped(help))->type_name(kind)->group(section_);
  }

 private:
  static std::string long_name(const std::string& names) {
    return names.substr(names.find(',') + 1);
  }

  template <class Number>
  static std::string range_from(Number least) {
    if (std::is_integral_v<Number>) {
      return join("a whole number from ", least, " to ", std::numeric_limits<Number>::max());
    }
    return least > 0 ? "a positive number" : "a number, 0 or more";
  }

  /// CLI11 indents the lines of a description, but does not break them.
  static std::string wrapped(std::string help) {
    constexpr std::size_t width = 68;
    for (std::size_t start = 0; help.size() - start > width; ++start) {
      start = help.rfind(' ', start + width);
      help[start] = '\n';
    }
    return help;
  }

  CLI::App& command_;
  std::string section_;
};

}  // namespace covey::cli
