// The forms that an ONNX file may take, and ONNX Runtime's own rewrites of 8-bit graphs.

#include <cmath>

#include "core/random.h"
#include "support/catch.h"
#include "support/model_run.h"
#include "support/onnx_writer.h"
#include "support/program.h"

namespace convrun::test {
namespace {

Tensor row_of(const Numbers& values) {
  return tensor_of(DType::float32, {std::ssize(values)}, values);
}
Tensor single(DType dtype, double value) { return tensor_of(dtype, {}, {value}); }

// From x, whose sizes are open, to y.
OnnxWriter graph_of(size_t rank, int64_t opset = 13) {
  return OnnxWriter(opset).input("x", Shape(rank, -1)).output("y");
}

ModelRun run_onnx(const OnnxWriter& writer, const Tensor& input) {
  return run_model(".onnx", writer.bytes(), input);
}

std::string onnx_refusal(const OnnxWriter& writer, const Tensor& input = row_of({1})) {
  return error_of([&] { run_onnx(writer, input); });
}

OnnxWriter& add_steps(OnnxWriter& writer, const std::string& name, double scale,
                      double zero_point) {
  return writer.constant(name + "s", single(DType::float32, scale))
      .constant(name + "z", single(DType::uint8, zero_point));
}

}  // namespace

TEST_CASE("operators may stand in any order", "[models]") {
  const ModelRun run = run_onnx(graph_of(1)
                                    .node("Add", "a b", "y")
                                    .node("Neg", "a", "b0")
                                    .node("Relu", "x", "a")
                                    .node("Mul", "b0 x", "b"),
                                row_of({-1, 3}));
  CHECK(run.layers == "002_activation 001_activation 003_mul 000_add");
  CHECK(run.numbers() == Numbers{0, -6});
}

TEST_CASE("a model's functions are inlined, with their attributes", "[models]") {
  OnnxWriter writer = graph_of(2);
  writer.function(
      "Twice", "a", "b",
      OnnxWriter().node("Neg", "a", "n").node("Concat", "a n", "b", {{"axis=along", {}}}),
      {{"along", {1}}});
  writer.node("Twice", "x", "n").node("Twice", "n", "y", {{"along", {0}}});
  const ModelRun run = run_onnx(writer, tensor_of(DType::float32, {1, 1}, {2}));
  CHECK(run.output.shape() == Shape{2, 2});
  CHECK(run.numbers() == Numbers{2, -2, -2, 2});
  CHECK(onnx_refusal(graph_of(1)
                         .function("F", "a", "b", OnnxWriter().node("F", "a", "b"))
                         .node("F", "x", "y")) == Containing{"call themselves"});
}

TEST_CASE("a file of a newer schema reads", "[models]") {
  // Field 1000, a number, which no version has yet.
  const std::string bytes = graph_of(1).node("Neg", "x", "y").bytes() + "\xC0\x3E\x07";
  CHECK(run_model(".onnx", bytes, row_of({2})).numbers() == Numbers{-2});
}

TEST_CASE("a linked model's data may be a link into the same folder", "[program][models]") {
  const Scratch scratch;
  scratch.write("blobs/model",
                graph_of(1).external("w", {1}, "w.data").node("Add", "x w", "y").bytes());
  scratch.write("blobs/w.bin", row_of({10}));
  scratch.write("private.bin", row_of({1}));
  scratch.write("x.npy", row_of({2}));
  const std::string command =
      "convrun run snapshot/m.onnx --input x.npy -o y.npy --device reference";
  REQUIRE(scratch
              .shell("mkdir snapshot; ln -s ../blobs/model snapshot/m.onnx; ln -s ../blobs/w.bin "
                     "snapshot/w.data; " +
                     command)
              .status == 0);
  CHECK(numbers_of(scratch.tensor("y.npy")) == Numbers{12});
  CHECK(scratch.shell("ln -sf ../private.bin snapshot/w.data; " + command).err ==
        Containing{"outside the model's folder"});
}

TEST_CASE("what the importer does not know is refused by name", "[models]") {
  CHECK(onnx_refusal(graph_of(1).node("Add", "x x", "a").node("Relu", "a", "y", {{"leak", {1}}})) ==
        Containing{R"(Relu with the attribute "leak")"});
  CHECK(onnx_refusal(graph_of(1)
                         .constant("s", single(DType::float32, 1))
                         .node("QuantizeLinear", "x s", "y", {{"output_dtype", {22}}})) ==
        Containing{"QuantizeLinear with this output_dtype"});
  CHECK(onnx_refusal(graph_of(1, 9)
                         .constant("v", row_of({1}))
                         .node("BatchNormalization", "x v v v v", "y a b c d")) ==
        Containing{"BatchNormalization in training"});
}

TEST_CASE("slices and norms of a channels-last tensor follow the model's axes", "[models]") {
  const Tensor input = random_tensor(DType::float32, {2, 4, 3, 5}, 1);
  const auto after = [&](const std::string& first) {
    OnnxWriter writer = graph_of(4, 21);
    writer.constant("k", row_of({1, 2, 3, 4})).constant("one", single(DType::int32, 1));
    writer.constant("repeats", tensor_of(DType::int32, {4}, {1, 2, 1, 3}));
    writer.node(first, "x", "a",
                first == "MaxPool" ? std::map<std::string, Shape>{{"kernel_shape", {1, 1}}}
                                   : std::map<std::string, Shape>());
    writer.node("GroupNormalization", "a k k", "b", {{"num_groups", {2}}})
        .node("Tile", "b repeats", "c");
    writer.node("Split", "c", "d e", {{"axis", {3}}}).node("Gather", "e one", "f", {{"axis", {2}}});
    return run_onnx(writer.node("ReduceMax", "f", "y", {{"axes", {0}}, {"keepdims", {0}}}), input);
  };
  const ModelRun plain = after("Identity");
  CHECK(plain.output.shape() == Shape{8, 7});
  CHECK(after("MaxPool").numbers() == plain.numbers());
}

TEST_CASE("two quantizing pairs in a row become one, over the range that they share", "[models]") {
  // From 0 to 255, and from -127.5 to 127.5: so steps of a half.
  OnnxWriter writer = graph_of(1);
  add_steps(add_steps(writer, "a", 1, 0), "b", 1.5, 170);
  writer.node("QuantizeLinear", "x as az", "q").node("DequantizeLinear", "q as az", "d");
  writer.node("QuantizeLinear", "d bs bz", "r").node("DequantizeLinear", "r bs bz", "y");
  CHECK(run_onnx(writer, row_of({-3, 0.6, 200})).numbers() == Numbers{0, 0.5, 127.5});
}

TEST_CASE("float weights between 8-bit tensors become int8", "[models]") {
  // Their steps are 1, so 0.4 is lost.
  OnnxWriter writer = graph_of(2);
  add_steps(writer, "a", 1, 0).constant("w", tensor_of(DType::float32, {2, 1}, {0.4, 255}));
  writer.node("QuantizeLinear", "x as az", "q").node("DequantizeLinear", "q as az", "d");
  writer.node("Gemm", "d w", "p").node("Relu", "p", "r").node("QuantizeLinear", "r as az", "y");
  const ModelRun run = run_onnx(writer, tensor_of(DType::float32, {1, 2}, {100, 0}));
  CHECK(run.layers == "000_quantize 002_fully_connected");
  CHECK(run.numbers() == Numbers{0});
}

TEST_CASE("a scale for each channel keeps ties even, and uint16 keeps its range", "[models]") {
  OnnxWriter channels = graph_of(1);
  channels.constant("s", row_of({1, 1})).constant("z", tensor_of(DType::uint8, {2}, {1, 2}));
  CHECK(run_onnx(channels.node("QuantizeLinear", "x s z", "y", {{"axis", {0}}}), row_of({0.5, 1.5}))
            .numbers() == Numbers{1, 4});

  OnnxWriter wide = graph_of(1, 21);
  wide.constant("s", single(DType::float32, 1))
      .node("QuantizeLinear", "x s", "q", {{"output_dtype", {4}}});
  CHECK(
      run_onnx(wide.node("DequantizeLinear", "q s", "y"), row_of({-5, 40000.25, 1e6})).numbers() ==
      Numbers{0, 40000, 65535});
}

TEST_CASE("a uint16 tensor is an int32 at the model's edges", "[models]") {
  OnnxWriter writer = graph_of(1, 21);
  writer.constant("s", single(DType::float32, 1))
      .node("QuantizeLinear", "x s", "y", {{"output_dtype", {4}}});
  CHECK(run_onnx(writer, row_of({3, 40000})).numbers() == Numbers{3, 40000});
}

TEST_CASE("a tensor of zeros is quantized with the scale 1", "[models]") {
  CHECK(
      run_onnx(graph_of(1).node("DynamicQuantizeLinear", "x", "q y z"), row_of({0, 0})).numbers() ==
      Numbers{1});
}

TEST_CASE("an infinite divisor leaves a remainder", "[models]") {
  OnnxWriter writer = graph_of(1);
  writer.constant("d", row_of({HUGE_VAL, -2})).node("Mod", "x d", "y", {{"fmod", {1}}});
  CHECK(run_onnx(writer, row_of({-3, 7})).numbers() == Numbers{-3, 1});
}

TEST_CASE("a computed zero point leaves a ConvInteger's padding at zero", "[models]") {
  // The range is -55 to 200, so steps are 1.
  OnnxWriter writer = graph_of(3);
  writer.constant("w", tensor_of(DType::uint8, {1, 1, 2}, {1, 10}))
      .node("DynamicQuantizeLinear", "x", "q s z");
  writer.node("ConvInteger", "q w z", "y", {{"pads", {1, 1}}});
  CHECK(run_onnx(writer, tensor_of(DType::float32, {1, 1, 2}, {-55, 200})).numbers() ==
        Numbers{-550, 1945, 200});
}

}  // namespace convrun::test
