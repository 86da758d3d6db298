#pragma once

// The names of a classifier's classes.

#include <string>
#include <vector>

#include "io/files.h"

namespace convrun {

// One on each line, perhaps after its index or a WordNet id; or a JSON list or object of them.
std::vector<std::string> parse_labels(std::string_view text);
// Errors name the file.
std::vector<std::string> read_labels(const Path& path);

// One for each class. A background class that only one side has is made up for, with a note.
std::vector<std::string> fit_labels(std::vector<std::string> labels, int64_t classes,
                                    std::vector<std::string>& notes);

}  // namespace convrun
