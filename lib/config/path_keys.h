#pragma once

// Where a layer's JSON has paths, for those that need them before the layer is read.

#include <string>
#include <vector>

#include "config/json_document.h"

namespace convrun {

// Whether a string under this key is a path.
bool holds_path(const std::string& key);

// The strings that are paths, in a value that stands under `key`.
std::vector<Json*> paths_in(const std::string& key, Json& value);

}  // namespace convrun
