// TensorFlow Lite's arithmetic, comparisons and logic.

#include <cmath>

#include "models/gathering.h"
#include "models/tflite/operator.h"
#include "numerics/conventions.h"
#include "ops/map/binary.h"
#include "ops/map/keys.h"

namespace convrun {
namespace {

using tflite::Code;

// Where all three int16 scales are powers of two, older files shift the terms to the output's
// scale before they sum them.
void shift_terms(TfliteOperator& op, Operand& first, Operand& second) {
  const TensorInfo output = op.stated_output();
  const auto exponent = [](const TensorInfo& info) { return std::log2(info.quantization.scale); };
  const auto is_power = [&](const TensorInfo& info) {
    return info.dtype == DType::int16 &&
           std::abs(exponent(info) - std::round(exponent(info))) < 1e-3;
  };
  if (!is_power(first.info) || !is_power(second.info) || !is_power(output)) return;
  for (Operand* term : {&first, &second}) {
    const auto shift = static_cast<int>(std::lround(exponent(term->info) - exponent(output)));
    if (shift > 0) continue;
    if (shift < 0) {
      term->info.quantization = {};
      *term = op.computing(requantize_op({INT32_MAX, shift}, 0),
                           {op.formulas().cast(*term, DType::int32)});
    }
    term->info.quantization = output.quantization;
  }
}

Operand combined_inputs(TfliteOperator& op, const Binary& binary, bool may_shift = false) {
  Operand first = op.input(0);
  Operand second = op.input(1);
  if (may_shift) shift_terms(op, first, second);
  const bool has_int16_rule =
      binary.arithmetic != Arithmetic::div && binary.arithmetic <= Arithmetic::maximum;
  if (first.info.dtype == DType::int16 && !has_int16_rule) throw Unsupported("on int16");
  if (first.info.dtype == DType::int32) {
    Formulas formulas = op.formulas();
    Operand result = formulas.on_integers(binary.arithmetic, first, second);
    if (binary.clamp.function == Function::identity) return result;
    return formulas.apply(Arithmetic::minimum,
                          formulas.apply(Arithmetic::maximum, result, binary.clamp.a),
                          binary.clamp.b);
  }
  return op.computing(binary_op(binary), {first, second});
}

template <Arithmetic kArithmetic, typename Options>
Operand clamped(TfliteOperator& op) {
  return combined_inputs(op, {kArithmetic, fused_activation(op.options<Options>().fused())});
}

template <Arithmetic kArithmetic, typename Options>
Operand summed(TfliteOperator& op) {
  const auto& given = op.options<Options>();
  return combined_inputs(op, {kArithmetic, fused_activation(given.fused())}, given.may_shift());
}

template <Arithmetic kArithmetic>
Operand unclamped(TfliteOperator& op) {
  return combined_inputs(op, {kArithmetic, {}});
}

// The interpreter compares the stored values, whatever their scales.
template <Arithmetic kArithmetic>
Operand extreme(TfliteOperator& op) {
  std::vector<Operand> inputs{op.input(0), op.input(1)};
  if (!is_quantized(inputs[0].info.dtype)) return unclamped<kArithmetic>(op);
  for (Operand& input : inputs) input.info.quantization = op.stated_output().quantization;
  return op.computing(binary_op({kArithmetic, {}}), inputs);
}

Operand power(TfliteOperator& op) {
  return op.formulas().power(op.plain_input(0), op.plain_input(1));
}

Operand sum_of_all(TfliteOperator& op) {
  Operand sum = op.plain_input(0);
  for (size_t place = 1; op.has_input(place); ++place) {
    sum = op.formulas().apply(Arithmetic::add, sum, op.plain_input(place));
  }
  return sum;
}

// Of stored values, too.
Operand floor_division(TfliteOperator& op) {
  const Operand x = op.input(0);
  const Operand y = op.input(1);
  return op.code() == Code::FLOOR_MOD ? op.formulas().remainder(x, y, true)
                                      : op.formulas().floor_quotient(x, y);
}

Operand range(TfliteOperator& op) {
  return counted_range(op.builder(), op.input(0).values(), op.input(1).values(),
                       op.input(2).values());
}

// The interpreter compares bytes by their real values in 256ths.
Operand comparable(TfliteOperator& op, size_t place) {
  const Operand input = op.input(place);
  const auto [scale, zero_point] = input.info.quantization;
  if (!is_8bit(input.info.dtype) || scale == 0) return op.plain_input(place);
  // A negative index counts from the end.
  const IntegerRange range = range_of(input.info.dtype);
  Tensor table(DType::int32, {256});
  for (int64_t stored = range.low; stored <= range.high; ++stored) {
    const int64_t raised = range_of(DType::int32).clamp((stored - zero_point) * 256);
    table.set_integer(stored & 255,
                      rescaled(raised, to_fixed_point(scale), op.builder().rounding()));
  }
  return gathered(op.builder(), Operand::of(table), 0, op.formulas().stored(input));
}

template <Relation kRelation>
Operand comparison(TfliteOperator& op) {
  const Operand first = comparable(op, 0);
  return op.formulas().compare(kRelation, first, comparable(op, 1));
}

Operand negation(TfliteOperator& op) {
  return op.formulas().compare(Relation::equal, op.input(0), scalar_of(DType::int32, 0));
}

Operand selection(TfliteOperator& op) {
  Operand condition = op.input(0);
  const Operand chosen = op.input(1);
  // The older operator's vector picks along the first axis.
  if (op.code() == Code::SELECT && condition.rank() == 1 && chosen.rank() > 1) {
    Shape shape = condition.shape();
    shape.resize(chosen.rank(), 1);
    condition = op.builder().reshaped(condition, shape);
  }
  return op.formulas().select(condition, chosen, op.input(2));
}

}  // namespace

// Booleans are int32, of 1 or 0.
TfliteConversions tflite_arithmetic() {
  return {{Code::ADD, summed<Arithmetic::add, tflite::Add>},
          {Code::SUB, summed<Arithmetic::sub, tflite::Sub>},
          {Code::MUL, clamped<Arithmetic::mul, tflite::Mul>},
          {Code::DIV, clamped<Arithmetic::div, tflite::Div>},
          {Code::SQUARED_DIFFERENCE, unclamped<Arithmetic::squared_difference>},
          {Code::MINIMUM, extreme<Arithmetic::minimum>},
          {Code::MAXIMUM, extreme<Arithmetic::maximum>},
          {Code::POW, power},
          {Code::ADD_N, sum_of_all},
          {Code::FLOOR_DIV, floor_division},
          {Code::FLOOR_MOD, floor_division},
          {Code::RANGE, range},
          {Code::EQUAL, comparison<Relation::equal>},
          {Code::NOT_EQUAL, comparison<Relation::not_equal>},
          {Code::LESS, comparison<Relation::less>},
          {Code::LESS_EQUAL, comparison<Relation::less_equal>},
          {Code::GREATER, comparison<Relation::greater>},
          {Code::GREATER_EQUAL, comparison<Relation::greater_equal>},
          {Code::LOGICAL_AND, unclamped<Arithmetic::minimum>},
          {Code::LOGICAL_OR, unclamped<Arithmetic::maximum>},
          {Code::LOGICAL_NOT, negation},
          {Code::SELECT, selection},
          {Code::SELECT_V2, selection}};
}

}  // namespace convrun
