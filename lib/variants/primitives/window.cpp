#include <algorithm>
#include <set>

#include "core/integers.h"
#include "numerics/average_rule.h"
#include "variants/common/program.h"
#include "variants/primitives/levels.h"
#include "variants/primitives/places.h"
#include "variants/primitives/primitives.h"
#include "variants/primitives/reduce.h"

namespace convrun::primitives {
namespace {

// The terms that a 16-bit sum of bytes holds.
constexpr int64_t kMostShortTerms = UINT16_MAX / 255;

bool is_global(const Window& window) {
  return std::ranges::all_of(window.axes, [](const PoolAxis& axis) {
    return axis.kernel == axis.input && axis.pad == 0 && axis.output == 1 &&
           span_of(axis) == axis.input;
  });
}

WindowAxis window_axis_of(const PoolAxis& axis) {
  return {divisor_of(axis.dilation), wrap32(axis.input), wrap32(axis.kernel),
          wrap32(axis.stride),       wrap32(axis.pad),   wrap32(axis.counted.low),
          wrap32(axis.counted.high)};
}

Windows windows_of(const Window& window) {
  const auto& [z, y, x] = window.axes;
  return {window_axis_of(z), window_axis_of(y), window_axis_of(x)};
}

// Each divisor that an average can have. The largest, which most windows have, is first.
std::vector<int64_t> counts_of(const Window& window) {
  std::set<int64_t> counts{1};
  for (const PoolAxis& axis : window.axes) {
    std::set<int64_t> products;
    for (int64_t position = 0; position < axis.output; ++position) {
      const int64_t taps = axis.taps_on(axis.counted, position);
      for (const int64_t count : counts) products.insert(count * taps);
    }
    counts = std::move(products);
  }
  return {counts.rbegin(), counts.rend()};
}

bool suits_strips(const Window& window, const DeviceInfo& device) {
  constexpr int64_t kLongestSide = 5;
  const auto is_small = [](const PoolAxis& axis) {
    return axis.dilation == 1 && axis.kernel <= kLongestSide && axis.stride <= axis.kernel;
  };
  const auto& [z, y, x] = window.axes;
  return device.type != DeviceType::cpu && z.input == 1 && z.kernel == 1 && is_small(y) &&
         is_small(x);
}

// Nothing for an average of bytes that no line gives exactly.
std::optional<Plan> plan_strips(const Window& window, const Layer& layer,
                                const DeviceInfo& device) {
  const auto& [z, y, x] = window.axes;
  const bool averages = window.reduction == Reduction::average;
  Plan plan;
  BufferRef lines = kInput;  // unread
  bool clamps = false;
  if (averages && is_8bit(layer.output.dtype)) {
    const std::optional<AverageLines> found = average_lines(layer, counts_of(window));
    if (!found) return std::nullopt;
    lines = plan.add_constant(found->by_count);
    clamps = found->clamps;
  }
  PixelWork work = pixel_work("pool_strips", window, {1, y.kernel, x.kernel}, layer, device);
  work.take_strips(y.stride > 1 ? 1 : 4, device);
  work.program.define({{"ROWS", work.places.strip_rows},
                       {"STRIDE_Y", y.stride},
                       {"AVERAGES", averages},
                       {"CLAMPS", clamps}});
  plan.launches.push_back(
      launch_items(work.program, "pool_strips", work.places.items, device,
                   {kInput, kOutput, by_value(work.places), by_value(windows_of(window)),
                    by_value(levels_of(layer, window.clamp)), lines}));
  return plan;
}

}  // namespace

bool follows_views(const Window& window, const Layer& layer) {
  return has_even_pixels(window, layer);
}

Plan plan_of(const Window& window, const Layer& layer, const DeviceInfo& device) {
  const auto& [z, y, x] = window.axes;
  const bool averages = window.reduction == Reduction::average;
  if (is_global(window)) {
    const Groups groups{window.outer, 1, 1, z.input * y.input * x.input, window.inner};
    return plan_folding(averages ? kMeanFolding : kLargestFolding, groups, window.clamp, layer,
                        device);
  }
  if (suits_strips(window, device)) {
    if (std::optional<Plan> plan = plan_strips(window, layer, device)) return std::move(*plan);
  }
  // A kernel's loops take only the taps that fall on the input.
  std::array<int64_t, 3> taps{};
  for (size_t i = 0; i < 3; ++i) taps[i] = std::min(window.axes[i].kernel, window.axes[i].input);
  const int64_t terms = taps[0] * taps[1] * taps[2];
  PixelWork work = pixel_work("pool", window, taps, layer, device);
  std::vector<Argument> arguments{kInput, kOutput, by_value(work.places),
                                  by_value(windows_of(window)),
                                  by_value(levels_of(layer, window.clamp))};

  Plan plan;
  const bool averages_bytes = averages && is_8bit(layer.output.dtype);
  const bool sums_reals = averages_bytes && AverageRule(layer).sums_reals();
  const bool long_sums = averages_bytes && !sums_reals && needs_long_sums(terms);
  // Max pools share the program that most averages have.
  const bool short_sums = is_8bit(layer.output.dtype) && !sums_reals && terms <= kMostShortTerms;
  work.program.define(
      {{"SUMS_REALS", sums_reals}, {"LONG_SUMS", long_sums}, {"SHORT_SUMS", short_sums}});
  if (averages_bytes) {
    if (AverageRule(layer).strays()) work.program.define("AVERAGE_STRAYS", 1);
    const std::vector<int64_t> counts = counts_of(window);
    arguments.emplace_back(plan.add_constant(counts));
    arguments.emplace_back(plan.add_constant(average_thresholds(layer, counts, long_sums)));
  } else if (averages) {
    arguments.insert(arguments.end(), 2, kInput);  // unread
  }
  plan.launches.push_back(launch_items(work.program, averages ? "average_pool" : "max_pool",
                                       work.places.items, device, std::move(arguments)));
  return plan;
}

}  // namespace convrun::primitives
