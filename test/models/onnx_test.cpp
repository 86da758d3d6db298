// What the ONNX importer does beyond single operators, and how a model is fed.

#include <nlohmann/json.hpp>

#include "config/json_document.h"
#include "core/random.h"
#include "io/image_file.h"
#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

Tensor floats(const Shape& shape, const Numbers& values) {
  return tensor_of(DType::float32, shape, values);
}

Tensor noise(const Shape& shape) { return random_tensor(DType::float32, shape, 1); }

// Has the model as m.onnx.
struct Model : Scratch {
  explicit Model(const OnnxWriter& writer) { write("m.onnx", writer.bytes()); }

  [[nodiscard]] std::string layer_names(const std::string& flags = {}) const {
    std::vector<std::string> names;
    const Json report = parse_json(run("run m.onnx --json " + flags).out);
    for (const Json& layer : report["layers"]) {
      names.push_back(layer["status"] == "ok" ? layer["name"] : layer["error"]);
    }
    return join(names, " ");
  }

  [[nodiscard]] Numbers output(const std::string& flags) const {
    const Outcome outcome = run("run m.onnx -o y.npy " + flags);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return numbers_of(tensor("y.npy"));
  }

  [[nodiscard]] std::string refusal(const std::string& flags = {}) const {
    const Outcome outcome = run("run m.onnx " + flags);
    CHECK(outcome.status == 2);
    return outcome.err;
  }
};

OnnxWriter relu_of(const Shape& shape) {
  return OnnxWriter().input("x", shape).node("Relu", "x", "y").output("y");
}

}  // namespace

TEST_CASE("ONNX layouts change at the edges, and what can be folded is", "[program][models]") {
  const Model model(OnnxWriter()
                        .input("x", {1, 2, 4, 5})
                        .constant("w", noise({2, 2, 1, 1}))
                        .constant("v", floats({2}, {1, 2}))
                        .node("Conv", "x w", "a")
                        .node("BatchNormalization", "a v v v v", "b")
                        .node("Sigmoid", "b", "c")
                        .node("Conv", "c w", "d")
                        .node("Add", "d c", "e")
                        .node("Relu", "e", "f")
                        .node("MaxPool", "f", "y", {{"kernel_shape", {2, 2}}})
                        .output("y"));
  CHECK(model.layer_names("--output-dir out") ==
        "000_transpose 000_conv2d 003_conv2d 004_add 006_max_pool 006_transpose");
  CHECK(model.tensor("out/003_conv2d.npy").shape() == Shape{1, 2, 4, 5});
  CHECK(model.run("compare out/006_max_pool.npy out/006_transpose.npy").status == 0);
}

TEST_CASE("a tensor that is also an output is not fused away", "[program][models]") {
  const Model model(OnnxWriter()
                        .input("x", {1, 1})
                        .constant("w", floats({1, 1}, {-2}))
                        .node("MatMul", "x w", "product")
                        .node("Relu", "product", "y")
                        .output("product")
                        .output("y"));
  model.write("x.npy", floats({1, 1}, {3}));
  CHECK(model.output("--input x.npy") == Numbers{-6});
}

TEST_CASE("a 1-D PRelu slope lies along axis 1 before opset 7", "[program][models]") {
  for (const auto& [opset, expected] :
       {std::pair{6, Numbers{-2, -2, -3, -3}}, std::pair{7, Numbers{-2, -3, -2, -3}}}) {
    const Model model(OnnxWriter(opset)
                          .input("x", {1, 2, 2})
                          .constant("slope", floats({2}, {2, 3}))
                          .node("PRelu", "x slope", "y")
                          .output("y"));
    model.write("x.npy", floats({1, 2, 2}, {-1, -1, -1, -1}));
    CHECK(model.output("--input x.npy") == expected);
  }
}

TEST_CASE("external data comes from beside the model, and nowhere else", "[program][models]") {
  const Scratch scratch;
  scratch.write("model/w.bin", floats({3}, {0, 10, 20}));
  scratch.write("private.bin", floats({3}, {1, 2, 3}));
  scratch.write("x.npy", floats({2}, {1, 2}));
  std::filesystem::create_symlink("../private.bin", scratch / "model/link.bin");
  const auto run = [&](const std::string& location, int64_t offset, const std::string& output) {
    scratch.write("model/m.onnx", OnnxWriter()
                                      .input("x", {2})
                                      .external("w", {2}, location, offset)
                                      .node("Add", "x w", "y")
                                      .output("y")
                                      .bytes());
    return scratch.run("run model/m.onnx --input x.npy -o " + output);
  };
  REQUIRE(run("w.bin", 4, "y.npy").status == 0);
  CHECK(numbers_of(scratch.tensor("y.npy")) == Numbers{11, 22});
  for (const std::string& location : {std::string("../private.bin"), std::string("link.bin"),
                                      (scratch / "private.bin").string()}) {
    CHECK(run(location, 0, "y.npy").err == Containing{"outside the model's folder"});
  }
  CHECK(run("w.bin", 8, "y.npy").err == Containing{"does not hold its 8 bytes at 8"});
  CHECK(run("none.bin", 0, "y.npy").err == Containing{"is missing"});
  CHECK(run("w.bin", 0, "model/w.bin").err == Containing{"a file that this run reads"});
}

TEST_CASE("unsupported operators are listed once, or skipped", "[program][models]") {
  const Model model(OnnxWriter()
                        .input("x", {1, 2, 4, 4})
                        .constant("w", noise({2, 2, 1, 1}))
                        .constant("wide", noise({2, 8, 1, 1}))
                        .node("Conv", "x w", "a")
                        .node("LRN", "a", "b")
                        .node("LRN", "b", "c")
                        .node("Col2Im", "c", "d")
                        .node("Conv", "d wide", "y")
                        .output("y"));
  const std::string message = model.refusal();
  CHECK(message == Containing{"these operators: Col2Im, LRN (2 times)."});
  CHECK(occurrences(message, "error") == 1);
  CHECK(model.run("import m.onnx -o out").status == 2);
  CHECK(!model.has("out"));

  CHECK(model.layer_names("--skip-unsupported") ==
        "000_transpose 000_conv2d 004_transpose 004_conv2d 004_transpose_2");
  const Outcome imported = model.run("import m.onnx -o out --skip-unsupported");
  CHECK(imported.err == Containing{"sizes of later layers are guesses"});
  CHECK(model.run("run out/layers out/network.json").status == 0);
}

TEST_CASE("inputs are fed by name or in order, and give the dynamic sizes", "[program][models]") {
  const Model model(
      OnnxWriter().input("x", {-1, -1}).input("w", {2, 1}).node("MatMul", "x w", "y").output("y"));
  model.write("x.npy", floats({2, 2}, {1, 2, 3, 4}));
  model.write("a=b.npy", floats({2, 1}, {10, 1}));
  CHECK(model.output("--input w=a=b.npy --input x.npy") == Numbers{12, 34});
  CHECK(model.output("--input x.npy --input a=b.npy") == Numbers{12, 34});
  CHECK(model.refusal() == Containing{"its shape, [?,?], comes from the data"});
  CHECK(model.refusal("--input x.npy") == Containing{"--input w=FILE"});
  CHECK(model.refusal("--input z=x.npy") == Containing{"no such input"});
  CHECK(model.refusal("--input x.npy --input x.npy") == Containing{"the model takes [2,1]"});
  CHECK(model.refusal("--input x=x.npy --input x=x.npy") == Containing{"twice"});
  CHECK(model.refusal("--input x.npy --input a=b.npy --bgr") == Containing{"are for images"});
}

TEST_CASE("an image is resized and laid out for the model", "[program][models]") {
  const Tensor pixels =
      tensor_of(DType::uint8, {1, 4, 3}, {0, 10, 20, 20, 30, 40, 100, 110, 120, 120, 130, 140});
  const Model planar(relu_of({1, 3, 1, 2}));
  write_png(planar / "x.png", pixels);
  CHECK(planar.output("--input x.png") == Numbers{10, 110, 20, 120, 30, 130});
  const std::string flags = "--input x.png --bgr --mean 10,20,0 --std 10";
  CHECK(planar.output(flags) == Numbers{2, 12, 0, 10, 1, 11});
  CHECK(planar.run("run m.onnx " + flags).err ==
        Containing{"resized from 4x1 to 2x1 (bilinear), BGR, (pixel - 10,20,0) / 10; as "
                   "float32[1,3,1,2], NCHW"});
  CHECK(planar.refusal("--input x.png --std 0") == Containing{"divided by it"});
  CHECK(planar.refusal("--input x.png --mean red") == Containing{"not a list of numbers"});

  const Model interleaved(relu_of({-1, -1, -1, 3}));
  write_png(interleaved / "x.png", pixels);
  CHECK(interleaved.output("--input x.png") == numbers_of(pixels));
}

TEST_CASE("a small file cannot ask for large constants", "[program][models]") {
  OnnxWriter writer;
  writer.input("x", {1}).constant("shape", tensor_of(DType::int32, {2}, {16384, 16384}));
  writer.node("ConstantOfShape", "shape", "large").node("Add", "x large", "y").output("y");
  CHECK(Model(writer).refusal() == Containing{"constants grow by over 2^26 elements"});
}

TEST_CASE("a graph that breaks ONNX's rules is called damaged", "[program][models]") {
  for (const OnnxWriter& writer :
       {OnnxWriter().input("x", {1}).node("Relu", "nothing", "y").output("y"),
        OnnxWriter().input("x", {1}).node("Relu", "y", "y").output("y"),
        OnnxWriter().input("x", {1}).node("Relu", "x", "y").output("z"),
        relu_of({1}).node("Relu", "x", "y"),
        relu_of({1, 1}).node("Transpose", "x", "z", {{"perm", {0, 0}}})}) {
    CHECK(Model(writer).refusal() == Containing{"damaged"});
  }
}

}  // namespace convrun::test
