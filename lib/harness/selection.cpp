#include "harness/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace convrun {
namespace {

std::pair<size_t, size_t> parse_shard(const std::string& text) {
  if (text.empty()) return {1, 1};
  std::vector<size_t> numbers;
  for (const std::string& part : split(text, '/')) {
    size_t number = 0;
    const char* end = part.data() + part.size();
    numbers.push_back(std::from_chars(part.data(), end, number).ptr == end ? number : 0);
  }
  if (numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1]) {
    throw Error("is not a shard", "Write I/N, with I from 1 to N.").at("--shard", text);
  }
  return {numbers[0], numbers[1]};
}

bool matches(const std::string& name, const std::string& filter) {
  // A sweep's names hold brackets, which are then meant as they are.
  std::string literal_brackets;
  for (const char letter : filter)
    literal_brackets += letter == '[' ? "\\[" : std::string(1, letter);
  return name == filter || fnmatch(filter.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(literal_brackets.c_str(), name.c_str(), 0) == 0;
}

std::string safe_stem(const std::string& name) {
  constexpr size_t kLongest = 100;
  constexpr std::string_view kUnsafe = "/\\:*?\"<>|";
  std::string stem = printable(name);
  for (char& letter : stem) {
    if (kUnsafe.find(letter) != std::string_view::npos) letter = '_';
  }
  for (size_t i = 0; i < stem.size() && (stem[i] == '.' || stem[i] == '-'); ++i) stem[i] = '_';
  size_t length = std::min(stem.size(), kLongest);
  // Not within a UTF-8 character.
  while (length < stem.size() && (static_cast<unsigned char>(stem[length]) & 0xC0U) == 0x80)
    --length;
  return stem.substr(0, length);
}

}  // namespace

DisjointSets chains_of(const Batch& batch) {
  DisjointSets chains(batch.size());
  for (size_t entry = 0; entry < batch.size(); ++entry) {
    for (const size_t producer : batch[entry].producers) chains.join(entry, producer);
  }
  return chains;
}

std::vector<Part> select_entries(const Batch& batch, const Selection& selection) {
  const auto [shard, shards] = parse_shard(selection.shard);
  std::vector<bool> wanted(batch.size(), selection.filters.empty());
  for (const std::string& filter : selection.filters) {
    bool any = false;
    for (size_t entry = 0; entry < batch.size(); ++entry) {
      if (matches(batch[entry].name, filter)) wanted[entry] = any = true;
    }
    if (!any) {
      throw Error("matches no layer", "--dry-run without it lists their names.")
          .at("--filter", filter);
    }
  }
  DisjointSets chains = chains_of(batch);
  std::map<size_t, size_t> turns;
  std::vector<Part> parts(batch.size(), Part::skipped);
  for (size_t entry = 0; entry < batch.size(); ++entry) {
    if (!wanted[entry] && !batch[entry].hides_layers) continue;
    const size_t turn = turns.emplace(chains.leader_of(entry), turns.size()).first->second;
    if (turn % shards + 1 == shard) parts[entry] = Part::selected;
  }
  if (turns.size() < shard) {
    throw Error(
        formatted("is empty: there is work for only {}", counted(std::ssize(turns), "shard")),
        "Use fewer shards.")
        .at("--shard", selection.shard);
  }
  for (size_t entry = batch.size(); entry-- > 0;) {
    if (parts[entry] == Part::skipped) continue;
    for (const size_t producer : batch[entry].producers) {
      parts[producer] = std::max(parts[producer], Part::feeds_another);
    }
  }
  return parts;
}

std::vector<std::string> file_stems(const Batch& batch) {
  std::vector<std::string> names(batch.size());
  std::ranges::transform(batch, names.begin(), &Entry::name);
  return file_stems(names);
}

std::vector<std::string> file_stems(const std::vector<std::string>& names) {
  std::vector<std::string> stems(names.size());
  // In lower case, since some file systems ignore it.
  std::set<std::string> taken;
  // Names that are safe as they are keep themselves.
  for (size_t entry = 0; entry < names.size(); ++entry) {
    const std::string& name = names[entry];
    if (safe_stem(name) == name && taken.insert(lowercase(name)).second) stems[entry] = name;
  }
  std::map<std::string, int> copies;
  for (size_t entry = 0; entry < names.size(); ++entry) {
    if (!stems[entry].empty()) continue;
    const std::string stem = safe_stem(names[entry]);
    do {
      const int copy = ++copies[stem];
      stems[entry] = copy == 1 ? stem : formatted("{}_{}", stem, copy);
    } while (!taken.insert(lowercase(stems[entry])).second);
  }
  return stems;
}

}  // namespace convrun
