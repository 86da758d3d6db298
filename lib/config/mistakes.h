#pragma once

#include <functional>
#include <vector>

#include "config/json_document.h"
#include "core/error.h"

namespace convrun {

// A reader stops at a layer's first mistake. This mends each one in a copy and reads again. It
// lists those that mending cannot have caused: wrong keys, names, kinds of value and paths.
std::vector<Error> mistakes_in(const Json& layer, const std::function<void(const Json&)>& read);

}  // namespace convrun
