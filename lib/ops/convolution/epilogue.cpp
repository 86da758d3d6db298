#include "ops/convolution/epilogue.h"

#include <algorithm>

namespace convrun {

bool fits_an_epilogue(const Layer& map, const Signature& result) {
  const auto is_whole = [&](const TensorInfo& input) { return input.shape == map.output.shape; };
  const auto is_by_channel = [&](const Tensor& tensor) {
    if (tensor.empty() || tensor.size() == 1) return true;
    return with_rank(tensor.shape(), result.output.shape.size())[result.channel_axis] ==
           tensor.size();
  };
  const auto fits = [&](const MapStep& step) {
    if (step.as<Requantize>() != nullptr) return step.channel_axis == result.channel_axis;
    return step.as<Activation>() == nullptr || is_by_channel(step.as<Activation>()->slope);
  };
  return map.side_outputs.empty() && map.inputs.size() <= 2 &&
         std::ranges::all_of(map.inputs, is_whole) &&
         std::ranges::all_of(map.map()->constants, is_by_channel) &&
         std::ranges::all_of(map.map()->steps, fits);
}

int64_t row_means_in(const Map& map) {
  return std::ranges::count_if(map.steps,
                               [](const MapStep& step) { return step.as<RowMean>() != nullptr; });
}

}  // namespace convrun
