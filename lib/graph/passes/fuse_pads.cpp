#include <algorithm>
#include <cmath>

#include "graph/passes.h"
#include "numerics/average_rule.h"

namespace convrun {
namespace {

// The cells that a pad adds before and after each of a window's three axes.
using Margins = std::array<std::pair<int64_t, int64_t>, 3>;

// The window sees the padded tensor as [outer][depth][height][width][inner]. Nothing where the pad
// crops, or lengthens anything but one whole spatial axis at a time.
template <typename SpatialAxis>
std::optional<Margins> margins_of(const Layer& pad_layer, const std::array<SpatialAxis, 3>& axes,
                                  int64_t inner) {
  const Shape& padded = pad_layer.output.shape;
  const Shape strides = strides_of(padded);
  const Shape own_strides = strides_of({axes[0].input, axes[1].input, axes[2].input, inner});
  Margins margins{};
  for (size_t i = 0; i < padded.size(); ++i) {
    const int64_t before = pad_layer.sample()->as<Pad>()->before[i];
    const int64_t after = padded[i] - pad_layer.input().shape[i] - before;
    if (before == 0 && after == 0) continue;
    size_t axis = 0;
    while (axis < 3 && (axes[axis].input != padded[i] || own_strides[axis] != strides[i])) ++axis;
    if (axis == 3 || before < 0 || after < 0) return std::nullopt;
    margins[axis] = {before, after};
  }
  return margins;
}

void take_margin(Axis& axis, std::pair<int64_t, int64_t> margin) {
  axis.input -= margin.first + margin.second;
  axis.pad += margin.first;
}

bool pad_convolution(Convolution& conv, const Layer& pad_layer) {
  if (conv.kind != ConvolutionKind::ordinary && conv.kind != ConvolutionKind::depthwise)
    return false;
  const auto margins =
      margins_of(pad_layer, conv.axes, conv.input_channels_first ? 1 : conv.input_channels);
  for (size_t i = 0; margins && i < 3; ++i) take_margin(conv.axes[i], (*margins)[i]);
  return margins.has_value();
}

// ONNX Runtime averages bytes by another rule where one window is the whole input.
bool changes_rule(const Layer& pool, const std::array<PoolAxis, 3>& axes) {
  if (is_float(pool.output.dtype) || pool.window()->reduction == Reduction::max) return false;
  Layer changed = pool;
  std::get<Window>(changed.operation).axes = axes;
  return AverageRule(pool).sums_reals() != AverageRule(changed).sums_reals();
}

bool pad_window(Layer& pool, const Layer& pad_layer) {
  auto& window = std::get<Window>(pool.operation);
  const auto margins = margins_of(pad_layer, window.axes, window.inner);
  if (!margins) return false;
  std::array<PoolAxis, 3> axes = window.axes;
  for (size_t i = 0; i < 3; ++i) {
    PoolAxis& axis = axes[i];
    const int64_t before = (*margins)[i].first;
    take_margin(axis, (*margins)[i]);
    axis.counted = {axis.counted.low - before, axis.counted.high - before};
    // Every window must still reach the input.
    const IntegerRange cells{0, axis.input - 1};
    if (axis.dilation > axis.input || axis.taps_on(cells, 0) == 0 ||
        axis.taps_on(cells, axis.output - 1) == 0)
      return false;
  }
  if (changes_rule(pool, axes)) return false;
  window.axes = axes;
  return true;
}

// No element of the value is below this, as it is stored.
double floor_of(const Graph& graph, ValueId id) {
  const Value& value = graph.value(id);
  if (!is_float(value.info.dtype)) return static_cast<double>(range_of(value.info.dtype).low);
  if (!value.producer) return -HUGE_VAL;
  const Layer& layer = graph.node(*value.producer).layer;
  const Activation* last =
      layer.convolution() != nullptr ? &layer.convolution()->activation : nullptr;
  if (const MapStep* step = layer.only_step())
    last = step->as<Binary>() != nullptr ? &step->as<Binary>()->clamp : step->as<Activation>();
  return last != nullptr && last->is_clamp() && last->a >= 0 ? 0 : -HUGE_VAL;
}

}  // namespace

void fuse_pads(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    Layer& layer = graph.node(id).layer;
    const std::optional<NodeId> producer =
        graph.private_producer(graph.node(id).inputs.front(), id);
    if (!producer) continue;
    const Node& before = graph.node(*producer);
    const Pad* pad = before.layer.sample() != nullptr ? before.layer.sample()->as<Pad>() : nullptr;
    if (pad == nullptr || pad->border != Border::constant) continue;

    // Sums pad with real zeros, and a maximum with what never wins.
    const bool is_zero = pad->fill.at(0) == layer.input().quantization.zero_point;
    bool is_fused = false;
    if (auto* conv = std::get_if<Convolution>(&layer.operation)) {
      is_fused = is_zero && pad_convolution(*conv, before.layer);
    } else if (const Window* window = layer.window()) {
      const bool is_idle = window->reduction == Reduction::max
                               ? pad->fill.at(0) <= floor_of(graph, before.inputs.front())
                               : is_zero;
      is_fused = is_idle && pad_window(layer, before.layer);
    }
    if (!is_fused) continue;
    layer.inputs.front().shape = before.layer.input().shape;
    graph.set_inputs(id, before.inputs);
    graph.remove(*producer, id);
  }
}

}  // namespace convrun
