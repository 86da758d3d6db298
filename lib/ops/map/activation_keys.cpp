#include "ops/map/activation_keys.h"

#include <cmath>
#include <utility>

#include "config/key_writer.h"

namespace convrun {
namespace {

// The Arm Compute Library's names for a clip have keys of their own.
std::pair<std::string_view, std::string_view> keys_by_name(Function function,
                                                           const std::string& name) {
  if (name == "bounded_relu") return {"", "a"};
  if (name == "lu_bounded_relu") return {"b", "a"};
  return parameter_keys(function);
}

void read_slope(const Field& field, TensorReader& tensors, Activation& activation) {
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
  activation.slope_quantization = read_quantization(field);
}

}  // namespace

Activation read_activation(const Field& field, TensorReader& tensors, bool fused) {
  if (!field) return {};
  const Field type = field.is_object() ? field["type"] : field;
  Activation activation = Activation::of(type.choice(kFunctionNames));
  const std::string name = lowercase(type.text());
  const auto [key_a, key_b] = keys_by_name(activation.function, name);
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

void write_activation(KeyWriter& keys, const Activation& activation) {
  const Activation plain = Activation::of(activation.function);
  const bool has_slope = activation.function == Function::prelu;
  const bool is_plain = activation.a == plain.a && activation.b == plain.b && !has_slope;
  keys.text(is_plain ? "activation" : "activation.type", kFunctionNames.of(activation.function));
  if (is_plain) return;
  const auto [key_a, key_b] = parameter_keys(activation.function);
  for (const auto& [key, value] : {std::pair{key_a, activation.a}, {key_b, activation.b}}) {
    if (!key.empty() && std::isfinite(value)) keys.real(formatted("activation.{}", key), value);
  }
  if (!has_slope) return;
  keys.tensor("activation.slope.file", activation.slope);
  keys.quantization("activation.slope", activation.slope_quantization);
}

void write_fused_activation(KeyWriter& keys, const Activation& activation) {
  if (activation.function != Function::identity) write_activation(keys, activation);
}

Quantization read_activation_input(const Field& field) {
  const Field scale = field["input_scale"];
  const Field zero_point = field["input_zero_point"];
  return {scale ? checked_scale(scale, scale.number()) : 0, zero_point ? zero_point.int32() : 0};
}

}  // namespace convrun
