#include "harness/expectation.h"

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// Of a layer whose inputs, these values, may each be off by 0.01.
Expectation after_inexact(const std::string& keys, const Numbers& values) {
  const Shape shape{std::ssize(values)};
  const Layer layer =
      load_layer(formatted(R"({}, "input": {{"shape": [{}]}})", keys, shape[0])).layer;
  return expectation_of(layer, {{tensor_of(DType::float32, shape, values),
                                 {},
                                 tensor_of(DType::float32, shape, Numbers(values.size(), 0.01))}});
}

// For each element, 1 if it fails.
Numbers failures_of(const Expectation& expected, const Numbers& values) {
  const Tensor actual = tensor_of(expected.tensor.dtype(), expected.tensor.shape(), values);
  const Tensor allowed = expected.allowing_for(actual);
  Numbers failures(values.size());
  for (int64_t i = 0; i < actual.size(); ++i)
    failures[i] = expected.tolerance.accepts(actual.at(i), allowed.at(i)) ? 0 : 1;
  return failures;
}

}  // namespace

TEST_CASE("an inherited error shrinks and grows with the function's slope", "[harness]") {
  const Expectation flat =
      after_inexact(R"("op": "activation", "activation": "sigmoid")", {0, 0, 20});
  CHECK(failures_of(flat, {0.502, 0.503, 0.999}) == Numbers{0, 1, 1});
  const Expectation steep =
      after_inexact(R"("op": "activation", "activation": "reciprocal")", {0.1, 0.1, 10});
  CHECK(failures_of(steep, {11, 11.2, 0.101}) == Numbers{0, 1, 1});
}

TEST_CASE("a depthwise layer's inputs may err against each other", "[harness]") {
  const Layer layer = load_layer(R"("op": "depthwise_conv2d", "activation": "relu",
      "input": {"shape": [1, 1, 4, 1]}, "weights": {"values": [[[[1], [-1]]]]})")
                          .layer;
  const Shape shape = layer.input().shape;
  const Expectation expected =
      expectation_of(layer, {{tensor_of(DType::float32, shape, {3, 2, 1, 2}),
                              {},
                              tensor_of(DType::float32, shape, Numbers(4, 0.01))}});
  CHECK(failures_of(expected, {1.019, 1.021, 0.01}) == Numbers{0, 1, 1});
}

TEST_CASE("a quantized value may differ only next to a tie", "[harness]") {
  const Expectation expected = after_inexact(
      R"("op": "quantize", "output": {"dtype": "int8", "scale": 1})", {2.495, 2.495, 2.4});
  CHECK(failures_of(expected, {3, 4, 3}) == Numbers{0, 1, 1});
}

TEST_CASE("only an inexact layer hands on its tolerance", "[harness]") {
  const auto handed_on_by = [](const std::string& function) {
    const LoadedLayer loaded = load_layer(formatted(
        R"("op": "activation", "activation": "{}", "input": {{"values": [1]}})", function));
    return handed_on(loaded.layer, expectation_of(loaded.layer, {{loaded.inputs()[0], {}}}));
  };
  CHECK(handed_on_by("relu").leeway.empty());
  const Expectation inexact = handed_on_by("tanh");
  REQUIRE_FALSE(inexact.leeway.empty());
  CHECK(inexact.leeway.at(0) > 0);
  CHECK(inexact.leeway.at(0) < 1e-3);
}

}  // namespace convrun::test
