// No green result without a right one.

#include <nlohmann/json.hpp>

#include "core/random.h"
#include "io/image_file.h"
#include "support/catch.h"
#include "support/onnx_writer.h"
#include "support/project.h"

namespace convrun::test {
namespace {

std::string float64_npy(const Numbers& values, const std::string& layout) {
  const std::string header = formatted("{{'descr': '<f8', {}}}\n", layout);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(as_text(std::as_bytes(std::span(values))));
}

std::string float64_npy(const Numbers& values) {
  return float64_npy(values, formatted("'fortran_order': False, 'shape': ({},)", values.size()));
}

const std::string kAllReports = " --junit r.xml --csv r.csv --html r.html --markdown r.md";

}  // namespace

TEST_CASE("a refused run leaves no report of an earlier one", "[program][verdicts]") {
  const auto [arguments, message] = GENERATE(
      table<std::string, std::string>({{"run relu.json --device abacus", "abacus"},
                                       {"run relu.json --filter zebra", "matches no layer"},
                                       {"run relu.json --kernel quick", "quick"},
                                       {"run relu.json --shard 5/4", "is not a shard"},
                                       {"run relu.json --rounding upward", "upward"},
                                       {"run relu.json --atol -1", "0 or more"},
                                       {"run relu.json --jnuit", "jnuit"},
                                       {"run relu.json --update-golden", "no layer has a golden"},
                                       {"bench relu.json --baseline none.json", "none.json"},
                                       {"compare x.npy .", "is no folder"}}));
  CAPTURE(arguments);
  const Project project;
  REQUIRE(project.run("run relu.json --check --diff-image d.png" + kAllReports).status == 0);
  REQUIRE(project.has("d.png"));
  CHECK(project.run(arguments + " --diff-image d.png" + kAllReports).status >= 2);
  CHECK(project.text("r.xml") == Containing{R"(failures="0" errors="1")"});
  for (const char* report : {"r.xml", "r.csv", "r.html", "r.md"})
    CHECK(project.text(report) == Containing{message});
  CHECK_FALSE(project.has("d.png"));
}

TEST_CASE("a refused run has a JSON report", "[program][verdicts]") {
  const auto report = nlohmann::json::parse(Project().run("run relu.json --json --filter z").out);
  CHECK(report.value("error", "") == Containing{"matches no layer"});
  CHECK(report["summary"]["verdict"] == "failed");
  CHECK(report["layers"].empty());
}

TEST_CASE("a refusal's report replaces no input", "[program][verdicts]") {
  const std::string arguments = GENERATE(
      "run --junit relu.json", "run relu.json --jnuit --csv relu.json",
      "run relu.json --rounding up --html x.npy", "run relu.json --filter z --markdown x.npy",
      "run chain.json --filter z --expect relu.json --csv relu.json", "compare x.npy . --csv x.npy",
      "run relu.json --input x.png --device abacus --diff-image x.png",
      "run relu.json --input x.png --rounding up --diff-image x.png");
  CAPTURE(arguments);
  const Project project;
  write_png(project / "x.png", Tensor(DType::uint8, {1, 1, 1}));
  CHECK(project.run(arguments).status >= 2);
  CHECK(project.text("relu.json") == kRelu);
  CHECK(project.numbers("x.npy") == Numbers{-1, 2, 3});
  CHECK(project.has("x.png"));
}

TEST_CASE("a run that is killed leaves no green report", "[program][verdicts]") {
  const Project project;
  REQUIRE(project.run("run relu.json --check --junit r.xml").status == 0);
  // Opening the pipe waits until the run has come to its output.
  project.write("large.npy", Tensor(DType::float32, {1 << 19}));
  (void)project.shell(
      "mkfifo pipe; convrun run relu.json --device reference --input large.npy -o pipe "
      "--junit r.xml & exec 3<pipe; kill -KILL $!; wait");
  CHECK(project.text("r.xml") == Containing{"the run did not finish"});
}

TEST_CASE("nor does one that is killed while it reads", "[program][verdicts]") {
  const Project project;
  REQUIRE(project.run("run relu.json --check" + kAllReports).status == 0);
  (void)project.shell(formatted(
      "mkfifo pipe; convrun run pipe {} & exec 3>pipe; kill -KILL $!; wait", kAllReports));
  for (const char* report : {"r.xml", "r.csv", "r.html", "r.md"})
    CHECK(project.text(report) == Containing{"the run did not finish"});
}

TEST_CASE("a refusal reaches the empty file of a job's summary", "[program][verdicts]") {
  const Project project;
  project.write("summary", "");
  CHECK(project.run("run relu.json --jnuit --markdown summary").status == 2);
  CHECK(project.text("summary") == Containing{"jnuit"});
}

TEST_CASE("a report that cannot be written shows in the others", "[program][verdicts]") {
  const Project project;
  CHECK(project.run("run relu.json --check --csv none/r.csv --junit r.xml").status == 2);
  CHECK(project.text("r.xml") == Containing{"none/r.csv: cannot be written"});
}

TEST_CASE("heat maps of an earlier run go, and other pictures stay", "[program][verdicts]") {
  const Project project;
  for (const char* name : {"a", "b", "c"})
    project.write(Path("g") / name += ".npy", floats({9, 9, 9}));
  const std::string command = "run chain.json --expect-dir g --diff-image out/d.png";
  project.write("out/d_mine.png", "mine");
  REQUIRE(project.run(command).status == 1);
  REQUIRE(project.run("run relu.json --check --diff-image out/d_2.png").status == 0);
  CHECK(project.listing("out") == "d.png d_2.png d_b.png d_c.png d_mine.png");
  CHECK(project.run(command + " --atol 9").status == 0);
  CHECK(project.listing("out") == "d_2.png d_mine.png");
}

TEST_CASE("a layer that was not compared does not look like a match", "[program][verdicts]") {
  const Project project;
  project.write("golden.npy", floats({0, 2, 3}));
  const Outcome some = project.run("run chain.json --expect golden.npy --strict" + kAllReports);
  CHECK(some.status == 0);
  CHECK(occurrences(some.out, "ok, not compared\n") == 2);
  CHECK(some.out == Containing{"3 layers: 3 ok; 2 not compared"});
  CHECK(some.out.ends_with("passed: 1 of 3 layers compared, and none differs\n"));
  CHECK(project.text("r.xml") == Containing{R"(tests="3" failures="0" errors="0" skipped="2")"});
  CHECK(occurrences(project.text("r.csv"), ",not_compared,") == 2);

  const Outcome dry = project.run("run chain.json --expect golden.npy --dry-run --junit r.xml");
  CHECK(dry.status == 0);
  CHECK(dry.out == Containing{"3 layers: 3 ok; 3 in a dry run"});
  CHECK(occurrences(project.text("r.xml"), R"(<skipped message="in a dry run"/>)") == 3);

  for (const std::string flags : {"", " --dry-run --check", " --expect-dir new --update-golden"}) {
    CAPTURE(flags);
    CHECK(project.run("run chain.json" + flags).out == Containing{"\nunchecked: "});
    CHECK(project.run("run chain.json --strict --junit r.xml" + flags).status == 2);
    CHECK(project.text("r.xml") == Containing{"--strict: no output was compared"});
  }
}

TEST_CASE("layers after a skipped operator prove nothing of the model", "[program][verdicts]") {
  const Scratch scratch;
  OnnxWriter model;
  model.input("x", {4}).node("Relu", "x", "a").node("Mystery", "a", "b").node("Abs", "b", "c");
  scratch.write("m.onnx", model.node("Sqrt", "c", "y").output("y").bytes());
  const std::string command = "run m.onnx --skip-unsupported --check ";
  const Outcome outcome = scratch.run(command + "--junit r.xml");
  CHECK(outcome.status == 0);
  CHECK(outcome.out == Containing{"3 layers: 3 ok; 2 after a skip"});
  CHECK(occurrences(scratch.text("r.xml"), R"(<skipped message="after a skip"/>)") == 2);
  for (const std::string flags : {"--strict", "--strict --fuse", "--strict --filter '003*'"})
    CHECK(scratch.run(command + flags).status == 2);
  CHECK(scratch.run(command + "--strict --filter '000*'").status == 0);
}

TEST_CASE("under --strict no kernel gives way to another", "[program][verdicts]") {
  const Scratch scratch;
  scratch.write("conv.json", R"({"op": "conv2d", "input": {"shape": [1, 8, 8, 16]},
                                 "weights": {"shape": [16, 1, 1, 16]}})");
  // PoCL fails each build at once for an option that it lacks.
  const std::string command =
      "CONVRUN_CACHE_DIR=cache POCL_EXTRA_BUILD_FLAGS=-absent convrun run conv.json --device cpu "
      "--check";
  CHECK(scratch.shell(command).err == Containing{"gives way"});
  const Outcome strict = scratch.shell(command + " --strict");
  CHECK(strict.status == 3);
  CHECK(occurrences(strict.err, "gives way") == 0);
}

TEST_CASE("every file of a layer in --expect-dir counts", "[program][verdicts]") {
  const Project project;
  const std::string wrong = GENERATE("relu.npy", "relu.bin", "relu.raw");
  for (const std::string name : {"relu.npy", "relu.bin", "relu.raw"})
    project.write("g/" + name, floats({0, 2, name == wrong ? 4.0 : 3.0}));
  CHECK(project.run("run relu.json --expect-dir g").status == 1);
  CHECK(project.run("run relu.json --expect-dir g --update-golden").status == 0);
  project.write("g/old/relu.npy", floats({1}));
  const Outcome updated = project.run("run relu.json --expect-dir g");
  CHECK(updated.status == 0);
  CHECK(updated.err == Containing{"1 file in --expect-dir, such as g/old/relu.npy"});
}

TEST_CASE("a layer that needs no golden is held to one that is there", "[program][verdicts]") {
  const Scratch scratch;
  const std::string command = R"(run "$REPOSITORY/test/models/data/int8.tflite" )";
  REQUIRE(scratch.run(command + "--output-dir g").status == 0);
  scratch.write("g/008_fully_connected.npy", Tensor(DType::int8, {5, 5}));
  CHECK(scratch.run(command + "--expect-dir g").status == 1);
  std::filesystem::remove(scratch / "g/008_fully_connected.npy");
  CHECK(scratch.run(command + "--expect-dir g").status == 0);
}

TEST_CASE("compare takes subfolders, pictures and archives, and names the rest",
          "[program][verdicts]") {
  const Scratch scratch;
  const auto fill = [&](const Path& folder, const std::string& odd) {
    for (const std::string name : {"a.npy", "deep/er/b.npy", "c.npz", "d.png"}) {
      const Tensor tensor = random_tensor(DType::uint8, {4, 4, 3}, name == odd ? 2 : 1);
      name == "d.png" ? write_png(scratch / folder / name, tensor)
                      : scratch.write(folder / name, tensor);
    }
  };
  fill("golden", "");
  for (const std::string odd : {"deep/er/b.npy", "c.npz", "d.png", ""}) {
    CAPTURE(odd);
    fill("actual", odd);
    CHECK(scratch.run("compare actual golden --strict").status == (odd.empty() ? 0 : 1));
  }
  scratch.write("actual/errors.png", "a heat map");
  scratch.write("golden/README.md", "notes");
  scratch.write("golden/more/e.npy", floats({1}));
  const Outcome outcome = scratch.run("compare actual golden");
  CHECK(outcome.status == 0);
  for (const char* file : {"actual/errors.png", "golden/README.md", "golden/more/e.npy"})
    CHECK(outcome.err == Containing{file});
  CHECK(scratch.run("compare actual golden --strict").status == 2);
}

TEST_CASE("integers meet a float64 golden as it is", "[program][verdicts]") {
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::int32, {2}, {16777216, 2000000001}));
  scratch.write("same.json", R"({"op": "reshape", "shape": [2], "input": "x.npy"})");
  const auto statuses = [&](const Numbers& golden, const std::string& flags) {
    scratch.write("g.npy", float64_npy(golden));
    return formatted(
        "{}{}{}", scratch.run("run same.json --expect g.npy" + flags).status,
        scratch.run("compare x.npy g.npy" + flags).status,
        scratch.run("compare g.npy x.npy" + (flags.empty() ? " --atol 0" : flags)).status);
  };
  CHECK(statuses({16777216, 2000000001}, "") == "000");
  CHECK(statuses({16777217, 2000000001}, "") == "111");
  CHECK(statuses({16777216.25, 2000000001}, "") == "111");
  CHECK(statuses({16777216.25, 2000000001.5}, " --atol 0.5") == "000");

  scratch.write("a.npy", float64_npy({16777216, 0.1}));
  scratch.write("b.npy", float64_npy({16777217, 0.1}));
  scratch.write("rounded.npy", floats({16777216, 0.1}));
  CHECK(scratch.run("compare a.npy b.npy --atol 0").status == 1);
  CHECK(scratch.run("compare rounded.npy b.npy --atol 0").status == 0);

  scratch.write("c.npy", tensor_of(DType::int32, {2, 2}, {1, 16777217, 3, 4}));
  scratch.write("f.npy",
                float64_npy({1, 3, 16777217, 4}, "'fortran_order': True, 'shape': (2, 2)"));
  CHECK(scratch.run("compare c.npy f.npy").status == 0);
}

TEST_CASE("a mask in a golden hides no error", "[program][verdicts]") {
  const Scratch scratch;
  const int masked = GENERATE(1, 60);
  const double mask = GENERATE(-1e4, -1e10, -3e38);
  Tensor tensor = random_tensor(DType::float32, {64}, 1);
  for (int i = 0; i < masked; ++i) tensor.set(i, mask);
  scratch.write("golden.npy", tensor);
  tensor.set(63, tensor.at(63) + 2e-6);
  scratch.write("honest.npy", tensor);
  tensor.set(63, tensor.at(63) + 0.01);
  scratch.write("wrong.npy", tensor);
  CHECK(scratch.run("compare honest.npy golden.npy").status == 0);
  CHECK(scratch.run("compare wrong.npy golden.npy").status == 1);
}

TEST_CASE("comparisons that cannot fail say so", "[program][verdicts]") {
  const Project project;
  project.write("nan.npy", floats({NAN, NAN}));
  CHECK(project.run("run relu.json --input nan.npy --expect nan.npy").err ==
        Containing{"every element is NaN"});
  (void)project.run("compare nan.npy nan.npy" + kAllReports);
  for (const char* report : {"r.html", "r.md"})
    CHECK(project.text(report) == Containing{"nan: warning: every element is NaN"});
  CHECK(project.run("compare x.npy ./x.npy").err == Containing{"both sides are the same file"});
  CHECK(project.run("run relu.json --check").err == Containing{"the reference with itself"});
}

}  // namespace convrun::test
