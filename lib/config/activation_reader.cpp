#include "config/activation_reader.h"

#include <utility>

#include "ops/validation.h"

namespace convrun {
namespace {

// The keys that set Activation::a and Activation::b.
std::pair<std::string_view, std::string_view> parameter_keys(Function function,
                                                             const std::string& name) {
  if (name == "bounded_relu") return {"", "a"};
  if (name == "lu_bounded_relu") return {"b", "a"};
  switch (function) {
    case Function::clip: return {"min", "max"};
    case Function::leaky_relu:
    case Function::elu: return {"alpha", ""};
    case Function::hard_sigmoid: return {"alpha", "beta"};
    case Function::swish: return {"a", ""};
    case Function::tanh:
    case Function::linear: return {"a", "b"};
    default: return {};
  }
}

void read_slope(const Field& field, TensorReader& tensors, Activation& activation) {
  constexpr uint64_t kSlopeSeed = 4;
  if (field && !field.is_text() && !field.is_object()) {
    Shape shape;
    const std::vector<double> values = field.nested_numbers(shape);
    activation.slope = Tensor(DType::float32, shape);
    for (size_t i = 0; i < values.size(); ++i)
      activation.slope.set(static_cast<int64_t>(i), values[i]);
    return;
  }
  activation.slope =
      tensors.tensor(field, {DType::float32, kSlopeSeed, {"scale", "zero_point"}, {}, {}});
  const Quantization quantization = read_quantization(field);
  check_zero_point(quantization.zero_point, activation.slope.dtype(), field["zero_point"].key());
  if (is_8bit(activation.slope.dtype())) {
    require_scale(quantization, field["scale"].key());
    activation.slope_quantization = quantization;
  } else if (quantization.has_scale()) {
    throw field["scale"].error("only an 8-bit slope has a scale", "Remove it, or set the dtype.");
  } else {
    activation.slope = activation.slope.converted(DType::float32);
  }
}

}  // namespace

Activation read_activation(const Field& field, TensorReader& tensors, bool fused) {
  if (!field) return {};
  const Field type = field.is_object() ? field["type"] : field;
  Activation activation = Activation::of(type.choice(kFunctionNames));
  const std::string name = lowercase(type.text());
  const auto [key_a, key_b] = parameter_keys(activation.function, name);
  const bool has_slope = activation.function == Function::prelu;

  std::vector<std::string_view> keys{"type"};
  for (const std::string_view key : {key_a, key_b}) {
    if (!key.empty()) keys.push_back(key);
  }
  if (has_slope) keys.emplace_back("slope");
  if (fused) keys.insert(keys.end(), {"input_scale", "input_zero_point"});
  if (field.is_object()) field.allow_only(keys);

  if (name.ends_with("bounded_relu")) {
    if (!field["a"]) {
      throw field["a"].error("missing",
                             formatted(R"(Give the upper bound: {{"type": "{}", "a": 6}}.)", name));
    }
    activation.a = 0;
  }
  if (field[key_a]) activation.a = field[key_a].real();
  if (field[key_b]) activation.b = field[key_b].real();
  if (activation.is_clamp() && activation.a > activation.b) {
    throw field[key_b].error(formatted("the upper bound is below the lower, {}", activation.a),
                             formatted("\"{}\" is the upper bound.", key_b));
  }
  if (has_slope) read_slope(field["slope"], tensors, activation);
  return activation;
}

Quantization read_activation_input(const Field& field) {
  const Field scale = field["input_scale"];
  const Field zero_point = field["input_zero_point"];
  return {scale ? checked_scale(scale, scale.number()) : 0, zero_point ? zero_point.int32() : 0};
}

}  // namespace convrun
