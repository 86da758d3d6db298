#include "ops/layer.h"

namespace convrun {

Layer::Layer() = default;
Layer::Layer(Signature signature, Operation described)
    : Signature(std::move(signature)), operation(std::move(described)) {}
Layer::Layer(const Layer& other) = default;
Layer::Layer(Layer&& other) noexcept = default;
Layer& Layer::operator=(const Layer& other) = default;
Layer& Layer::operator=(Layer&& other) noexcept = default;
Layer::~Layer() = default;

const Convolution* Layer::convolution() const { return std::get_if<Convolution>(&operation); }
const Map* Layer::map() const { return std::get_if<Map>(&operation); }
const Copy* Layer::copy() const { return std::get_if<Copy>(&operation); }
const Window* Layer::window() const { return std::get_if<Window>(&operation); }
const Reduce* Layer::reduce() const { return std::get_if<Reduce>(&operation); }
const Sample* Layer::sample() const { return std::get_if<Sample>(&operation); }
const Product* Layer::product() const { return std::get_if<Product>(&operation); }
const Lookup* Layer::lookup() const { return std::get_if<Lookup>(&operation); }

const MapStep* Layer::only_step() const {
  return map() != nullptr && map()->steps.size() == 1 ? map()->steps.data() : nullptr;
}

Layer map_layer(const Signature& signature, MapFunction function) {
  return {signature, Map{{step_of(signature, std::move(function))}}};
}

Layer with_rounding(Layer layer, Rounding rounding) {
  layer.rounding = rounding;
  if (auto* map = std::get_if<Map>(&layer.operation)) {
    for (MapStep& step : map->steps) step.rounding = rounding;
  }
  return layer;
}

bool has_prologue(const Layer& layer) {
  return layer.convolution() != nullptr && layer.convolution()->prologue != nullptr;
}

bool has_expansion(const Layer& layer) {
  return has_prologue(layer) && layer.convolution()->prologue->convolution() != nullptr;
}

Layer with_expansion(Layer depthwise, const Layer& expansion) {
  std::get<Convolution>(depthwise.operation).prologue = std::make_shared<const Layer>(expansion);
  depthwise.inputs.front() = expansion.input();
  return depthwise;
}

Layer after_prologue(Layer layer) {
  if (!has_prologue(layer)) return layer;
  const auto prologue = std::move(std::get<Convolution>(layer.operation).prologue);
  layer.inputs.front() = prologue->output;
  if (prologue->inputs.size() > 1) layer.inputs.pop_back();
  return layer;
}

Layer prologue_of(const Layer& layer) {
  Layer prologue = *layer.convolution()->prologue;
  prologue.inputs = prologue_inputs(layer, layer.inputs);
  return prologue;
}

Layer before_epilogue(Layer layer) {
  layer = after_prologue(std::move(layer));
  auto* conv = std::get_if<Convolution>(&layer.operation);
  if (conv == nullptr || conv->epilogue.steps.empty()) return layer;
  conv->epilogue = {};
  layer.output = conv->result;
  layer.inputs.resize(1);
  return layer;
}

Layer epilogue_of(const Layer& layer) {
  Layer map(static_cast<const Signature&>(layer), layer.convolution()->epilogue);
  map.inputs = after_prologue(layer).inputs;
  map.inputs.front() = layer.convolution()->result;
  return map;
}

Math math_of(const Layer& layer) {
  return layer.convolution() != nullptr ? layer.convolution()->math : Math::strict;
}

double operation_count(const Layer& layer) {
  const Convolution* conv = layer.convolution();
  const auto outputs = static_cast<double>(layer.output.size());
  if (layer.product() != nullptr) return 2 * outputs * static_cast<double>(layer.product()->terms);
  if (conv == nullptr) return outputs;
  const int64_t pixels =
      conv->kind == ConvolutionKind::transposed ? conv->input_pixels() : conv->output_pixels();
  return 2 * static_cast<double>(conv->batch * pixels) * static_cast<double>(conv->weights.size()) +
         (has_expansion(layer) ? operation_count(*conv->prologue) : 0);
}

double byte_count(const Layer& layer) {
  int64_t bytes = layer.output.byte_size();
  for (const TensorInfo& input : layer.inputs) bytes += input.byte_size();
  for (const TensorInfo& output : layer.side_outputs) bytes += output.byte_size();
  if (const Convolution* conv = layer.convolution()) bytes += std::ssize(conv->weights.bytes());
  if (has_expansion(layer))
    bytes += std::ssize(layer.convolution()->prologue->convolution()->weights.bytes());
  return static_cast<double>(bytes);
}

}  // namespace convrun
