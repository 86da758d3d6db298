#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "io/files.h"

namespace convrun {

using Json = nlohmann::json;

// Takes comments and a byte-order mark. Refuses repeated keys and absurd nesting.
Json parse_json(std::string_view text);

// UTF-8, or UTF-16 as Windows saves it. Errors leave it to the caller to name the file.
Json read_json_file(const Path& path);

}  // namespace convrun
