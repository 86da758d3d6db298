#pragma once

// The host's half of kernels/nvidia/wgmma/rescale_in_floats.cl.

#include <optional>

#include "variants/common/rescale.h"

namespace convrun::wgmma {

inline constexpr std::string_view kRescaleInFloats = "round_twice_in_floats";

// The same rescale in that form, or nothing where floats cannot give its results.
std::optional<RescaleConstants> rescale_in_floats(RescaleConstants constants);

}  // namespace convrun::wgmma
