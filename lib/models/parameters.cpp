#include "models/parameters.h"

#include <algorithm>
#include <cfloat>

#include "ops/validation.h"

namespace convrun {

void set_weights(ConvolutionRequest& conv, const Operand& weights, const Tensor& stored) {
  conv.weights = stored;
  if (!is_8bit(stored.dtype())) return;
  std::vector<int32_t>& zero_points = conv.weight_zero_points;
  for (const Quantization& channel :
       weights.channels.empty() ? std::vector{weights.info.quantization} : weights.channels) {
    // A dead channel may have a subnormal scale, which rescales to 0 as the least normal one does.
    if (channel.has_scale()) conv.weight_scales.push_back(std::max(channel.scale, FLT_MIN));
    zero_points.push_back(channel.zero_point);
  }
  if (std::ranges::count(zero_points, zero_points.front()) == std::ssize(zero_points)) {
    zero_points.resize(1);
  }
}

void set_transposed_axis(ConvolutionRequest& conv, size_t axis, int64_t reached, int64_t pad_before,
                         int64_t output) {
  const int64_t missing = pad_before + output - reached;
  const auto checked = [axis](int64_t cells, std::string_view key) {
    return checked_integer(cells, {0, kLargestAmount}, formatted("{}[{}]", key, axis));
  };
  conv.padding.before[axis] = checked(pad_before, "pads");
  conv.padding.after[axis] = checked(std::max<int64_t>(-missing, 0), "pads");
  conv.output_padding[axis] = checked(std::max<int64_t>(missing, 0), "output_padding");
}

}  // namespace convrun
