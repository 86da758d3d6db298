#include "variants/int16_layers.h"

#include <cmath>

#include "core/integers.h"
#include "numerics/average_rule.h"
#include "numerics/conventions.h"
#include "numerics/int16_rules.h"
#include "numerics/resize_taps.h"
#include "portable/int16_arguments.h"
#include "variants/common/program.h"
#include "variants/common/rescale.h"

namespace convrun {
namespace {

// Its steps are those between neighbouring cells.
template <typename SpatialAxis>
Lattice lattice_of(const Volume<SpatialAxis>& volume) {
  Lattice lattice{{}, volume.inner, volume.inner, volume.outer * volume.inner};
  for (size_t i = 3; i-- > 0;) {
    lattice.axes[i] = {volume.axes[i].output, 0, lattice.outer_step};
    lattice.outer_step *= volume.axes[i].input;
    lattice.items *= volume.axes[i].output;
  }
  return lattice;
}

// A group is a window that spans two axes.
Window window_over(const Groups& groups) {
  const auto whole = [](int64_t size) { return PoolAxis{{size, 1, size}, {0, size - 1}}; };
  const PoolAxis kept{{groups.middle, groups.middle}, {0, groups.middle - 1}};
  return {{groups.outer, {whole(groups.major), kept, whole(groups.minor)}, groups.inner}, {}, {}};
}

std::vector<Stretch> stretches_of(const Window& window, Lattice& lattice) {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < 3; ++i) {
    const PoolAxis& axis = window.axes[i];
    lattice.axes[i].first = std::ssize(stretches);
    for (int64_t position = 0; position < axis.output; ++position) {
      int64_t start = position * axis.stride - axis.pad;
      if (start < 0) start += round_up(-start, axis.dilation);
      stretches.push_back({start * lattice.axes[i].step,
                           axis.taps_on({0, axis.input - 1}, position),
                           axis.taps_on(axis.counted, position)});
    }
    lattice.axes[i].step *= axis.dilation;
  }
  return stretches;
}

BoxEnding box_ending(const Layer& layer, const Window& window) {
  const Quantization from = layer.input().quantization;
  const Quantization to = layer.output.quantization;
  const IntegerRange range = clamp_bounds(layer, window.clamp);
  BoxEnding ending{BOX_LARGEST, from.zero_point,
                   0,           0,
                   0,           {to.zero_point, wrap32(range.low), wrap32(range.high)}};
  const Reduce* reduce = layer.reduce();
  if (reduce == nullptr) {
    if (window.reduction == Reduction::average) ending.kind = BOX_QUOTIENT;
  } else if (const auto* total = reduce->as<Total>()) {
    if (*total == Total::min) ending.kind = BOX_LEAST;
  } else if (const auto scale = AverageRule(layer).multiplier(reduce->groups.members())) {
    const auto constants = rescale_constants(*scale, layer.rounding).channels.front();
    ending.kind = layer.rounding == Rounding::tflite_single ? BOX_ROUND_ONCE : BOX_ROUND_TWICE;
    ending.multiplier = constants.multiplier;
    ending.shift = constants.shift;
    ending.left_shift = constants.extra;
  } else {
    ending.kind = BOX_FLOAT32;
    ending.multiplier =
        bits_of(from.scale / (to.scale * static_cast<float>(reduce->groups.members())));
  }
  return ending;
}

std::vector<int64_t> int16_taps(const Layer& layer, Lattice& lattice) {
  std::vector<int64_t> table;
  for (size_t axis = 0; axis < 3; ++axis) {
    const ResizeTaps taps = resize_taps(layer, axis);
    lattice.axes[axis].first = std::ssize(table) / 2;
    for (size_t i = 0; i < taps.cells.size(); ++i) {
      table.insert(table.end(), {taps.cells[i] * lattice.axes[axis].step,
                                 taps.cells[i] < 0 ? 1024 : std::llround(1024 * taps.weights[i])});
      if (taps.count == 1) table.insert(table.end(), {0, 0});
    }
  }
  return table;
}

}  // namespace

bool needs_int16_kernel(const Layer& layer) {
  const bool is_resize = layer.sample() != nullptr && layer.sample()->as<Resize>() != nullptr;
  return layer.input().dtype == DType::int16 &&
         (is_resize || layer.window() != nullptr || layer.reduce() != nullptr);
}

Plan plan_int16(const Layer& layer, const DeviceInfo& device) {
  Plan plan;
  Program program = typed_program("portable/int16.cl", layer, 1, device);
  program.define("SHIFTS_LEFT", 1);
  const auto launch = [&](const char* kernel, BufferRef table, const Lattice& lattice,
                          std::vector<Argument> own) {
    own.insert(own.begin(), {kInput, kOutput, table, by_value(lattice)});
    plan.launches.push_back(launch_items(program, kernel, lattice.items, device, std::move(own)));
  };
  if (layer.sample() != nullptr) {
    const Resize& resize = *layer.sample()->as<Resize>();
    Lattice lattice = lattice_of(resize);
    const BufferRef taps = plan.add_constant(int16_taps(layer, lattice));
    launch("resize", taps, lattice, {by_value(wrap32(resize.fill.integer_at(0)))});
    return plan;
  }
  const Reduce* reduce = layer.reduce();
  const Window window = reduce != nullptr ? window_over(reduce->groups) : *layer.window();
  Lattice lattice = lattice_of(window);
  const BufferRef stretches = plan.add_constant(stretches_of(window, lattice));
  if (reduce != nullptr && reduce->as<Softmax>() != nullptr) {
    const Int16Softmax rule(layer);
    launch("softmax", stretches, lattice,
           {plan.add_constant(rule.powers()), plan.add_constant(rule.reciprocals())});
  } else {
    launch("fold_boxes", stretches, lattice, {by_value(box_ending(layer, window))});
  }
  return plan;
}

}  // namespace convrun
