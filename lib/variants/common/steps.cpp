#include "variants/common/steps.h"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "core/integers.h"
#include "numerics/conventions.h"
#include "variants/common/byte_steps.h"
#include "variants/common/expressions.h"
#include "variants/common/program.h"
#include "variants/common/rescale.h"

namespace convrun {
namespace {

// A step's value. Bytes that follow from one other byte stay a table until they are needed, so a
// chain of them is one look-up.
struct Term {
  std::string name;
  std::optional<ByteTable> table = {};  // to be applied to `name`
};

class StepWriter {
 public:
  StepWriter(const Map& map, size_t inputs) : map_(map), inputs_(inputs) {}

  StepCode write() && {
    for (const MapStep& step : map_.steps) {
      code_.ends_in_table = false;
      terms_.push_back(
          std::visit([&](const auto& function) { return term_of(function, step); }, step.function));
    }
    if (!terms_.empty() && terms_.back().table) code_.ends_in_table = true;
    code_.results.push_back(terms_.empty() ? "x0" : worked_out(terms_.back()));
    for (const size_t step : map_.side_steps) code_.results.push_back(worked_out(terms_[step]));
    return std::move(code_);
  }

 private:
  // Past the argument's room, a number stands in the text.
  std::string parameter(int32_t word, bool is_real) {
    if (parameters_ == STEP_PARAMETERS)
      return formatted("as_{}({}U)", is_real ? "float" : "int", static_cast<uint32_t>(word));
    code_.argument.parameters[parameters_] = word;
    return formatted("{}({})", is_real ? "REAL" : "WHOLE", parameters_++);
  }
  std::string real(double value) { return parameter(bits_of(value), true); }
  std::string whole(int64_t value) { return parameter(wrap32(value), false); }

  // The braces fix the order in which the arguments take their parameters.
  static std::string call(std::string_view function, std::initializer_list<std::string> arguments) {
    return formatted("{}({})", function, join(arguments));
  }
  std::string bounds(int64_t zero_point, IntegerRange range) {
    return call("bounds_of", {whole(zero_point), whole(range.low), whole(range.high)});
  }

  std::string declared(bool is_real, const std::string& expression) {
    std::string name = formatted("v{}", variables_++);
    code_.text += formatted("const {} {} = {}; ", is_real ? "floatv" : "intv", name, expression);
    return name;
  }

  std::string constant(const Tensor& tensor) {
    const bool is_real = is_float(tensor.dtype());
    if (tensor.size() == 1)
      return formatted("({}){}", is_real ? "floatv" : "intv",
                       parameter(word_of(tensor, 0), is_real));
    code_.constants.push_back(tensor);
    return formatted("x{}", inputs_ + code_.constants.size() - 1);
  }

  std::string looked_up(std::span<const uint8_t> table, const std::string& index) {
    const std::string start = std::to_string(code_.tables.size());
    const Bytes bytes = bytes_of(table);
    code_.tables.insert(code_.tables.end(), bytes.begin(), bytes.end());
    return declared(false, call("look_up", {"tables + " + start, index}));
  }

  std::string worked_out(Term& term) {
    if (term.table) term = {looked_up(*term.table, term.name + " & 255")};
    return term.name;
  }

  std::string value(const Source& source) {
    if (source.kind == Source::Kind::step) return worked_out(terms_[source.index]);
    return source.kind == Source::Kind::input ? formatted("x{}", source.index)
                                              : constant(map_.constants[source.index]);
  }

  // A source's bytes as a table of another value's. A single constant needs no other value.
  Term bytes_from(const Source& source) {
    ByteTable table{};
    if (source.kind == Source::Kind::constant && map_.constants[source.index].size() == 1) {
      table.fill(static_cast<uint8_t>(map_.constants[source.index].integer_at(0)));
      return {"", table};
    }
    if (source.kind == Source::Kind::step && terms_[source.index].table)
      return terms_[source.index];
    std::iota(table.begin(), table.end(), 0);
    return {value(source), table};
  }

  Term mapped_bytes(const MapStep& step) {
    const ByteTable own = ByteMapping(step).table();
    Term term = bytes_from(step.sources.front());
    if (term.name.empty()) term.name = "(intv)0";
    for (uint8_t& byte : *term.table) byte = own[byte];
    return term;
  }

  // A later step takes the result as it would have been stored.
  Term float_result(const MapStep& step, const std::string& expression, bool ends_in_product) {
    const bool is_last = &step == &map_.steps.back();
    if (!is_last && is_16bit_float(step.output.dtype))
      return {declared(true, call("AS_STORED", {storage_type(step.output.dtype), expression}))};
    if (is_last || !ends_in_product) return {declared(true, expression)};
    if (minus_zero_.empty()) minus_zero_ = real(-0.0);
    return {declared(true, call("as_stored_float", {expression, minus_zero_}))};
  }

  std::string clamped(const std::string& expression, const Activation& clamp) {
    if (clamp.a == -kInfinity && clamp.b == kInfinity) code_.idle_clamps |= 1 << terms_.size();
    return call("clamp_step",
                {std::to_string(terms_.size()), expression, real(clamp.a), real(clamp.b)});
  }

  Term term_of(const Activation& activation, const MapStep& step) {
    const bool has_slope = activation.function == Function::prelu;
    if (!is_float(step.output.dtype)) {
      if (!has_slope) return mapped_bytes(step);
      const SlopeTables slopes = slope_tables(step);
      const std::string byte = value(step.sources[0]);
      code_.ends_in_table = true;
      return {
          looked_up(slopes.tables, formatted("({} & 255) + {}", byte, constant(slopes.starts)))};
    }
    const std::string x = value(step.sources[0]);
    if (activation.is_clamp()) return float_result(step, clamped(x, activation), false);
    const std::string function = formatted("activate_{}", kFunctionNames.of(activation.function));
    const std::string slope = has_slope ? constant(activation.slope) : "(floatv)0";
    return float_result(step, call(function, {x, real(activation.a), real(activation.b), slope}),
                        true);
  }

  std::string centred(const std::string& byte, const TensorInfo& info) {
    const Centring centring = centring_of(info);
    return call("centred_byte", {byte, whole(centring.flip), real(0x1p23 + centring.zero)});
  }

  Term byte_arithmetic(const MapStep& step) {
    Term first = bytes_from(step.sources[0]);
    Term second = bytes_from(step.sources[1]);
    const PairTable pairs = pair_table(step);
    if (first.name.empty()) first.name = second.name.empty() ? "(intv)0" : second.name;
    if (second.name.empty() || first.name == second.name) {
      for (size_t i = 0; i < 256; ++i)
        (*first.table)[i] = pairs[(*first.table)[i] * 256 + (*second.table)[i]];
      return first;
    }
    const auto name_of_source = [&](size_t i, const Term& term) {
      return step.sources[i].kind == Source::Kind::step ? value(step.sources[i]) : term.name;
    };
    const std::string x = name_of_source(0, first);
    const std::string y = name_of_source(1, second);
    if (const std::optional<Blend> blend = blend_for(step, pairs)) {
      return {declared(false, call("blend_bytes",
                                   {centred(x, step.inputs[0]), centred(y, step.inputs[1]),
                                    real(blend->of_x), real(blend->of_y), real(blend->of_product),
                                    bounds(step.output.quantization.zero_point, blend->bounds)}))};
    }
    code_.ends_in_table = true;
    return {looked_up(pairs, formatted("({} & 255) * 256 + ({} & 255)", x, y))};
  }

  Term term_of(const Binary& binary, const MapStep& step) {
    if (is_8bit(step.output.dtype)) return byte_arithmetic(step);
    const std::string x = value(step.sources[0]);
    const std::string y = value(step.sources[1]);
    if (!is_float(step.output.dtype))
      return {declared(false, whole_arithmetic(binary.arithmetic, x, y))};
    const bool is_sum =
        binary.arithmetic == Arithmetic::add || binary.arithmetic == Arithmetic::sub;
    return float_result(step, clamped(real_arithmetic(binary.arithmetic, x, y), binary.clamp),
                        !is_sum);
  }

  Term term_of(const Cast& /*cast*/, const MapStep& step) {
    const std::string x = cast_value(value(step.sources[0]), step.input().dtype, step.output.dtype);
    return is_float(step.output.dtype) ? float_result(step, x, false) : Term{declared(false, x)};
  }

  Term term_of(const Compare& compare, const MapStep& step) {
    const std::string x = value(step.sources[0]);
    return {declared(false, comparison_of(compare.relation, x, value(step.sources[1])))};
  }

  Term term_of(const Select& /*select*/, const MapStep& step) {
    const std::string condition = value(step.sources[0]);
    const std::string x = value(step.sources[1]);
    const std::string y = value(step.sources[2]);
    return {declared(is_float(step.output.dtype), formatted("{} != 0 ? {} : {}", condition, x, y))};
  }

  Term term_of(const Quantize& /*quantize*/, const MapStep& step) {
    if (is_8bit(step.input().dtype)) return mapped_bytes(step);
    const auto [scale, zero_point] = step.output.quantization;
    const int exponent = std::ilogb(scale);
    const float divisor = std::ldexp(scale, -exponent);
    return {declared(
        false,
        call("quantize", {value(step.sources[0]), real(std::ldexp(1.0F, -exponent)), real(divisor),
                          real(1 / divisor), step.rounding == Rounding::xnnpack ? "0" : "2",
                          ties_to_even(step.rounding) ? "true" : "false",
                          bounds(zero_point, range_of(step.output.dtype))}))};
  }

  Term term_of(const Dequantize& /*dequantize*/, const MapStep& step) {
    const Quantization quantization = step.input().quantization;
    const std::string stored = value(step.sources[0]);
    const std::string steps =
        is_8bit(step.input().dtype)
            ? centred(stored, step.input())
            : formatted("convert_floatv({} - {})", stored, whole(quantization.zero_point));
    return float_result(step, formatted("{} * {}", steps, real(quantization.scale)), true);
  }

  Term term_of(const Requantize& requantize, const MapStep& step) {
    const RescaleConstants rescale = rescale_constants(requantize, step.rounding);
    code_.shifts_left = code_.shifts_left || rescale.shifts_left;
    const auto row = [&](size_t index) {
      Shape shape(step.output.shape.size(), 1);
      if (!shape.empty()) shape[step.channel_axis] = std::ssize(rescale.channels);
      Tensor values(DType::int32, shape);
      for (int64_t c = 0; c < values.size(); ++c)
        values.set_integer(c, rescale.channels[c].rows()[index]);
      return constant(values);
    };
    return {declared(
        false, call("rescale_" + rescale.function,
                    {value(step.sources[0]), call("rescale_with", {row(0), row(1), row(2), row(3)}),
                     bounds(rescale.bounds.zero_point, requantize.bounds)}))};
  }

  const Map& map_;
  size_t inputs_;
  StepCode code_;
  std::vector<Term> terms_;
  int parameters_ = 0;
  int variables_ = 0;
  std::string minus_zero_;
};

}  // namespace

void StepCode::define_in(Program& program) const {
  program.define("STEPS", text);
  if (shifts_left) program.define("SHIFTS_LEFT", 1);
}

StepCode write_steps(const Map& map, size_t inputs) { return StepWriter(map, inputs).write(); }

int32_t word_of(const Tensor& tensor, int64_t index) {
  return is_float(tensor.dtype()) ? bits_of(tensor.at(index)) : wrap32(tensor.integer_at(index));
}

}  // namespace convrun
