// ONNX's arithmetic, comparisons and logic.

#include "models/onnx/importer.h"
#include "ops/map/binary.h"
#include "ops/validation.h"

namespace convrun {
namespace {

// Before opset 7, the second operand starts at a stated axis of the first.
Operand aligned(OnnxImporter& onnx, const Operand& second) {
  const OnnxNode& node = onnx.node();
  if (onnx.opset() >= 7 || !node.has("axis") || second.rank() == 0) return second;
  const size_t rank = onnx.input(0).rank();
  Shape shape = second.shape();
  shape.resize(std::max(rank - checked_axis(node.integer("axis", 0), rank), shape.size()), 1);
  return onnx.builder().reshaped(second, shape);
}

Operand on_reals(OnnxImporter& onnx, Arithmetic arithmetic, const Operand& x, const Operand& y) {
  Formulas formulas = onnx.formulas();
  return is_float(x.info.dtype) ? formulas.apply(arithmetic, x, y)
                                : formulas.on_integers(arithmetic, x, y);
}

template <Arithmetic kArithmetic>
Operand binary(OnnxImporter& onnx) {
  std::vector<Operand> inputs{onnx.input(0), onnx.input(1)};
  if (is_plain_integer(inputs[0])) {
    return on_reals(onnx, kArithmetic, onnx.real(0), aligned(onnx, onnx.real(1)));
  }
  const Ending ending = onnx.prepare(inputs, Fusing::clamp);
  return combine(onnx, kArithmetic, {inputs[0], aligned(onnx, inputs[1])}, ending);
}

template <Arithmetic kArithmetic>
Operand of_all(OnnxImporter& onnx) {
  const std::vector<Operand> terms = onnx.inputs();
  Operand result = onnx.real(terms.front());
  for (size_t i = 1; i < terms.size(); ++i) {
    result = on_reals(onnx, kArithmetic, result, onnx.real(terms[i]));
  }
  return result;
}

Operand mean_of_all(OnnxImporter& onnx) {
  const float share = 1 / static_cast<float>(onnx.inputs().size());
  return onnx.formulas().apply(Activation::of(Function::linear, share),
                               of_all<Arithmetic::add>(onnx));
}

// With one number, it is a clamp.
template <Arithmetic kArithmetic>
Operand extreme(OnnxImporter& onnx) {
  const std::optional<Activation> clamp = activation_of(onnx, onnx.node());
  return clamp && !is_wide_integer(onnx.input(0)) ? activated(onnx, *clamp)
                                                  : of_all<kArithmetic>(onnx);
}

Operand power(OnnxImporter& onnx) {
  return onnx.formulas().power(onnx.real(0), aligned(onnx, onnx.real(1)));
}

Operand modulus(OnnxImporter& onnx) {
  const Operand dividend = onnx.real(0);
  return onnx.formulas().remainder(dividend, onnx.real(1), onnx.node().integer("fmod", 0) == 0);
}

Operand is_nan(OnnxImporter& onnx) {
  const Operand input = onnx.real(0);
  return onnx.formulas().compare(Relation::not_equal, input, input);
}

template <Relation kRelation>
Operand comparison(OnnxImporter& onnx) {
  return onnx.formulas().compare(kRelation, onnx.real(0), aligned(onnx, onnx.real(1)));
}

Operand negation(OnnxImporter& onnx) {
  return onnx.formulas().compare(Relation::equal, onnx.real(0), scalar_of(DType::int32, 0));
}

Operand where(OnnxImporter& onnx) {
  const std::array parts{onnx.real(0), onnx.real(1), onnx.real(2)};
  return onnx.formulas().select(parts[0], parts[1], parts[2]);
}

}  // namespace

Operand combine(OnnxImporter& onnx, Arithmetic arithmetic, std::vector<Operand> inputs,
                const Ending& ending) {
  return onnx.builder().broadcast(binary_op({arithmetic, ending.activation}), std::move(inputs),
                                  ending.output);
}

// Booleans are int32, of 1 or 0.
OnnxConversions onnx_arithmetic() {
  constexpr std::string_view kOld = "broadcast axis";
  return {{"Add", binary<Arithmetic::add>, kOld},
          {"Sub", binary<Arithmetic::sub>, kOld},
          {"Mul", binary<Arithmetic::mul>, kOld},
          {"Div", binary<Arithmetic::div>, kOld},
          {"Pow", power, kOld},
          {"Mod", modulus, "fmod"},
          {"IsNaN", is_nan},
          {"Sum", of_all<Arithmetic::add>},
          {"Mean", mean_of_all},
          {"Min", extreme<Arithmetic::minimum>},
          {"Max", extreme<Arithmetic::maximum>},
          {"Equal", comparison<Relation::equal>, kOld},
          {"Less", comparison<Relation::less>, kOld},
          {"LessOrEqual", comparison<Relation::less_equal>},
          {"Greater", comparison<Relation::greater>, kOld},
          {"GreaterOrEqual", comparison<Relation::greater_equal>},
          {"And", binary<Arithmetic::minimum>, kOld},
          {"Or", binary<Arithmetic::maximum>, kOld},
          {"Xor", comparison<Relation::not_equal>, kOld},
          {"Not", negation},
          {"Where", where}};
}

}  // namespace convrun
