#pragma once

#include <string>
#include <vector>

#include "harness/selection.h"

namespace convrun {

// The values of -o and --expect, each "[NAME=]FILE".
struct FileFlags {
  std::vector<std::string> outputs, goldens;
  bool updates_goldens = false;
  bool has_several_paths = false;
};

// Fills in Entry::given. A name is that of a tensor or a layer. Files without one go to the other
// outputs in order, and an archive without a key to all that it can serve. Returns warnings.
std::vector<std::string> give_files(Batch& batch, const std::vector<Part>& parts,
                                    const FileFlags& flags);

}  // namespace convrun
