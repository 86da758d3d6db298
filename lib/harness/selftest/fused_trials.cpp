#include "harness/selftest/fused_trials.h"

#include <algorithm>

#include "core/random.h"

namespace convrun {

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
    if (has_views && tensor->row_length() % unit == 0)
      tensor->view = {margin * unit, tensor->row_length() + (margin + 1) * unit};
  }
  return trial;
}

Trial with_gate(Trial trial) {
  Layer& layer = trial.layer;
  trial.description += ", gated";
  TensorInfo whole = layer.input();
  whole.view = {};
  TensorInfo factors = whole;
  std::fill(factors.shape.begin() + 1, factors.shape.end() - 1, 1);
  if (is_8bit(factors.dtype)) factors.quantization = {1.0F / 128, 3};
  std::get<Convolution>(layer.operation).gate = step_of(
      {{whole, factors}, whole, layer.channel_axis, layer.rounding}, Binary{Arithmetic::mul, {}});
  layer.inputs.push_back(factors);
  trial.inputs.push_back(random_tensor(factors.dtype, factors.shape, trial.inputs.size()));
  return trial;
}

}  // namespace convrun
