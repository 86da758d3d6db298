#include "ops/convolution/epilogue.h"

#include <algorithm>

namespace convrun {

bool fits_an_epilogue(const Layer& map, const Signature& result) {
  const auto is_whole = [&](const TensorInfo& input) { return input.shape == map.output.shape; };
  const auto is_held = [&](const Tensor& tensor) {
    return is_by_channel(tensor, result.output.shape.size(), result.channel_axis);
  };
  const auto fits = [&](const MapStep& step) {
    if (step.as<Requantize>() != nullptr) return step.channel_axis == result.channel_axis;
    return step.as<Activation>() == nullptr || is_held(step.as<Activation>()->slope);
  };
  return map.side_outputs.empty() && map.inputs.size() <= 2 &&
         std::ranges::all_of(map.inputs, is_whole) &&
         std::ranges::all_of(map.map()->constants, is_held) &&
         std::ranges::all_of(map.map()->steps, fits);
}

}  // namespace convrun
