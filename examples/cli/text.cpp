#include "text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace covey::cli {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string trimmed(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

std::optional<std::string> mapped(std::string_view text, int extra_options) {
  const auto options = static_cast<utf8proc_option_t>(
      UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPCC | UTF8PROC_STABLE | extra_options);
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(bytes_of(text), std::ssize(text), &bytes, options);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, &std::free);
  if (size < 0) return std::nullopt;
  return trimmed({bytes, bytes + size});
}

}  // namespace

std::optional<std::string> normalized(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) return trimmed(std::string(text));
  return mapped(text, 0);
}

std::string likeness_key(std::string_view name) {
  std::string key = mapped(name, UTF8PROC_CASEFOLD).value_or(std::string(name));
  std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
  if (key.ends_with('.')) key.pop_back();
  return key;
}

std::string printable(std::string_view text, Index most) {
  std::string result;
  for (; !text.empty() && most > 0; --most) {
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
    const bool is_safe = size > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC &&
                         code != 0xFFFE && code != 0xFFFF;
    result += is_safe ? text.substr(0, size) : "\uFFFD";
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return text.empty() ? result : result + "…";
}

std::string cited(std::string_view text) { return join('"', printable(text, 40), '"'); }

std::string listed(std::span<const std::string> items, Index most) {
  const Index shown = std::ssize(items) <= most + 1 ? std::ssize(items) : most;
  std::string list;
  for (Index i = 0; i < shown; ++i) list += (i > 0 ? ", " : "") + printable(items[i], 80);
  if (shown < std::ssize(items)) list += join(" and ", grouped(std::ssize(items) - shown), " more");
  return list;
}

std::string grouped(Index count) {
  std::string digits = std::to_string(count);
  for (Index place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, 1, ',');
  return digits;
}

std::string counted(Index count, std::string_view noun) {
  return join(grouped(count), ' ', noun, count == 1 ? "" : "s");
}

std::string exact_digits(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

std::string rounded_digits(double value, int digits) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr};
}

}  // namespace covey::cli
