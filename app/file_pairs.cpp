#include "file_pairs.h"

#include <algorithm>

#include "io/tensor_file.h"

namespace convrun {
namespace {

bool is_array_file(const Path& path) { return extension_of(path) == ".npy" || is_raw_file(path); }

// One that cannot be listed fails as a whole, when it is read.
std::vector<std::string> suffixes_of_tensors(const Path& archive) {
  try {
    std::vector<std::string> keys = keys_in(archive);
    for (std::string& key : keys) key.insert(0, ":");
    return keys;
  } catch (const Error&) {
    return {""};
  }
}

// Arrays go by their stems, so that a raw dump finds its .npy golden, and an archive's tensors by
// their keys.
void add_side(const Path& folder, Path FilePair::*side, FilePairs& pairs) {
  for (const Path& file : list_tree(folder)) {
    Path name = file.lexically_relative(folder);
    if (is_archive(file)) {
      for (const std::string& suffix : suffixes_of_tensors(file))
        pairs.by_name[name.string() + suffix].*side = file.string() + suffix;
      continue;
    }
    if (!may_hold_tensor(file)) {
      pairs.no_tensors.push_back(file);
      continue;
    }
    if (is_array_file(file)) name.replace_extension();
    Path& place = pairs.by_name[name].*side;
    if (!place.empty()) {
      throw Error(formatted("has the same stem as {}", place.string()), "Keep one of the two.")
          .in(file.string());
    }
    place = file;
  }
}

}  // namespace

FilePairs pair_files(const Path& actual, const Path& expected) {
  if (is_folder(actual) != is_folder(expected)) {
    throw Error("is no folder, and the other path is one",
                "Name two files, or two folders that exist.")
        .in((is_folder(actual) ? expected : actual).string());
  }
  FilePairs pairs;
  if (!is_folder(actual)) {
    pairs.by_name[actual.stem()] = {actual, expected};
    return pairs;
  }
  add_side(actual, &FilePair::actual, pairs);
  add_side(expected, &FilePair::expected, pairs);
  std::erase_if(pairs.by_name, [&](const auto& entry) {
    const auto& [name, pair] = entry;
    if (!pair.actual.empty() && !pair.expected.empty()) return false;
    const Path& lone = pair.actual.empty() ? pair.expected : pair.actual;
    if (is_array_file(lone) && !Path(name).has_parent_path()) return false;
    (pair.actual.empty() ? pairs.lone_expected : pairs.lone_actual).push_back(lone);
    return true;
  });
  if (std::ranges::all_of(pairs.by_name,
                          [](const auto& entry) { return entry.second.expected.empty(); })) {
    throw Error("this folder has no tensor file to compare with", "Check the path.")
        .in(expected.string());
  }
  return pairs;
}

}  // namespace convrun
