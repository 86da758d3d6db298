#include "variants/common/steps.h"

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "core/integers.h"
#include "numerics/conventions.h"
#include "numerics/int16_rules.h"
#include "variants/common/byte_steps.h"
#include "variants/common/expressions.h"
#include "variants/common/program.h"
#include "variants/common/step_calls.h"

namespace convrun {
namespace {

// A step's value. Bytes that follow from one other byte stay a table until they are needed, so a
// chain of them is one look-up.
struct Term {
  std::string name;
  std::optional<ByteTable> table = {};  // to be applied to `name`
};

class StepWriter : StepCalls {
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

  // Returns the table's address.
  template <typename Entry = uint8_t>
  std::string listed(std::span<const std::type_identity_t<Entry>> table) {
    const std::string start = std::to_string(code_.tables.size());
    const Bytes bytes = bytes_of(table);
    code_.tables.insert(code_.tables.end(), bytes.begin(), bytes.end());
    return "tables + " + start;
  }

  std::string looked_up(std::span<const uint8_t> table, const std::string& index) {
    return declared(false, call("look_up", {listed(table), index}));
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

  Term tabulated(const MapStep& step) {
    const DType from = step.input().dtype;
    if (is_8bit(from) && is_8bit(step.output.dtype)) return mapped_bytes(step);
    const auto [low, high] = range_of(from);
    const std::string index = formatted("({} + {}) & {}", value(step.sources[0]), -low, high - low);
    return {declared(false, call("look_up_shorts", {listed<int16_t>(int16_table(step)), index}))};
  }

  // A later step takes the result as it would have been stored.
  Term float_result(const MapStep& step, const std::string& expression, bool ends_in_product) {
    const bool is_last = &step == &map_.steps.back();
    if (!is_last && is_16bit_float(step.output.dtype))
      return {declared(true, call("AS_STORED", {storage_type(step.output.dtype), expression}))};
    if (is_last || !ends_in_product) return {declared(true, expression)};
    return {declared(true, rounded(expression))};
  }

  std::string clamped(const std::string& expression, const Activation& clamp) {
    if (clamp.a == -kInfinity && clamp.b == kInfinity) code_.idle_clamps |= 1 << terms_.size();
    return call("clamp_step",
                {std::to_string(terms_.size()), expression, real(clamp.a), real(clamp.b)});
  }

  Term term_of(const Activation& activation, const MapStep& step) {
    const bool has_slope = activation.function == Function::prelu;
    if (!is_float(step.output.dtype)) {
      if (!has_slope) return tabulated(step);
      if (step.output.dtype == DType::int16) {
        const Tensor& slope = activation.slope;
        const std::string x = value(step.sources[0]);
        const std::string factor =
            constant(is_float(slope.dtype()) ? slope : slope.converted(DType::int32));
        return {declared(false, int16_prelu(step, x, factor))};
      }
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
    const std::string index = formatted("({} & 255) * 256 + ({} & 255)", x, y);
    const std::optional<Blend> blend = blend_for(step, pairs);
    code_.ends_in_table = !blend || blend->lists_ties;
    if (!blend) return {looked_up(pairs, index)};
    const std::string steps = call(blend->multiplies ? "multiply_bytes" : "add_bytes",
                                   {centred(x, step.inputs[0]), centred(y, step.inputs[1]),
                                    real(blend->first), real(blend->second)});
    const std::string range = bounds(step.output.quantization.zero_point, blend->bounds);
    if (!blend->lists_ties) return {declared(false, call("nearest_byte", {steps, range}))};
    return {declared(false, call("nearest_or_listed", {steps, range, listed(pairs), index}))};
  }

  Term term_of(const Binary& binary, const MapStep& step) {
    if (is_8bit(step.output.dtype)) return byte_arithmetic(step);
    const std::string x = value(step.sources[0]);
    const std::string y = value(step.sources[1]);
    if (step.output.dtype == DType::int16) return {declared(false, int16_arithmetic(step, x, y))};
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

  Term term_of(const RowMean& /*mean*/, const MapStep& step) {
    const std::string x = value(step.sources[0]);
    return float_result(step, call("row_mean", {"row", std::to_string(row_means_++), x}), false);
  }

  Term term_of(const Quantize& /*quantize*/, const MapStep& step) {
    if (is_quantized(step.input().dtype)) return tabulated(step);
    const std::string x = value(step.sources[0]);
    return {declared(false, quantized(x, step, range_of(step.output.dtype)))};
  }

  Term term_of(const Dequantize& /*dequantize*/, const MapStep& step) {
    return float_result(step, dequantized(value(step.sources[0]), step.input()), true);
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
  std::vector<Term> terms_;
  int variables_ = 0;
  int row_means_ = 0;
};

}  // namespace

void StepCode::define_in(Program& program) const {
  program.define("STEPS", text);
  if (shifts_left) program.define("SHIFTS_LEFT", 1);
}

void StepCode::specialise(Program& program) const { program.define("IDLE_CLAMPS", idle_clamps); }

StepCode write_steps(const Map& map, size_t inputs) { return StepWriter(map, inputs).write(); }

int32_t word_of(const Tensor& tensor, int64_t index) {
  return is_float(tensor.dtype()) ? bits_of(tensor.at(index)) : wrap32(tensor.integer_at(index));
}

}  // namespace convrun
