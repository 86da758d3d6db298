#include "graph/deferred_rescale.h"

#include <algorithm>

#include "graph/chains.h"
#include "graph/copies.h"

namespace convrun {
namespace {

bool joins_channels(const Layer& layer) {
  const auto rows = [](const TensorInfo& tensor) { return tensor.size() / tensor.row_length(); };
  int64_t channels = 0;
  for (const CopyPiece& piece : layer.copy()->pieces) {
    const TensorInfo& part = layer.inputs[piece.input];
    if (rows(part) != rows(layer.output) || piece.to.offset != channels) return false;
    channels += part.row_length();
  }
  return channels == layer.output.row_length();
}

// As concat_table() has it for ONNX Runtime, with a zero point and a scale for each channel.
Map rescaling_steps(const Layer& concat) {
  const int64_t channels = concat.output.row_length();
  Tensor zero_points(DType::float32, {channels});
  Tensor scales(DType::float32, {channels});
  for (const CopyPiece& piece : concat.copy()->pieces) {
    const TensorInfo& part = concat.inputs[piece.input];
    for (int64_t channel = 0; channel < part.row_length(); ++channel) {
      zero_points.set(piece.to.offset + channel, part.quantization.zero_point);
      scales.set(piece.to.offset + channel, part.quantization.scale);
    }
  }
  const TensorInfo bytes{concat.output.dtype, concat.output.shape, concat.output.quantization};
  const TensorInfo reals{DType::float32, bytes.shape, {}};
  const TensorInfo by_channel{DType::float32, {channels}, {}};
  const auto signature = [&](std::vector<TensorInfo> inputs, const TensorInfo& output) {
    return Signature{std::move(inputs), output, bytes.shape.size() - 1, concat.rounding};
  };
  const Signature arithmetic = signature({reals, by_channel}, reals);
  using Kind = Source::Kind;
  return {{{signature({bytes}, reals), Cast(), {{Kind::input, 0}}},
           {arithmetic, Binary{Arithmetic::sub, {}}, {{Kind::step, 0}, {Kind::constant, 0}}},
           {arithmetic, Binary{Arithmetic::mul, {}}, {{Kind::step, 1}, {Kind::constant, 1}}},
           {signature({reals}, bytes), Quantize(), {{Kind::step, 2}}}},
          {zero_points, scales}};
}

}  // namespace

std::optional<Layer> rescaling_reader(const Graph& graph, NodeId concat) {
  const Layer& layer = graph.node(concat).layer;
  const ValueId joined = graph.node(concat).outputs.front();
  const Value& value = graph.value(joined);
  if (!rescales(layer) || !is_onnx(layer.rounding) || !joins_channels(layer) || value.is_kept ||
      value.consumers.size() != 1) {
    return std::nullopt;
  }
  const Node& node = graph.node(value.consumers.front());
  Layer first = has_prologue(node.layer) ? prologue_of(node.layer) : node.layer;
  if (first.map() == nullptr || first.inputs.size() > 1 || node.inputs.front() != joined ||
      first.output.shape != layer.output.shape) {
    return std::nullopt;
  }
  Map steps = rescaling_steps(layer);
  append_steps(steps, *first.map(), {{Source::Kind::step, steps.steps.size() - 1}});
  if (!is_short(steps, 1)) return std::nullopt;
  first.operation = std::move(steps);
  if (!has_prologue(node.layer)) return first;
  Layer reader = node.layer;
  std::get<Convolution>(reader.operation).prologue = std::make_shared<const Layer>(first);
  return reader;
}

}  // namespace convrun
