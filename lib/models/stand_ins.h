#pragma once

// Goldens in place of the outputs of unsupported operators.

#include <string>

#include "io/files.h"

namespace convrun {

// "007_lrn", and "007_lrn_2" for its second output: as a layer would be named.
std::string stand_in_stem(size_t index, const std::string& type, size_t output);

// The file of that stem, or else one of the tensor's name, or else the operator's only file. Empty
// where there is none.
Path find_stand_in(const Path& folder, const std::string& stem, const std::string& tensor);

}  // namespace convrun
