// Parts of a model, and the files of its inputs and outputs.

#include "io/tensor_file.h"
#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

// sum = -relu(a) + b, twice = sum + sum, and odd = Unknown(twice) * b.
struct Branches : Scratch {
  explicit Branches(bool has_unknown) {
    OnnxWriter writer;
    writer.input("a", {-1, -1}).input("b", {1, 2}).output("sum").output("twice");
    writer.node("Relu", "a", "r").node("Neg", "r", "n").node("Add", "n b", "sum");
    writer.node("Add", "sum sum", "twice");
    if (has_unknown) writer.node("Unknown", "twice", "u").node("Mul", "u b", "odd").output("odd");
    write("m.onnx", writer.bytes());
    write("a.npy", tensor_of(DType::float32, {1, 2}, {-1, 2}));
    write("b.npy", tensor_of(DType::float32, {1, 2}, {10, 20}));
  }

  [[nodiscard]] Outcome run_model(const std::string& flags) const {
    return run("run m.onnx " + flags);
  }
  [[nodiscard]] Numbers numbers(const Path& name) const {
    return numbers_of(read_tensor_file(*this / name, {}));
  }
};

}  // namespace

TEST_CASE("--until stops at a tensor or a layer", "[program][models]") {
  const Branches model(true);
  CHECK(model.run_model("--input a.npy").err == Containing{"Unknown. --until"});
  REQUIRE(model
              .run_model("--input a.npy --input b.npy --until twice --until 001_activation "
                         "-o y.npy -o n.npy --output-dir all")
              .status == 0);
  CHECK(model.numbers("y.npy") == Numbers{20, 36});
  CHECK(model.numbers("n.npy") == Numbers{0, -2});
  const Outcome first = model.run_model("--input a.npy --until r --output-dir first");
  CHECK(first.err.find("random") == std::string::npos);
  CHECK(model.listing("first") == "000_activation.npy");
  CHECK(model.run_model("--input a.npy --until twise").err == Containing{"twice"});
  CHECK(model.run_model("--input a.npy --until 001_add").err == Containing{"no such layer"});
}

TEST_CASE("--input starts at an inner tensor", "[program][models]") {
  const Branches model(true);
  REQUIRE(model.run_model("--input u=a.npy --input b=b.npy --until odd -o y.npy").status == 0);
  CHECK(model.numbers("y.npy") == Numbers{-10, 40});
  CHECK(model.run_model("--input u=a.npy --until sum").err == Containing{"no output depends"});
}

TEST_CASE("a part of a TensorFlow Lite model gives what the whole does", "[program][models]") {
  const Scratch scratch;
  const std::string run = "run $REPOSITORY/test/models/data/int8.tflite ";
  const std::string input = "--input $REPOSITORY/test/models/data/int8.npy ";
  REQUIRE(scratch.run(run + input + "--output-dir whole").status == 0);
  CHECK(scratch.run(run + input + "--until t3 --expect whole/000_conv2d.npy").status == 0);
  REQUIRE(scratch
              .run(run +
                   "--input t3=whole/000_conv2d.npy --until 001_depthwise_conv2d --output-dir part")
              .status == 0);
  CHECK(scratch.listing("part") == "001_depthwise_conv2d.npy");
  CHECK(scratch.run("compare part/* whole/001_depthwise_conv2d.npy").status == 0);
}

TEST_CASE("--input-shape fixes open sizes, and no others", "[program][models]") {
  const Branches model(false);
  CHECK(model.run_model("").err == Containing{"--input-shape"});
  REQUIRE(model.run_model("--input-shape 3x2 -o y.npy").status == 0);
  CHECK(model.tensor("y.npy").shape() == Shape{3, 2});
  CHECK(model.run_model("--input-shape a=3x2 --input a.npy").err == Containing{"takes [3,2]"});
  CHECK(model.run_model("--input-shape b=3x2").err == Containing{"takes [1,2]"});
  CHECK(model.run_model("--input-shape 3x0").err == Containing{"is not a shape"});
}

TEST_CASE("each output has its own file and golden", "[program][models]") {
  const Branches model(false);
  const std::string fed = std::string("--input a.npy --input b.npy ") + GENERATE("", "--fuse ");
  REQUIRE(model.run_model(fed + "-o twice=t.pb -o s.csv -o n=n.npy").status == 0);
  CHECK(model.text("s.csv") == "10,18\n");
  CHECK(model.numbers("t.pb") == Numbers{20, 36});
  CHECK(model.numbers("n.npy") == Numbers{0, -2});
  CHECK(model.run_model(fed + "--expect s.csv --expect t.pb").status == 0);
  CHECK(model.run_model(fed + "--expect s.csv --expect twice=s.csv").status == 1);
  CHECK(model.run_model(fed + "-o twise=t.npy").err == Containing{"twice"});
  CHECK(model.run_model(fed + "-o 1.npy -o 2.npy -o 3.npy").err == Containing{"no output left"});
}

TEST_CASE("an archive serves all the tensors whose names it has", "[program][models]") {
  const Branches model(false);
  for (const std::string name : {"b", "a"}) {
    write_tensor_file(model / ("in.npz:" + name), model.tensor(name + ".npy"));
  }
  REQUIRE(model.run_model("--input in.npz -o out.npz").status == 0);
  CHECK(model.numbers("out.npz:sum") == Numbers{10, 18});
  CHECK(model.run_model("--input in.npz --expect out.npz").status == 0);
  write_tensor_file(model / "out.npz:twice", model.tensor("a.npy"));
  CHECK(model.run_model("--input in.npz --expect out.npz").status == 1);
  CHECK(model.run_model("--input in.npz --expect out.npz --update-golden").status == 0);
  CHECK(model.numbers("out.npz:twice") == Numbers{20, 36});
  CHECK(model.run_model("--input in.npz -o in.npz:y").err == Containing{"would write over"});
}

TEST_CASE("a tensor that is stored in two layouts is written by its name", "[program][models]") {
  const Scratch scratch;
  OnnxWriter writer = OnnxWriter().input("x", {1, 2, 1, 2}).output("y");
  writer.node("MaxPool", "x", "a", {{"kernel_shape", {1, 1}}}).node("Flatten", "a", "unread");
  scratch.write("m.onnx", writer.node("Neg", "a", "y").bytes());
  scratch.write("x.npy", tensor_of(DType::float32, {1, 2, 1, 2}, {1, 2, 3, 4}));
  REQUIRE(scratch.run("run m.onnx --input x.npy -o y=y.npy -o a=a.npy").status == 0);
  CHECK(numbers_of(scratch.tensor("a.npy")) == Numbers{1, 2, 3, 4});
  CHECK(numbers_of(scratch.tensor("y.npy")) == Numbers{-1, -2, -3, -4});
}

TEST_CASE("an imported network prepares another picture as the model does", "[program][models]") {
  const Scratch scratch;
  const Shape shape =
      GENERATE(Shape{1, 3, 4, 5}, Shape{1, 5, 6, 3}, Shape{2, 3, 5, 6}, Shape{1, 5, 6});
  CAPTURE(shape);
  scratch.write("m.onnx", OnnxWriter().input("x", shape).output("y").node("Neg", "x", "y").bytes());
  const std::string flags = " --mean 100 --std 50 --bgr --input $REPOSITORY/";
  REQUIRE(scratch.run("import m.onnx -o net" + flags + "test/io/data/palette.png").status == 0);
  REQUIRE(scratch.run("run m.onnx -o y.npy" + flags + "samples/cat.png").status == 0);
  CHECK(scratch.run("run net/network.json --input $REPOSITORY/samples/cat.png --expect y.npy")
            .status == 0);
  CHECK(scratch.run("run net/network.json --expect net/tensors/000_activation.output.npy").status ==
        0);
}

}  // namespace convrun::test
