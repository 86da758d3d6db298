// Seeing what a model makes of an input: scores, folders of inputs, sounds, and `inspect`.

#include <nlohmann/json.hpp>

#include "core/random.h"
#include "io/image_file.h"
#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/project.h"

namespace convrun::test {
namespace {

// At 8000 Hz, in 16 bits. Its header states `extra` bytes more than it has.
std::string wav_of(const std::vector<int16_t>& samples, uint32_t channels, uint32_t extra = 0) {
  const auto field = [](uint32_t number, size_t width) {
    return std::string(as_text(std::as_bytes(std::span(&number, 1))).substr(0, width));
  };
  const std::string data(as_text(std::as_bytes(std::span(samples))));
  const auto size = static_cast<uint32_t>(data.size() + extra);
  return "RIFF" + field(36 + size, 4) + "WAVEfmt " + field(16, 4) + field(1, 2) +
         field(channels, 2) + field(8000, 4) + field(16000 * channels, 4) + field(2 * channels, 2) +
         field(16, 2) + "data" + field(size, 4) + data;
}

std::string abs_model(const Shape& shape) {
  return OnnxWriter().input("x", shape).node("Abs", "x", "y").output("y").bytes();
}

}  // namespace

TEST_CASE("--top lists the largest real values, with their labels", "[program][results]") {
  const Scratch scratch;
  scratch.write("scores.json", R"({"op": "reshape", "shape": [1, 4], "input":
      {"values": [-3, 9, 1, 9], "dtype": "int8", "scale": 0.5, "zero_point": 1}})");
  scratch.write("labels.txt", "ant\r\nbee\r\ncat\r\ndog\r\n");
  const auto layer = nlohmann::json::parse(
      scratch.run("run scores.json --top 3 --labels labels.txt --json").out)["layers"][0];
  CHECK(layer["top"].dump() == R"([{"index":1,"label":"bee","score":4.0},)"
                               R"({"index":3,"label":"dog","score":4.0},)"
                               R"({"index":2,"label":"cat","score":0.0}])");
  CHECK(layer["output"].dump() == R"({"dtype":"int8","scale":0.5,"shape":[1,4],"zero_point":1})");
  CHECK(scratch.run("run scores.json --top 99 --quiet").out == Containing{" -2  0\n"});
  CHECK(scratch.run("run scores.json --labels labels.txt --csv labels.txt").status == 2);
  CHECK(scratch.run("run scores.json --top 0").status == 2);
  scratch.write("labels.txt", "ant\nbee\n");
  CHECK(scratch.run("run scores.json --labels labels.txt").err == Containing{"2 labels"});
}

TEST_CASE("a folder of inputs runs file by file, and a bad one fails alone", "[program][results]") {
  const Project project;
  project.write("m.onnx", abs_model({3}));
  project.write("in/a.npy", floats({-1, 2, 3}));
  project.write("in/b=.npy", "damaged");
  project.write("in/c d.npy", floats({7, 0, 1}));
  project.write("in/notes.txt", "no tensor");
  const std::string command = GENERATE("run m.onnx --input x=in ", "run chain.json --input in ",
                                       "run chain.json --input in --fuse ");
  const Outcome outcome = project.run(command + "--output-dir out --top 1 --json");
  INFO(command << outcome.err);
  CHECK(outcome.status == 2);
  const auto rows = nlohmann::json::parse(outcome.out)["layers"];
  REQUIRE(rows.size() == 3);
  CHECK(rows[0]["top"][0]["index"] == 2);
  CHECK(rows[1].value("error", "") == Containing{"b=.npy"});
  CHECK(rows[2]["name"] == "c d.npy");
  CHECK(project.listing("out") == "a.npy c d.npy");
  CHECK(project.numbers("out/c d.npy") == Numbers{7, 0, 1});

  std::filesystem::remove(project / "in/b=.npy");
  CHECK(project.run(command + "--expect-dir out --strict").status == 0);
  project.write("out/a.npy", floats({5, 5, 5}));
  CHECK(project.run(command + "--expect-dir out --diff-image d.png").out ==
        Containing{"2 files: 1 ok, 1 mismatch"});
  CHECK(project.has("d_a.png"));
  for (const std::string flags : {"--output-dir in", "--csv in/a.npy", "-o y.npy"})
    CHECK(project.run(command + flags).status == 2);
  CHECK(project.numbers("in/a.npy") == Numbers{-1, 2, 3});
}

TEST_CASE("each file of a folder gets what it would get alone", "[program][results]") {
  const Scratch scratch;
  const std::string model = GENERATE("int8.tflite", "int8.tflite --fuse", "float.onnx --fuse");
  const std::string command =
      formatted(R"(convrun run "$REPOSITORY"/test/models/data/{} --device {} )", model,
                GENERATE("reference", "cpu"));
  CAPTURE(command);
  for (const uint64_t seed : {1, 2, 3}) {
    const std::string stem = std::to_string(seed);
    create_folder(scratch / "in");
    create_folder(scratch / "alone");
    write_png(scratch / "in" / (stem + ".png"), random_tensor(DType::uint8, {4, 4, 3}, seed));
    REQUIRE(
        scratch.shell(formatted("{0} --input in/{1}.png -o alone/{1}.npy", command, stem)).status ==
        0);
  }
  CHECK(scratch.text("alone/1.npy") != scratch.text("alone/3.npy"));
  scratch.write("in/2b.png", "damaged");
  const auto rows = nlohmann::json::parse(
      scratch.shell(command + "--input in --expect-dir alone --check --json").out)["layers"];
  CHECK(rows.at(2).value("error", "") == Containing{"in/2b.png: is not a readable image"});
  for (const size_t row : {0, 1, 3}) CHECK(rows.at(row)["status"] == "ok");
  CHECK(rows.at(3)["compile_ms"] == 0);
}

TEST_CASE("a folder's files may differ in shape, or be a model's weights", "[program][results]") {
  const Project project;
  project.write("m.onnx", abs_model({-1}));
  for (const auto& [name, values] :
       std::map<std::string, Numbers>{{"a", {-1}}, {"b", {-2, 3}}, {"c", {4, -5}}})
    project.write("in/" + name + ".npy", floats(values));
  REQUIRE(project.run("run m.onnx --input in --output-dir out").status == 0);
  CHECK(project.numbers("out/a.npy") == Numbers{1});
  CHECK(project.numbers("out/c.npy") == Numbers{4, 5});

  OnnxWriter model;
  model.input("x", {1, 1, 3}).input("w", {1, 1, 1}).node("Conv", "x w", "y");
  project.write("m.onnx", model.output("y").bytes());
  project.write("x.npy", tensor_of(DType::float32, {1, 1, 3}, {1, 2, 3}));
  project.write("w/two.npy", tensor_of(DType::float32, {1, 1, 1}, {2}));
  project.write("w/ten.npy", tensor_of(DType::float32, {1, 1, 1}, {10}));
  REQUIRE(project.run("run m.onnx --input x.npy --input w=w --output-dir out").status == 0);
  CHECK(project.numbers("out/ten.npy") == Numbers{10, 20, 30});
  CHECK(project.numbers("out/two.npy") == Numbers{2, 4, 6});
}

TEST_CASE("a sound takes the input's layout", "[program][results]") {
  const Scratch scratch;
  scratch.write("s.wav", wav_of({-32768, 0, 16384, 8192, 0, 4096}, 2));
  const auto fed = [&](const Shape& shape) {
    scratch.write("m.onnx", abs_model(shape));
    REQUIRE(scratch.run("run m.onnx --input s.wav -o y.npy").status == 0);
    return numbers_of(scratch.tensor("y.npy"));
  };
  CHECK(fed({1, -1, 2}) == Numbers{1, 0, 0.5, 0.25, 0, 0.125});
  CHECK(fed({1, 2, -1}) == Numbers{1, 0.5, 0, 0, 0.25, 0.125});
  CHECK(fed({1, 4}) == Numbers{0.5, 0.375, 0.0625, 0});

  scratch.write("conv.json", R"({"op": "conv1d", "layout": "ncw", "input": "s.wav",
                                 "weights": {"values": [[[1], [-2]]]}})");
  REQUIRE(scratch.run("run conv.json -o y.npy").status == 0);
  CHECK(numbers_of(scratch.tensor("y.npy")) == Numbers{-1, 0, -0.25});
}

TEST_CASE("a sound whose header lies is refused", "[program][results]") {
  const Scratch scratch;
  for (const std::string& file : {wav_of({1, 2}, 1, 2), wav_of({1, 2}, 1, 2'000'000'000),
                                  wav_of({1, 2}, 0), wav_of({}, 1), std::string("RIFF")}) {
    scratch.write("s.wav", file);
    const Outcome outcome = scratch.run("inspect s.wav");
    CHECK(outcome.status == 2);
    CHECK(outcome.err == Containing{"s.wav: "});
  }
}

TEST_CASE("inspect gives a tensor's statistics", "[program][results]") {
  const Scratch scratch;
  const Tensor tensor = tensor_of(DType::float32, {2, 3}, {0, 0, 4, 4, NAN, -HUGE_VAL});
  for (const char* name : {"t.npy", "t.bin", "t.safetensors:first", "t.safetensors:second"})
    scratch.write(name, tensor);
  CHECK(scratch.run("inspect t.npy").out ==
        Containing{"t.npy: float32[2,3], 6 elements\n  min 0, max 4, mean 2, std 2\n"
                   "  2 zeros (33.3%), 1 NaN, 1 infinite"});
  const auto described = [&](const std::string& arguments) {
    return nlohmann::json::parse(scratch.run("inspect --json " + arguments).out);
  };
  CHECK(described("t.bin --dtype float32")["shape"].dump() == "[6]");
  CHECK(described("t.safetensors")["tensors"][1]["key"] == "second");
  CHECK(described("t.safetensors:first")["std"] == 2);
  CHECK(scratch.run("inspect t.bin").err == Containing{"--dtype"});
}

TEST_CASE("inspect lists a model without a device", "[program][results]") {
  const Scratch scratch;
  OnnxWriter model;
  model.input("x", {1, -1}).node("Mystery", "x", "a");
  scratch.write("none.onnx", OnnxWriter(model).output("a").bytes());
  scratch.write("m.onnx", model.node("Relu", "a", "y").output("y").bytes());
  const Outcome outcome =
      scratch.shell("CONVRUN_DEVICE=abacus convrun inspect m.onnx --json --input-shape 1x7");
  CHECK(outcome.status == 0);
  const auto report = nlohmann::json::parse(outcome.out);
  CHECK(report["outputs"].dump() == R"([{"dtype":"float32","name":"y","shape":[1,7]}])");
  CHECK(report["layers"][0]["name"] == "001_activation");
  CHECK(report["unsupported"].dump() ==
        R"([{"goldens":["000_mystery"],"index":0,"op":"Mystery","tensors":["a"]}])");
  CHECK(scratch.run("inspect m.onnx").out == Containing{"input x: float32[1,?]"});
  CHECK(scratch.run("inspect none.onnx").out == Containing{"unsupported: Mystery, operator 0"});
}

TEST_CASE("a config's mistakes come all at once", "[program][results]") {
  const Scratch scratch;
  scratch.write("net.json", R"({"layers": [
      {"op": "conv2d", "stride": 2, "padding": "same", "activation": "reul", "groups": -1,
       "input": {"shape": [1, 8, 8, 3], "dtype": "flaot32"}, "weights": "none.npy"},
      {"op": "activation", "activation": "relu"},
      {"op": "max_pool", "kernel": 2, "ceil_mode": "yes"}]})");
  const Outcome outcome = scratch.run("run net.json");
  INFO(outcome.err);
  CHECK(outcome.status == 2);
  for (const char* key :
       {"stride", "padding", "activation", "groups", "input.dtype", "weights", "ceil_mode"})
    CHECK(occurrences(outcome.err, formatted(": {} = ", key)) == 1);
  CHECK(occurrences(outcome.err, "error:") == 8);  // and that the later layers were not run
}

TEST_CASE("a pool without strides says that it steps by 1", "[program][results]") {
  const Scratch scratch;
  scratch.write("pool.json",
                R"({"op": "max_pool", "kernel": 2, "input": {"shape": [1, 4, 4, 3]}})");
  CHECK(scratch.run("run pool.json").err == Containing{"it steps by 1"});
  CHECK(scratch.run("run pool.json --set strides=1").err.empty());
  CHECK(scratch.run("run pool.json --set kernel=4").err.empty());
}

}  // namespace convrun::test
