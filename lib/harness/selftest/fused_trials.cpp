#include "harness/selftest/fused_trials.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "core/random.h"

namespace convrun {
namespace {

TensorInfo factors_for(TensorInfo tensor, size_t first_shared_axis) {
  std::fill(tensor.shape.begin() + static_cast<int64_t>(first_shared_axis), tensor.shape.end() - 1,
            1);
  if (is_8bit(tensor.dtype)) tensor.quantization = {1.0F / 128, 3};
  return tensor;
}

Layer gate_before(Trial& trial, Signature signature) {
  const TensorInfo gate = factors_for(signature.output, 1);
  signature.inputs.push_back(gate);
  trial.inputs.push_back(random_tensor(gate.dtype, gate.shape, trial.inputs.size()));
  return map_layer(signature, Binary{Arithmetic::mul, {}});
}

Layer affine_before(const Signature& signature, bool ends_in_relu) {
  const TensorInfo by_channel = factors_for(signature.output, 0);
  Signature of_step = signature;
  of_step.inputs.push_back(by_channel);
  const Binary shift = ends_in_relu ? Binary{Arithmetic::add, Activation::of(Function::relu)}
                                    : Binary{Arithmetic::sub, {}};
  using Kind = Source::Kind;
  return {signature,
          Map{{{of_step, Binary{Arithmetic::mul, {}}, {{Kind::input, 0}, {Kind::constant, 0}}},
               {of_step, shift, {{Kind::step, 0}, {Kind::constant, 1}}}},
              {random_tensor(by_channel.dtype, by_channel.shape, 1),
               random_tensor(by_channel.dtype, by_channel.shape, 2)}}};
}

// The trial's input becomes a wider one.
Layer picks_before(Trial& trial, Signature signature) {
  const int64_t channels = signature.output.row_length();
  TensorInfo& cells = trial.layer.inputs.front();
  cells.shape.back() += 2 * kViewAlignment;
  if (cells.view.pitch != 0) cells.view.pitch += 2 * kViewAlignment;
  trial.inputs.front() = random_tensor(cells.dtype, cells.shape, 1);
  Tensor& picks = trial.inputs.emplace_back(DType::int32, Shape{channels});
  Dice dice(channels);
  for (int64_t i = 0; i < channels; ++i)
    picks.set_integer(i, dice.between(0, cells.row_length() - 1));
  signature.inputs = {cells, {picks.dtype(), picks.shape(), {}}};
  const Tensor tables =
      is_8bit(cells.dtype) ? random_tensor(DType::uint8, {channels, 256}, 1) : Tensor();
  return {signature,
          Lookup{cells.size() / cells.row_length(), cells.row_length(), channels, 1, tables}};
}

}  // namespace

Trial fused_trial(const ConvolutionSpec& spec, bool has_views) {
  Trial trial = convolution_trial(spec);
  Layer& layer = trial.layer;
  trial.description += has_views ? ", fused, in views" : ", fused";
  const TensorInfo whole = layer.output;
  const TensorInfo by_channel = [&] {
    TensorInfo info = whole;
    info.shape.assign(whole.shape.size(), 1);
    info.shape[layer.channel_axis] = whole.shape[layer.channel_axis];
    return info;
  }();
  TensorInfo gate = whole;
  if (is_8bit(gate.dtype))
    gate.quantization = {1.0F / 256, static_cast<int32_t>(range_of(gate.dtype).low)};
  if (gate.dtype == DType::int16) gate.quantization = {0x1p-15F, 0};
  // On a finer scale than the rest, so that its sums need rounding.
  TensorInfo residual = whole;
  residual.quantization.scale *= 0.37F;

  using Kind = Source::Kind;
  const auto step = [&](MapFunction function, std::vector<TensorInfo> inputs,
                        const TensorInfo& output, std::vector<Source> sources) {
    return MapStep{{std::move(inputs), output, layer.channel_axis, layer.rounding},
                   std::move(function),
                   std::move(sources)};
  };
  auto& conv = std::get<Convolution>(layer.operation);
  conv.result = whole;
  conv.epilogue.constants = {random_tensor(whole.dtype, by_channel.shape, spec.seed)};
  conv.epilogue.steps = {
      step(Binary{Arithmetic::sub, {}}, {whole, by_channel}, whole,
           {{Kind::input, 0}, {Kind::constant, 0}}),
      step(Binary{Arithmetic::add, Activation::of(Function::relu)}, {whole, residual}, whole,
           {{Kind::step, 0}, {Kind::input, 1}}),
      step(Activation::of(Function::sigmoid), {whole}, gate, {{Kind::step, 1}}),
      step(Binary{Arithmetic::mul, {}}, {whole, gate}, whole, {{Kind::step, 1}, {Kind::step, 2}})};
  layer.inputs.push_back(residual);
  trial.inputs.push_back(random_tensor(whole.dtype, whole.shape, spec.seed + 1));

  int64_t margin = 0;
  for (TensorInfo* tensor : {layer.inputs.data(), &layer.inputs[1], &layer.output}) {
    const int64_t unit = kViewAlignment / size_of(tensor->dtype);
    margin += 1;
    const bool may_be_ragged = tensor == &layer.output && !layer.channels_first();
    if (has_views && (may_be_ragged || tensor->row_length() % unit == 0))
      tensor->view = {margin * unit, round_up(tensor->row_length(), unit) + (margin + 1) * unit};
  }
  return trial;
}

Trial with_prologue(Trial trial, Prologue form) {
  Layer& layer = trial.layer;
  TensorInfo whole = layer.input();
  whole.view = {};
  const Signature plain{{whole}, whole, whole.shape.size() - 1, layer.rounding};
  Layer prologue = form == PROLOGUE_GATE   ? gate_before(trial, plain)
                   : form == PROLOGUE_PICK ? picks_before(trial, plain)
                                           : affine_before(plain, form == PROLOGUE_AFFINE_RELU);
  if (prologue.inputs.size() > 1) layer.inputs.push_back(prologue.inputs.back());
  std::get<Convolution>(layer.operation).prologue = std::make_shared<Layer>(std::move(prologue));
  trial.description += formatted(", behind prologue {}", static_cast<int>(form));
  return trial;
}

Trial expansion_trial(const ConvolutionSpec& spec, int64_t inputs) {
  Trial first = convolution_trial({.dtype = spec.dtype,
                                   .batch = spec.batch,
                                   .size = spec.size,
                                   .kernel = Shape(spec.size.size(), 1),
                                   .inputs = inputs,
                                   .outputs = spec.inputs,
                                   .activation = spec.activation});
  auto& conv = std::get<Convolution>(first.layer.operation);
  for (Tensor* tensor : {first.inputs.data(), &conv.weights, &conv.bias}) {
    for (int64_t i = 0; i < tensor->size(); ++i)
      tensor->set(i, std::round(128 * tensor->at(i)) / 64);
  }
  const Trial second = convolution_trial(spec);
  return {formatted("{}, expanded from {} channels", second.description, inputs),
          with_expansion(second.layer, first.layer), first.inputs};
}

}  // namespace convrun
