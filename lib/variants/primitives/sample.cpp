#include <cmath>

#include "core/integers.h"
#include "numerics/resize_taps.h"
#include "variants/common/program.h"
#include "variants/primitives/moves.h"
#include "variants/primitives/places.h"
#include "variants/primitives/primitives.h"

namespace convrun::primitives {
namespace {

Plan plan_sampling(const Pad& pad, const Layer& layer, const DeviceInfo& device) {
  const TensorInfo& input = layer.input();
  const TensorInfo& output = layer.output;
  Move move{output.dtype,       kInput,     kOutput,          {}, input.view.offset,
            output.view.offset, pad.border, word_of(pad.fill)};
  const Shape from_steps = input.strides();
  const Shape to_steps = output.strides();
  for (size_t i = 0; i < output.shape.size(); ++i) {
    move.axes.push_back(
        {divisor_of(output.shape[i]), from_steps[i], to_steps[i], pad.before[i], input.shape[i]});
  }
  Plan plan;
  add_rows(plan, move, device);
  return plan;
}

// Whether resize_strips.cl can follow the rows that a linear resize reads.
bool moves_row_by_row(const std::vector<int32_t>& pairs) {
  for (size_t i = 2; i < pairs.size(); i += 2) {
    if ((pairs[i] != pairs[i - 2] && pairs[i] != pairs[i - 1]) ||
        (pairs[i + 1] != pairs[i - 1] && pairs[i + 1] != pairs[i - 1] + 1))
      return false;
  }
  return true;
}

Plan plan_sampling(const Resize& resize, const Layer& layer, const DeviceInfo& device) {
  std::vector<int32_t> cells;
  std::vector<float> weights;
  std::array<int64_t, 3> starts{};
  std::array<int64_t, 3> counts{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const ResizeTaps taps = resize_taps(layer, axis);
    starts[axis] = std::ssize(cells);
    counts[axis] = taps.count;
    cells.insert(cells.end(), taps.cells.begin(), taps.cells.end());
    weights.insert(weights.end(), taps.weights.begin(), taps.weights.end());
  }
  const ResizeRule rule = resize_rule(layer);
  const Resampling resampling{starts[1],
                              starts[2],
                              wrap32(counts[0]),
                              wrap32(counts[1]),
                              wrap32(counts[2]),
                              centring_of(layer.input()).flip,
                              word_of(resize.fill),
                              0};
  PixelWork work = pixel_work("resize", resize, counts, layer, device);
  const bool sums_exactly =
      rule == ResizeRule::exact_ties_away || rule == ResizeRule::exact_ties_up;
  work.program.define({{"ONNX_FLOATS", rule == ResizeRule::onnx_floats},
                       {"TIES_AWAY", rule == ResizeRule::exact_ties_away},
                       {"SUMS_EXACTLY", sums_exactly}});
  if (cells.size() > INT32_MAX) work.program.define("INDEX", "long");
  const bool walks = device.type != DeviceType::cpu && counts == std::array<int64_t, 3>{1, 2, 2} &&
                     resize.axes[0].input == 1 && moves_row_by_row(resize_taps(layer, 1).cells) &&
                     resize.coordinates != Coordinates::crop;
  if (walks) {
    work.program.file = "primitives/resize_strips.cl";
    const auto is_coarse = [](float weight) { return std::rint(16 * weight) == 16 * weight; };
    work.program.define("SIXTEENTHS",
                        sums_exactly && std::ranges::all_of(weights, is_coarse) ? 1 : 0);
    work.take_strips(is_8bit(layer.output.dtype) ? 8 : 4, device);
  }
  Plan plan;
  plan.launches.push_back(
      launch_items(work.program, walks ? "resize_strips" : "resize", work.places.items, device,
                   {kInput, plan.add_constant(cells), plan.add_constant(weights), kOutput,
                    by_value(work.places), by_value(resampling)}));
  return plan;
}

}  // namespace

bool follows_views(const Sample& sample, const Layer& layer) {
  if (const auto* resize = sample.as<Resize>()) return has_even_pixels(*resize, layer);
  return sample.as<Pad>() != nullptr;
}

Plan plan_of(const Sample& sample, const Layer& layer, const DeviceInfo& device) {
  return std::visit([&](const auto& function) { return plan_sampling(function, layer, device); },
                    sample.function);
}

}  // namespace convrun::primitives
