// TensorFlow Lite files that the generated models do not cover.

#include <tflite_generated.h>

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using namespace tflite;

// x, then the first operator, and then a fully connected layer with a scale for each output.
struct Recipe {
  Code first = Code::RELU;
  ElementType activations = ElementType::INT8;
  std::vector<int32_t> weight_shape{2, 2};
  int32_t weight_tensor = 2;
  int32_t bias_axis = 0;
};

std::string model_of(const Recipe& recipe) {
  flatbuffers::FlatBufferBuilder b;
  const auto tensor = [&](const std::vector<int32_t>& shape, ElementType type, uint32_t buffer,
                          const std::vector<float>& scales, int32_t axis) {
    const auto quantization = CreateScalesDirect(b, nullptr, nullptr, &scales, nullptr, 0, 0, axis);
    return CreateTensorEntryDirect(b, &shape, type, buffer, nullptr, quantization);
  };
  const auto activation = [&] { return tensor({1, 2}, recipe.activations, 0, {1}, 0); };
  const std::vector tensors{
      activation(), activation(), tensor(recipe.weight_shape, ElementType::INT8, 1, {1, 2}, 0),
      tensor({2}, ElementType::INT32, 2, {1, 2}, recipe.bias_axis), activation()};
  const auto op = [&](uint32_t code, const std::vector<int32_t>& inputs, int32_t output) {
    const std::vector outputs{output};
    return CreateOperatorDirect(b, code, &inputs, &outputs);
  };
  const bool has_bias = recipe.activations == ElementType::INT8;
  const std::vector operators{op(0, {0}, 1),
                              op(1, {1, recipe.weight_tensor, has_bias ? 3 : -1}, 4)};
  const std::vector<int32_t> inputs{0};
  const std::vector<int32_t> outputs{4};
  const std::vector graphs{CreateSubgraphDirect(b, &tensors, &inputs, &outputs, &operators)};
  const std::vector codes{CreateCodeEntryDirect(b, 0, "MyOperator", 1, recipe.first),
                          CreateCodeEntry(b, static_cast<int8_t>(Code::FULLY_CONNECTED))};
  const std::vector<uint8_t> weights{1, 2, 3, 4};
  const std::vector<uint8_t> bias{10, 0, 0, 0, 20, 0, 0, 0};
  const std::vector buffers{CreateBuffer(b), CreateBufferDirect(b, &weights),
                            CreateBufferDirect(b, &bias)};
  FinishModelBuffer(b, CreateModelDirect(b, 3, &codes, &graphs, nullptr, &buffers));
  return {reinterpret_cast<const char*>(b.GetBufferPointer()), b.GetSize()};
}

struct Run : Scratch {
  explicit Run(const Recipe& recipe, const std::string& flags = {}) {
    write("m.tflite", model_of(recipe));
    write("x.npy", tensor_of(DType::int8, {1, 2}, {-1, 2}));
    outcome = run("run m.tflite --input x.npy -o y.npy " + flags);
  }

  Outcome outcome;
};

}  // namespace

TEST_CASE("a bias may have the scale axis of its weights", "[program][models]") {
  const Run run({.bias_axis = 3});
  REQUIRE(run.outcome.status == 0);
  CHECK(numbers_of(run.tensor("y.npy")) == Numbers{14, 56});
}

TEST_CASE("TensorFlow Lite's unsupported operators are named, or skipped", "[program][models]") {
  CHECK(Run({.first = Code::CUSTOM}).outcome.err == Containing{"operators: MyOperator."});
  CHECK(Run({.first = Code::CUMSUM}).outcome.err == Containing{"operators: CUMSUM."});
  const auto complex64 = static_cast<ElementType>(8);
  CHECK(Run({.activations = complex64}).outcome.err == Containing{"RELU on tensors of type 8"});
  const Run skipped({.first = Code::CUMSUM}, "--skip-unsupported");
  CHECK(skipped.outcome.status == 0);
  CHECK(skipped.outcome.out == Containing{"001_fully_connected"});
  CHECK(skipped.outcome.out == Containing{"random data"});
}

TEST_CASE("a .tflite file that contradicts itself is called damaged", "[program][models]") {
  for (const Recipe& recipe : {Recipe{.weight_shape = {2, 3}}, Recipe{.weight_shape = {4, 1}},
                               Recipe{.weight_tensor = 9}, Recipe{.weight_tensor = 4}}) {
    const Run run(recipe);
    CHECK(run.outcome.status == 2);
    CHECK(run.outcome.err == Containing{"damaged"});
  }
}

}  // namespace convrun::test
