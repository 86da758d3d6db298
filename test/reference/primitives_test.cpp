// Pads, pools and means as configs state them. test/models holds them to the frameworks.

#include "ops/reference.h"
#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

std::string refusal_of(const std::string& keys) {
  return error_of([&] { load_layer(keys); });
}

const std::string kRow = R"("input": {"values": [1, 2, 3]}, )";
const std::string kBytes = R"("input": {"values": [[[1], [2]]], "dtype": "int8", "scale": 0.5}, )";

}  // namespace

TEST_CASE("pad has four borders, and crops", "[reference]") {
  const auto padded = [](const std::string& keys) {
    return outputs_of(kRow + R"("op": "pad", )" + keys);
  };
  CHECK(padded(R"("pads": [[2, 1]], "value": 9)") == Numbers{9, 9, 1, 2, 3, 9});
  CHECK(padded(R"("pads": [[2, 1]], "mode": "edge")") == Numbers{1, 1, 1, 2, 3, 3});
  CHECK(padded(R"("pads": [[3, 1]], "mode": "reflect")") == Numbers{2, 3, 2, 1, 2, 3, 2});
  CHECK(padded(R"("pads": [[2, 1]], "mode": "symmetric")") == Numbers{2, 1, 1, 2, 3, 3});
  CHECK(padded(R"("pads": [[-1, 0]])") == Numbers{2, 3});
  CHECK(outputs_of(R"("op": "pad", "pads": [1], "value": 2,
      "input": {"values": [0], "dtype": "int8", "scale": 0.5, "zero_point": -7})") ==
        Numbers{-3, 0, -3});
}

TEST_CASE("an 8-bit average rounds its ties by the convention", "[reference]") {
  const std::string pool = R"("op": "average_pool", "kernel": [2], "input": {
      "values": [[[2, -2], [3, -3]]], "dtype": "int8", "scale": 1})";
  CHECK(outputs_of(pool) == Numbers{3, -3});
  CHECK(outputs_of(pool + R"(, "rounding": "onnx")") == Numbers{2, -2});
}

TEST_CASE("ops default to the channels and the spatial axes", "[reference]") {
  const std::string input = R"("input": {"shape": [2, 3, 4, 5]}, )";
  CHECK(compute(input + R"("op": "mean")").shape() == Shape{2, 5});
  CHECK(compute(input + R"("op": "mean", "layout": "nchw")").shape() == Shape{2, 3});
  CHECK(compute(input + R"("op": "max_pool", "kernel": 2)").shape() == Shape{2, 2, 3, 5});
  CHECK(compute(input + R"("op": "resize", "scales": 2, "layout": "nchw")").shape() ==
        Shape{2, 3, 8, 10});
  const std::string both = R"("op": "concat", "inputs": [{"shape": [1,2,3]}, {"shape": [1,2,3]}])";
  CHECK(compute(both).shape() == Shape{1, 2, 6});
  CHECK(compute(both + R"(, "layout": "ncw")").shape() == Shape{1, 4, 3});
  CHECK(
      outputs_of(R"("op": "softmax", "input": {"values": [5, 5], "dtype": "uint8", "scale": 1})") ==
      Numbers{128, 128});
}

TEST_CASE("an 8-bit mean may sum to more than 32 bits", "[reference]") {
  const LoadedLayer loaded = load_layer(
      R"("op": "mean", "axes": [0], "input": {"shape": [16777216], "dtype": "uint8", "scale": 1})");
  const Tensor input(DType::uint8, {1 << 24}, Bytes(1 << 24, std::byte{200}));
  CHECK(numbers_of(run_reference(loaded.layer, {input})) == Numbers{200});
}

TEST_CASE("a layer that cannot be computed says why", "[reference]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("op": "add", "inputs": [{"shape": [2]}, {"shape": [3]}])", "do not broadcast"},
      {R"("op": "add", "inputs": [{"shape": [2]}])", "is not two tensors"},
      {R"("op": "add", "input": {"shape": [2]})", "inputs"},
      {R"("op": "mul", "inputs": [{"shape": [2]}, {"shape": [2]}], "activation": "gelu")", "clamp"},
      {R"("op": "add", "inputs": [{"shape": [2], "dtype": "int8", "scale": 1}, {"shape": [2]}])",
       "inputs[1].scale"},
      {R"("op": "concat", "inputs": [{"shape": [2, 2]}, {"shape": [3, 2]}])", "does not join"},
      {kRow + R"("op": "reshape", "shape": [2, -1])", "does not hold"},
      {kRow + R"("op": "transpose", "order": [0, 0])", "Name each axis once"},
      {R"("op": "softmax", "input": {"shape": [2147483648]})", "longer than 2^30"},
      {R"("op": "max_pool", "kernel": 1000000, "pads": "same", "input": {"shape": [1, 2, 2, 1]})",
       "more than 2^36 cells"},
      {kRow + R"("op": "softmax", "axis": 1)", "has no axis 1"},
      {kRow + R"("op": "pad", "pads": [[-2, -1]])", "leaves an axis empty"},
      {kBytes + R"("op": "max_pool", "kernel": [3])", "does not fit"},
      {kBytes + R"("op": "max_pool", "kernel": [1], "pads": 1)", "wholly in the padding"},
      {kBytes + R"("op": "reshape", "shape": [2], "output": {"scale": 1})", "keeps its input's"},
      {kBytes + R"("op": "depth_to_space", "block_size": 2)", "does not divide"},
      {kBytes + R"("op": "resize")", R"(either "size" or "scales")"}};
  for (const auto& [keys, message] : cases) CHECK(refusal_of(keys) == Containing{message});
}

}  // namespace convrun::test
