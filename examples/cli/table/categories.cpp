#include "table/categories.hpp"

#include <algorithm>

#include "text.hpp"

namespace covey::cli {
namespace {

std::string category_name(const std::string& cell, const TextFile& file, Index line) {
  std::optional<std::string> name = normalized(cell);
  if (!name) refuse_encoding(file, line);
  const std::size_t mark = name->find_last_not_of('0');
  const bool is_whole = mark != std::string::npos && mark > 0 && mark + 2 == name->size() &&
                        (*name)[mark] == '.' && parse_number(*name, Notation::plain);
  return is_whole ? name->substr(0, mark) : *name;
}

struct Seen {
  Index first_line = 0;
  Index count = 0;
  const std::string* stands_for = nullptr;
  Index place = 0;
};

using SeenNames = std::map<std::string, Seen>;

/// Lets the most frequent of some lookalikes stand for them all.
void merge_lookalikes(SeenNames& names, Lookalikes lookalikes, const TextFile& file) {
  std::map<std::string, std::vector<SeenNames::value_type*>> groups;
  for (auto& entry : names) groups[likeness_key(entry.first)].push_back(&entry);
  for (auto& [key, group] : groups) {
    std::stable_sort(group.begin(), group.end(),
                     [](auto* a, auto* b) { return a->second.count > b->second.count; });
    if (group.size() > 1 && lookalikes == Lookalikes::refuse) {
      fail(file.at(group[1]->second.first_line), ": ", cited(group[1]->first), " looks like ",
           cited(group[0]->first), " on line ", group[0]->second.first_line,
           ". Pass --lookalikes merge if they are one category, or --lookalikes keep");
    }
    for (auto* entry : group) entry->second.stands_for = &group[0]->first;
  }
}

}  // namespace

Index Spellings::code(std::string_view cell, Index line) {
  auto entry = entries_.find(cell);
  if (entry == entries_.end()) {
    entry = entries_.emplace(cell, Entry{std::ssize(entries_), line, 0}).first;
  }
  ++entry->second.count;
  return entry->second.code;
}

Categories unite(std::span<const Spellings> blocks, Lookalikes lookalikes, const TextFile& file) {
  SeenNames names;
  std::vector<std::vector<const Seen*>> by_code;
  for (const Spellings& block : blocks) {
    by_code.emplace_back(block.entries().size());
    for (const auto& [cell, entry] : block.entries()) {
      auto& [name, seen] = *names.try_emplace(category_name(cell, file, entry.first_line)).first;
      if (seen.count == 0) seen = {entry.first_line, 0, &name};
      seen.count += entry.count;
      by_code.back()[entry.code] = &seen;
    }
  }
  if (lookalikes != Lookalikes::keep) merge_lookalikes(names, lookalikes, file);

  Categories categories;
  for (auto& [name, seen] : names) {
    if (seen.stands_for != &name) continue;
    seen.place = std::ssize(categories.names);
    categories.names.push_back(name);
  }
  for (const auto& block : by_code) {
    std::vector<Index>& places = categories.places.emplace_back();
    for (const Seen* seen : block) places.push_back(names.at(*seen->stands_for).place);
  }
  return categories;
}

}  // namespace covey::cli
