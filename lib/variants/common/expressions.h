#pragma once

// The steps that need no parameters, as OpenCL C on the values that they are given.

#include <string>

#include "ops/map/map.h"

namespace convrun {

std::string real_arithmetic(Arithmetic arithmetic, const std::string& x, const std::string& y);
std::string whole_arithmetic(Arithmetic arithmetic, const std::string& x, const std::string& y);
std::string comparison_of(Relation relation, const std::string& x, const std::string& y);
std::string cast_value(std::string x, DType from, DType to);

}  // namespace convrun
