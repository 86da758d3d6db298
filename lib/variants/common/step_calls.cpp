#include "variants/common/step_calls.h"

#include <cmath>

#include "core/integers.h"
#include "numerics/binary_rule.h"
#include "numerics/conventions.h"
#include "variants/common/expressions.h"
#include "variants/common/program.h"

namespace convrun {

std::string StepCalls::call(std::string_view function,
                            std::initializer_list<std::string> arguments) {
  return formatted("{}({})", function, join(arguments));
}

// Past the argument's room, a number stands in the text.
std::string StepCalls::parameter(int32_t word, bool is_real) {
  if (parameters_ == STEP_PARAMETERS)
    return formatted("as_{}({}U)", is_real ? "float" : "int", static_cast<uint32_t>(word));
  code_.argument.parameters[parameters_] = word;
  return formatted("{}({})", is_real ? "REAL" : "WHOLE", parameters_++);
}

std::string StepCalls::real(double value) { return parameter(bits_of(value), true); }
std::string StepCalls::whole(int64_t value) { return parameter(wrap32(value), false); }

std::string StepCalls::bounds(int64_t zero_point, IntegerRange range) {
  return call("bounds_of", {whole(zero_point), whole(range.low), whole(range.high)});
}

std::string StepCalls::rounded(const std::string& product) {
  if (minus_zero_.empty()) minus_zero_ = real(-0.0);
  return call("as_stored_float", {product, minus_zero_});
}

std::string StepCalls::less_zero(const std::string& stored, Quantization quantization) {
  return formatted("({} - {})", stored, whole(quantization.zero_point));
}

std::string StepCalls::centred(const std::string& stored, const TensorInfo& info) {
  if (!is_8bit(info.dtype)) return "convert_floatv" + less_zero(stored, info.quantization);
  const Centring centring = centring_of(info);
  return call("centred_byte", {stored, whole(centring.flip), real(0x1p23 + centring.zero)});
}

std::string StepCalls::dequantized(const std::string& stored, const TensorInfo& info) {
  const std::string steps = centred(stored, info);
  return formatted("{} * {}", steps, real(info.quantization.scale));
}

std::string StepCalls::quantized(const std::string& real_value, const MapStep& step,
                                 IntegerRange range) {
  const Quantizer quantizer(step);
  const auto [scale, zero_point] = quantizer.output.quantization;
  const int exponent = std::ilogb(scale);
  const float divisor = std::ldexp(scale, -exponent);
  std::string steps =
      call("steps_of", {real_value, real(std::ldexp(1.0F, -exponent)), real(divisor),
                        real(1 / divisor), step.rounding == Rounding::xnnpack ? "0" : "2"});
  if (quantizer.in_float16) steps = call("as_float16_steps", {steps});
  return call("quantize", {steps, ties_to_even(quantizer.rounding) ? "true" : "false",
                           bounds(zero_point, range)});
}

std::string StepCalls::rescaled(const std::string& steps, FixedPoint scale, Rounding rounding,
                                const std::string& within) {
  const RescaleConstants constants = rescale_constants(scale, rounding);
  code_.shifts_left = code_.shifts_left || constants.shifts_left;
  const RescaleConstants::Channel own = constants.channels.front();
  const auto lanes = [&](int32_t value) { return "(intv)" + whole(value); };
  return call(
      "rescale_" + constants.function,
      {steps,
       call("rescale_with", {"(intv)0", lanes(own.multiplier), lanes(own.shift), lanes(own.extra)}),
       within});
}

std::string StepCalls::int16_arithmetic(const MapStep& step, const std::string& x,
                                        const std::string& y) {
  const Binary& binary = *step.as<Binary>();
  const IntegerRange range = clamp_bounds(step, binary.clamp);
  const BinaryRule rule(step);
  const std::vector<FixedPoint>& scales = rule.multipliers();
  std::array terms{x, y};
  for (size_t i = 0; i < terms.size(); ++i) {
    terms[i] = scales.empty() ? rounded(dequantized(terms[i], step.inputs[i]))
                              : less_zero(terms[i], step.inputs[i].quantization);
    if (scales.size() < 3) continue;
    terms[i] = rescaled(formatted("{} * {}", terms[i], 1 << rule.headroom()), scales[i],
                        step.rounding, "bounds_of(0, INT_MIN, INT_MAX)");
  }
  if (scales.empty())
    return quantized(real_arithmetic(binary.arithmetic, terms[0], terms[1]), step, range);
  const std::string result = binary.arithmetic == Arithmetic::mul
                                 ? call("saturated_product", {terms[0], terms[1]})
                                 : whole_arithmetic(binary.arithmetic, terms[0], terms[1]);
  return rescaled(result, scales.back(), step.rounding,
                  bounds(step.output.quantization.zero_point, range));
}

std::string StepCalls::int16_prelu(const MapStep& step, const std::string& x,
                                   const std::string& slope) {
  const Activation& prelu = *step.as<Activation>();
  const Quantization slopes = prelu.slope_quantization;
  const IntegerRange range = range_of(DType::int16);
  if (is_onnx(step.rounding) || !slopes.has_scale()) {
    const std::string factor =
        slopes.has_scale() ? dequantized(slope, {DType::int32, {}, slopes}) : slope;
    return quantized(call("activate_prelu", {dequantized(x, step.input()), "0", "0", factor}), step,
                     range);
  }
  const float from = step.input().quantization.scale;
  const auto [to, zero_point] = step.output.quantization;
  const std::string within = bounds(zero_point, range);
  const auto times = [&, to = to](const std::string& steps, float factor) {
    const double scale =
        step.rounding == Rounding::litert ? double{from} * factor / to : from * factor / to;
    return rescaled(steps, to_fixed_point(scale), step.rounding, within);
  };
  const std::string v = less_zero(x, step.input().quantization);
  const std::string above = times(v, 1);
  return formatted("{} >= 0 ? {} : {}", v, above,
                   times(v + " * " + less_zero(slope, slopes), slopes.scale));
}

}  // namespace convrun
