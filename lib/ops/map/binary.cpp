#include "ops/map/binary.h"

#include <algorithm>

#include "config/layer_reader.h"
#include "ops/map/activation_keys.h"
#include "ops/validation.h"

namespace convrun {
namespace {

const Names<Arithmetic> kArithmeticNames{
    {"add", Arithmetic::add},         {"sub", Arithmetic::sub},
    {"mul", Arithmetic::mul},         {"div", Arithmetic::div},
    {"minimum", Arithmetic::minimum}, {"maximum", Arithmetic::maximum},
    {"pow", Arithmetic::pow},         {"squared_difference", Arithmetic::squared_difference}};

}  // namespace

Shape broadcast_shape(Shape first, Shape second) {
  const std::string shapes = to_string(first) + " and " + to_string(second);
  first = with_rank(first, second.size());
  second = with_rank(second, first.size());
  for (size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1) {
      throw Error(formatted("the shapes {} do not broadcast", shapes),
                  "Counted from the end, sizes must be equal or 1.")
          .at("inputs");
    }
    first[axis] = std::max(first[axis], second[axis]);
  }
  return first;
}

Layer make_binary(const Request& request, const TensorInfo& second, Binary binary) {
  require_clamp(binary.clamp);
  if (binary.arithmetic == Arithmetic::div || binary.arithmetic > Arithmetic::maximum) {
    if (request.input.dtype == DType::int16)
      require_dtype(DType::int16, is_float_or_8bit, "inputs[0].dtype");
  }
  if (is_quantized(request.input.dtype))
    require_scale(request.input.quantization, "inputs[0].scale");
  const bool is_whole =
      request.input.dtype == DType::int32 && binary.arithmetic <= Arithmetic::maximum;
  if (is_whole && binary.clamp.function != Function::identity) {
    throw Error("int32 arithmetic takes none", R"(Use "minimum" and "maximum" layers.)")
        .at("activation");
  }
  Layer layer = is_whole ? start_keeping(request) : start_computing(request);
  check_partner(request.input, second, 1);
  layer.inputs.push_back(second);
  layer.output.shape = broadcast_shape(request.input.shape, second.shape);
  return map_layer(finish_layer(layer, Map(), request), std::move(binary));
}

Layer read_binary(LayerReader& reader, Arithmetic arithmetic) {
  const Request request = reader.read_request({"inputs", "activation"});
  if (request.partners.size() != 1) throw reader["inputs"].error("is not two tensors", "List two.");
  const Activation clamp = read_activation(reader["activation"], reader.tensors(), /*fused=*/false);
  return make_binary(request, request.partners.front(), {arithmetic, clamp});
}

Op binary_op(const Binary& binary) {
  return {
      std::string(kArithmeticNames.of(binary.arithmetic)),
      [=](const Request& request) { return make_binary(request, request.partners.at(0), binary); },
      [=](KeyWriter& keys) { write_fused_activation(keys, binary.clamp); }};
}

}  // namespace convrun
