#pragma once

// multipliers.csv: the integers that rescale a model's 8-bit layers.

#include <string>
#include <string_view>

#include "ops/layer.h"

namespace convrun {

inline constexpr std::string_view kMultiplierHeading =
    "format_version,layer,rounding,term,channel,multiplier,shift,scale\n";

// None for a layer that rescales by no multiplier.
std::string multiplier_rows(const std::string& name, const Layer& layer);

}  // namespace convrun
