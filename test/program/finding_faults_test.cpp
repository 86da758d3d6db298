// Finding the wrong layer, and the layer that quantization hurts.

#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/project.h"

namespace convrun::test {
namespace {

// Each row's status, by its first letter.
std::string statuses_of(const Outcome& outcome) {
  std::string letters;
  const auto report = nlohmann::json::parse(outcome.out);
  for (const auto& layer : report.at("layers")) letters += layer.value("status", "?").front();
  return letters;
}

}  // namespace

TEST_CASE("under --isolate only the layer that is wrong fails", "[program][faults]") {
  const Project project;
  const auto chain = [](const std::string& second) {
    return formatted(
        R"({{"layers": [{{"name": "a", "op": "activation", "activation": "abs", "input": "x.npy"}},
        {{"name": "it's b", "op": "activation", "activation": "{}"}},
        {{"name": "c", "op": "activation", "activation": "sqrt"}}]}})",
        second);
  };
  project.write("right.json", chain("square"));
  project.write("my net.json", chain("exp"));
  REQUIRE(project.run("run right.json --output-dir g").status == 0);
  const std::string command = "run 'my net.json' --expect-dir g --json";
  CHECK(statuses_of(project.run(command)) == "omm");
  const Outcome isolated = project.run(command + " --isolate");
  CHECK(statuses_of(isolated) == "omo");
  CHECK(statuses_of(project.run(command + " --isolate --filter c")) == "o");
  CHECK(project.run("run right.json --isolate").status == 2);

  const std::string rerun = nlohmann::json::parse(isolated.out)["summary"]["rerun"];
  const Outcome alone = project.shell(rerun + " --json --device reference");
  CHECK(statuses_of(alone) == "m");
  CHECK(alone.out == Containing{"it's b"});
  CHECK(project.run("run 'my net.json' --expect-dir g").out ==
        Containing{"the first that differs is it's b; its operator is activation"});
}

TEST_CASE("--isolate reads goldens in the model's own layout", "[program][faults]") {
  const std::string model = R"("$REPOSITORY/test/models/data/float)";
  const Outcome outcome = Scratch().run(
      formatted(R"(run {0}.onnx" --input {0}.npy" --expect-dir {0}" --isolate --strict)", model));
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("a skipped operator's golden stands in for it", "[program][faults]") {
  const Project project;
  OnnxWriter model;
  model.input("x", {3}).node("Relu", "x", "a").node("Mystery", "a", "b").node("Abs", "b", "y");
  project.write("m.onnx", model.output("y").bytes());
  project.write("g/000_activation.npy", floats({0, 2, 3}));
  project.write("g/002_activation.npy", floats({7, 8}));
  const std::string command =
      "run m.onnx --input x.npy --expect-dir g --skip-unsupported --isolate --strict";
  const Outcome missing = project.run(command);
  CHECK(missing.status == 2);
  CHECK(missing.err == Containing{"there is no 001_mystery.npy"});
  project.write(GENERATE("g/001_mystery.npy", "g/001_other.npy", "g/b.npy"), floats({-7, 8}));
  const Outcome outcome = project.run(command);
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.err, "no layer is compared") == 0);
}

TEST_CASE("a ReLU that a quantizer has left to the quantization is no error", "[program][faults]") {
  const Project project;
  OnnxWriter quantized;
  quantized.input("x", {3}).constant("s", tensor_of(DType::float32, {}, {1}));
  quantized.node("Add", "x x", "y").node("QuantizeLinear", "y s", "q");
  project.write("q.onnx", quantized.output("q").bytes());
  OnnxWriter original;
  original.input("x", {3}).node("Add", "x x", "sum").node("Relu", "sum", "y");
  project.write("f.onnx", original.output("y").bytes());
  CHECK(project.run("run q.onnx --input x.npy --against f.onnx").out ==
        Containing{"lowest SQNR: 001_quantize exact\n"});
}

TEST_CASE("--against ranks a model's tensors by their error", "[program][faults]") {
  const Scratch scratch;
  // With a step of 1, the first layer gives 1, 4, 0 and 255 for 1.25, 4, 0 and 300.
  OnnxWriter quantized;
  quantized.input("x", {4}).constant("s", tensor_of(DType::float32, {}, {1}));
  quantized.node("Relu", "x", "a")
      .node("QuantizeLinear", "a s", "q")
      .node("DequantizeLinear", "q s", "d");
  scratch.write(
      "q.onnx",
      quantized.node("Sqrt", "d", "root").node("Softmax", "root", "extra").output("extra").bytes());
  scratch.write("f.onnx", OnnxWriter()
                              .input("x", {4})
                              .node("Relu", "x", "a")
                              .node("Sqrt", "a", "y")
                              .output("y")
                              .bytes());
  scratch.write("x.npy", floats({1.25, 4, -1, 300}));
  const Outcome outcome = scratch.run("run q.onnx --input x.npy --against f.onnx --json");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  const auto report = nlohmann::json::parse(outcome.out);
  std::map<std::string, nlohmann::json> found;
  for (const auto& layer : report["layers"]) {
    if (layer.contains("comparisons")) found[layer["tensor"]] = layer["comparisons"][0];
  }
  CHECK(found["a"]["paired_by"] == "name");
  CHECK(found["a"]["sqnr_db"] == "inf");
  const double expected = 10 * std::log10((1.25 * 1.25 + 16 + 90000) / (0.25 * 0.25 + 45 * 45));
  CHECK(std::abs(found["q"].value("sqnr_db", 0.0) - expected) < 1e-9);
  CHECK(found["q"]["saturated"] == 0.25);
  CHECK(found["root"]["paired_by"] == "structure");
  CHECK(found["root"]["tensor"] == "y");
  CHECK(report["unpaired"]["layers"].dump() == R"(["004_softmax"])");

  const std::string table = scratch.run("run q.onnx --input x.npy --against f.onnx").out;
  CHECK(table == Containing{"5 layers: 5 ok; 1 not compared; 4 only ranked"});
  const std::string ranking = table.substr(table.find("worst first"));
  CHECK(ranking.find("001_quantize") < ranking.find("003_activation"));
  CHECK(ranking == Containing{"\nlowest SQNR: 001_quantize 16.5 dB, "});
  CHECK(ranking == Containing{"could not pair 004_softmax"});
  CHECK(scratch.run("run q.onnx --against f.onnx --strict").status == 2);
  CHECK(scratch.run("run q.onnx --against f.onnx --csv f.onnx").status == 2);
  CHECK(scratch.run("run q.onnx --against none.onnx").err ==
        Containing{"none.onnx: cannot be read"});
}

}  // namespace convrun::test
