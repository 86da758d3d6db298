#pragma once

#include <map>
#include <string_view>

namespace convrun {

// The text of each file under kernels/, by its path there. The build generates the definition.
const std::map<std::string_view, std::string_view>& kernel_files();

}  // namespace convrun
