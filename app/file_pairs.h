#pragma once

// Which files `compare` holds against which.

#include <map>
#include <string>
#include <vector>

#include "io/files.h"

namespace convrun {

struct FilePair {
  Path actual, expected;  // one may be empty, which is an error
};

struct FilePairs {
  std::map<std::string, FilePair> by_name;
  // Other files than the folders' own .npy and raw ones, which need no partner.
  std::vector<Path> lone_actual, lone_expected;
  std::vector<Path> no_tensors;
};

// Two files, or two folders with all that is below them.
FilePairs pair_files(const Path& actual, const Path& expected);

}  // namespace convrun
