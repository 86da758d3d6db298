// TensorFlow Lite's arithmetic, comparisons and logic.

#include <cmath>

#include "models/tflite/operator.h"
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
  const bool is_whole =
      first.info.dtype == DType::int32 && binary.arithmetic <= Arithmetic::maximum;
  if (is_whole && binary.clamp.function == Function::identity) {
    return op.formulas().apply(binary.arithmetic, first, second);
  }
  return op.computing(binary_op(binary), {first, second});
}

template <Arithmetic kArithmetic, typename Options>
Operand clamped(TfliteOperator& op) {
  return combined_inputs(op, {kArithmetic, fused_activation(op.options<Options>().fused())});
}

template <Arithmetic kArithmetic, typename Options>
Operand summed(TfliteOperator& op) {
  const Options& given = op.options<Options>();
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

// As converters use them on shapes.
Operand floor_division(TfliteOperator& op) {
  if (!op.input(0).is_constant() || !op.input(1).is_constant())
    throw Unsupported("on computed tensors");
  const bool gives_rest = op.code() == Code::FLOOR_MOD;
  return op.builder().fold(op.plain_input(0).data, op.plain_input(1).data, [=](double a, double b) {
    return gives_rest ? a - b * std::floor(a / b) : std::floor(a / b);
  });
}

Operand range(TfliteOperator& op) {
  return counted_range(op.builder(), op.input(0).values(), op.input(1).values(),
                       op.input(2).values());
}

template <Relation kRelation>
Operand comparison(TfliteOperator& op) {
  return op.formulas().compare(kRelation, op.plain_input(0), op.plain_input(1));
}

Operand negation(TfliteOperator& op) {
  return op.formulas().compare(Relation::equal, op.input(0), scalar_of(DType::int32, 0));
}

Operand selection(TfliteOperator& op) {
  Operand condition = op.input(0);
  const Operand chosen = op.plain_input(1);
  // The older operator's vector picks along the first axis.
  if (op.code() == Code::SELECT && condition.rank() == 1 && chosen.rank() > 1) {
    Shape shape = condition.shape();
    shape.resize(chosen.rank(), 1);
    condition = op.builder().reshaped(condition, shape);
  }
  return op.formulas().select(condition, chosen, op.plain_input(2));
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
