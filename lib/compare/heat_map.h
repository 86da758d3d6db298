#pragma once

#include "compare/comparison.h"

namespace convrun {

// RGB pixels for write_png, from two tensors of one shape. A pixel is black where all its channels
// pass, and otherwise red to white by its largest error.
Tensor draw_heat_map(const Tensor& actual, const Tensor& expected, Tolerance tolerance,
                     size_t channel_axis);

// For a run's heat maps after its first: the path that was asked for, with a name added.
std::filesystem::path heat_map_path(const std::filesystem::path& asked, const std::string& name);

}  // namespace convrun
