#include "ops/reference.h"
#include "core/integers.h"
#include "numerics/binary_rule.h"
#include "numerics/byte_mapping.h"
#include "numerics/conventions.h"
#include "numerics/int16_rules.h"
#include "numerics/real_functions.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"

namespace convrun::reference {
namespace {

Tensor look_up(const MapStep& step, const Tensor& input) {
  if (!is_8bit(input.dtype()) || !is_8bit(step.output.dtype)) {
    const std::vector<int16_t> table = int16_table(step);
    const int64_t lowest = range_of(input.dtype()).low;
    return generate(step, [&](int64_t i) { return table[input.integer_at(i) - lowest]; });
  }
  const ByteTable table = ByteMapping(step).table();
  Bytes bytes;
  bytes.reserve(input.size());
  for (const std::byte x : input.bytes())
    bytes.push_back(std::byte{table[std::to_integer<int>(x)]});
  return {step.output.dtype, step.output.shape, std::move(bytes)};
}

template <typename Value>
Value of_channel(const std::vector<Value>& values, int64_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

int64_t output_stage(const Requantize& requantize, Rounding rounding, int32_t sum,
                     int64_t channel) {
  const double multiplier = of_channel(requantize.multiplier, channel);
  const int32_t shift = of_channel(requantize.shift, channel);
  if (requantize.stage == Stage::floating) {
    const float product = static_cast<float>(sum) * static_cast<float>(multiplier);
    return round_to_integer(product + static_cast<float>(requantize.offset), false);
  }
  const FixedPoint scale{static_cast<int32_t>(multiplier), -shift};
  if (requantize.stage == Stage::scale) {
    return wrap32(int64_t{wrap32(int64_t{sum} + requantize.offset)} * scale.multiplier) >> shift;
  }
  return requantize.offset + rescaled(sum, scale, rounding);
}

Tensor compute_step(const Activation& activation, const MapStep& step, const Inputs& inputs) {
  const Tensor& input = inputs[0];
  const bool has_slope = activation.function == Function::prelu;
  const Broadcast slopes(activation.slope, step.output.shape);
  if (is_float(input.dtype())) {
    return generate(step, [&](int64_t i) {
      return evaluate<double>(activation.function, input.at(i),
                              has_slope ? slopes.at(i) : activation.a, activation.b);
    });
  }
  if (!has_slope) return look_up(step, input);
  const ByteMapping mapping(step);
  return generate(step, [&](int64_t i) { return mapping(input.integer_at(i), slopes.at(i)); });
}

Tensor compute_step(const Requantize& requantize, const MapStep& step, const Inputs& inputs) {
  const Shape shape = step.output.shape.empty() ? Shape{1} : step.output.shape;
  const int64_t stride = strides_of(shape)[step.channel_axis];
  return generate(step, [&](int64_t i) {
    const int64_t channel = i / stride % shape[step.channel_axis];
    const int32_t sum = wrap32(inputs[0].integer_at(i) + of_channel(requantize.bias, channel));
    return requantize.bounds.clamp(output_stage(requantize, step.rounding, sum, channel));
  });
}

Tensor compute_step(const Quantize& /*quantize*/, const MapStep& step, const Inputs& inputs) {
  if (is_quantized(step.input().dtype)) return look_up(step, inputs[0]);
  const Quantizer quantizer(step);
  return generate(step, [&](int64_t i) { return quantizer(static_cast<float>(inputs[0].at(i))); });
}

Tensor compute_step(const Dequantize& /*dequantize*/, const MapStep& step, const Inputs& inputs) {
  const Quantization quantization = step.input().quantization;
  return generate(step, [&](int64_t i) {
    return static_cast<float>(inputs[0].integer_at(i) - quantization.zero_point) *
           quantization.scale;
  });
}

Tensor compute_step(const Binary& binary, const MapStep& step, const Inputs& inputs) {
  const Broadcast first(inputs[0], step.output.shape);
  const Broadcast second(inputs[1], step.output.shape);
  if (is_float(step.output.dtype)) {
    return generate(step, [&](int64_t i) {
      const double result = apply(binary.arithmetic, first.at(i), second.at(i));
      return evaluate<double>(Function::clip, result, binary.clamp.a, binary.clamp.b);
    });
  }
  if (step.output.dtype == DType::int32) {
    return generate(step, [&](int64_t i) {
      const auto divisor = static_cast<int64_t>(second.at(i));
      if (binary.arithmetic == Arithmetic::div && divisor == 0) return 0;
      return wrap32(apply(binary.arithmetic, static_cast<int64_t>(first.at(i)), divisor));
    });
  }
  const BinaryRule rule(step);
  return generate(step, [&](int64_t i) {
    return rule(static_cast<int64_t>(first.at(i)), static_cast<int64_t>(second.at(i)));
  });
}

Tensor compute_step(const Cast& /*cast*/, const MapStep& step, const Inputs& inputs) {
  const IntegerRange range = range_of(step.output.dtype);
  return generate(step, [&](int64_t i) {
    const double value = inputs[0].at(i);
    if (is_float(step.output.dtype)) return value;
    const int64_t whole = range_of(DType::int32).clamp(round_to_integer(std::trunc(value), true));
    return static_cast<double>(range.low +
                               floor_mod(whole - range.low, range.high - range.low + 1));
  });
}

bool holds(Relation relation, double first, double second) {
  switch (relation) {
    case Relation::equal: return first == second;
    case Relation::not_equal: return first != second;
    case Relation::less: return first < second;
    case Relation::less_equal: return first <= second;
    case Relation::greater: return first > second;
    case Relation::greater_equal: break;
  }
  return first >= second;
}

Tensor compute_step(const Compare& compare, const MapStep& step, const Inputs& inputs) {
  const Broadcast first(inputs[0], step.output.shape);
  const Broadcast second(inputs[1], step.output.shape);
  return generate(step,
                  [&](int64_t i) { return holds(compare.relation, first.at(i), second.at(i)); });
}

Tensor compute_step(const Select& /*select*/, const MapStep& step, const Inputs& inputs) {
  const Broadcast condition(inputs[0], step.output.shape);
  const Broadcast chosen(inputs[1], step.output.shape);
  const Broadcast other(inputs[2], step.output.shape);
  return generate(step, [&](int64_t i) { return (condition.at(i) != 0 ? chosen : other).at(i); });
}

Tensor compute_step(const RowMean& /*mean*/, const MapStep& step, const Inputs& inputs) {
  const Groups rows{.outer = step.output.size(), .minor = step.input().row_length()};
  return run_reference(Layer(static_cast<const Signature&>(step), Reduce{rows, Mean()}), inputs);
}

}  // namespace

std::vector<Tensor> compute_steps(const Map& map, const Inputs& inputs) {
  std::vector<Tensor> results;
  for (const MapStep& step : map.steps) {
    Inputs own;
    for (const auto& [kind, index] : step.sources) {
      own.push_back((kind == Source::Kind::input  ? inputs
                     : kind == Source::Kind::step ? results
                                                  : map.constants)[index]);
    }
    results.push_back(std::visit(
        [&](const auto& function) { return compute_step(function, step, own); }, step.function));
  }
  std::vector<Tensor> outputs{results.back()};
  for (const size_t step : map.side_steps) outputs.push_back(results[step]);
  return outputs;
}

Tensor compute(const Map& map, const Layer& /*layer*/, const Inputs& inputs) {
  return compute_steps(map, inputs).front();
}

}  // namespace convrun::reference
