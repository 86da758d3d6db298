// Files, goldens and batches, as a user of the command line meets them.

#include "core/random.h"
#include "support/catch.h"
#include "support/project.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("paths are relative to the config, and flags to the working directory", "[program]") {
  const Scratch scratch;
  scratch.write("my 猫/relu.json", kRelu);
  scratch.write("my 猫/x.npy", floats({-1, 2}));
  scratch.write("x.npy", floats({7, -7}));
  CHECK(scratch.run("run 'my 猫/relu.json' -o own.npy").status == 0);
  CHECK(numbers_of(scratch.tensor("own.npy")) == Numbers{0, 2});
  for (const std::string flag : {"--input x.npy", "--set input=x.npy", "--input - < x.npy"}) {
    CHECK(scratch.run("run " + flag + " 'my 猫' -o other.npy").status == 0);
    CHECK(numbers_of(scratch.tensor("other.npy")) == Numbers{7, 0});
  }
  CHECK(scratch.run("run - -o piped.npy < 'my 猫/relu.json'").status == 0);
  CHECK(numbers_of(scratch.tensor("piped.npy")) == Numbers{7, 0});
}

TEST_CASE("layers pass tensors on, and each output can be written", "[program]") {
  const Project project;
  const std::string device = GENERATE("--device reference", "");
  CHECK(project.shell("convrun run chain.json --output-dir out/new -o last.npy " + device).status ==
        0);
  CHECK(project.listing("out/new") == "a.npy b.npy c.npy");
  CHECK(project.numbers("out/new/b.npy") == Numbers{0, 4, 9});
  CHECK(project.numbers("last.npy") == Numbers{0, 2, 3});
}

TEST_CASE("a golden passes, fails with its evidence, or is missing", "[program]") {
  const Project project;
  project.write("right.npy", floats({0, 2, 3}));
  project.write("wrong.npy", floats({0, 2, 4}));
  CHECK(project.run("run relu.json --expect right.npy").status == 0);
  CHECK(project.run("run relu.json --expect wrong.npy --atol 1").status == 0);
  CHECK(project.run("run relu.json --expect wrong.npy --rtol 0.2").status == 1);

  const Outcome wrong = project.run("run relu.json --expect wrong.npy -o y.npy --diff-image d.png");
  CHECK(wrong.status == 1);
  CHECK(wrong.out == Containing{"1 of 3 elements differ from wrong.npy (atol 4e-05, rtol 0.0001)"});
  CHECK(wrong.out == Containing{"largest error: 1 absolute, 0.25 relative"});
  CHECK(wrong.out == Containing{"at [2]: 3, expected 4"});
  CHECK(project.numbers("y.npy") == Numbers{0, 2, 3});
  CHECK(project.numbers("d.png") == Numbers{0, 0, 0, 0, 0, 0, 255, 255, 255});

  for (const std::string flags : {"--expect none.npy", "--expect-dir none --dry-run"}) {
    const Outcome missing = project.run("run relu.json " + flags);
    CHECK(missing.status == 2);
    CHECK(missing.err == Containing{"this golden is missing"});
  }
  CHECK(project.run("run relu.json --atol 1").err == Containing{"nothing was compared"});
}

TEST_CASE("a golden of another convention is recognised", "[program]") {
  const Scratch scratch;
  scratch.write("conv.json", R"({"op": "conv2d", "output": {"scale": 4},
      "input": {"shape": [1, 9, 9, 1], "dtype": "int8", "scale": 1},
      "weights": {"values": [[[[1]]]], "scale": 1}})");
  REQUIRE(scratch.run("run conv.json --rounding onnx -o golden.npy").status == 0);
  const Outcome outcome = scratch.run("run conv.json --expect golden.npy");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == Containing{"all are off by one: matches exactly with --rounding onnx"});
  CHECK(scratch.run("run conv.json --expect golden.npy --rounding onnx").status == 0);
}

TEST_CASE("a config's golden stays under --input, and a mismatch says so", "[program]") {
  const Project project;
  project.write("other.npy", floats({5}));
  project.write("checked.json", R"({"op": "activation", "activation": "identity",
                                    "input": "x.npy", "expect": "x.npy"})");
  const Outcome outcome = project.run("run checked.json --input other.npy");
  CHECK(outcome.status == 1);
  CHECK(outcome.out == Containing{"drop it with --set expect=null"});
  CHECK(project.run("run checked.json --input other.npy --set expect=null").status == 0);
}

TEST_CASE("the layers after a failed one share a message", "[program]") {
  const Outcome outcome = Project().run("run chain.json --input none.npy");
  CHECK(outcome.out == Containing{"3 layers: 3 error"});
  CHECK(occurrences(outcome.err, "error:") == 2);
}

TEST_CASE("--update-golden rewrites what changed, and lists it", "[program]") {
  const Project project;
  const std::string update = "run chain.json --expect-dir goldens --update-golden";
  CHECK(occurrences(project.run(update).out, ".npy: created") == 3);
  CHECK(occurrences(project.run(update).out, "updated") == 0);
  project.write("goldens/b.npy", floats({0, 4, 7}));
  CHECK(project.run("run chain.json --expect-dir goldens --diff-image d.png").status == 1);
  CHECK(project.has("d.png"));
  const Outcome outcome = project.run(update);
  CHECK(outcome.out == Containing{"updated goldens/b.npy: 1 of 3 elements changed, by at most 2"});
  CHECK(occurrences(outcome.out, "updated") == 1);
  CHECK(project.run("run chain.json --expect-dir goldens").status == 0);
  CHECK(project.run("run chain.json --update-golden").status == 2);

  CHECK(project.run(update + " --set expect=own.npy").status == 0);
  CHECK_FALSE(project.has("own.npy"));
  project.write("goldens/stale.npy", floats({1}));
  CHECK(project.run("run chain.json --expect-dir goldens --filter a").err ==
        Containing{"no layer is compared with 1 file in --expect-dir, such as goldens/stale.npy"});
}

TEST_CASE("raw dumps serve as inputs, outputs and goldens", "[program]") {
  const Project project;
  REQUIRE(project.run("run chain.json --output-dir raw --output-format raw").status == 0);
  REQUIRE(project.run("run chain.json --output-dir npy").status == 0);
  CHECK(project.text("raw/b.bin") == as_text(floats({0, 4, 9}).bytes()));
  CHECK(project.run("run chain.json --expect-dir raw").status == 0);
  CHECK(project.run("compare raw npy").status == 0);
  CHECK(project.run("compare raw/a.bin raw/b.bin --dtype float32").status == 1);
  CHECK(project.run("compare raw/a.bin raw/b.bin").err == Containing{"Give --dtype"});
  CHECK(project.run("run relu.json --input raw/b.bin --set input.shape=[3] --expect npy/b.npy")
            .status == 0);
  project.write("short.bin", "12345678");
  CHECK(project.run("run relu.json --expect short.bin").err == Containing{"holds 8 bytes"});
}

TEST_CASE("compare pairs the files of two folders, and misses none", "[program]") {
  const Scratch scratch;
  const Tensor tensor = random_tensor(DType::uint8, {1, 6, 7, 3}, 1);
  scratch.write("actual/a.bin", tensor.transposed({0, 3, 1, 2}));
  scratch.write("golden/a.npy", tensor);
  const Outcome swapped = scratch.run("compare actual golden --diff-image d.png");
  CHECK(swapped.status == 1);
  CHECK(swapped.out == Containing{"equal after swapping NCHW and NHWC"});
  CHECK(scratch.tensor("d.png").shape() == Shape{1, 6, 7, 3});
  CHECK(scratch.run("compare actual golden --atol 255").status == 0);
  scratch.write("golden/b.npy", tensor);
  const Outcome lonely = scratch.run("compare actual golden --atol 255");
  CHECK(lonely.status == 2);
  CHECK(lonely.err == Containing{"golden/b.npy: has no partner in actual"});
  CHECK(scratch.shell("mkdir empty && convrun compare empty empty").status == 2);
}

TEST_CASE("a batch carries on, and exits with its highest status", "[program]") {
  const Scratch scratch;
  scratch.write("x.npy", floats({-1}));
  scratch.write("1.json", R"({"op": "activation", "activation": "abs", "input": "x.npy",
                              "expect": "x.npy"})");
  scratch.write("2.json", "{");
  scratch.write("3.json", kRelu);
  const Outcome all = scratch.run("run .");
  CHECK(all.status == 2);
  CHECK(all.out == Containing{"3 layers: 1 ok, 1 mismatch, 1 error"});
  const Outcome stopped = scratch.run("run . --fail-fast");
  CHECK(stopped.status == 1);
  CHECK(stopped.out == Containing{"3 layers: 1 mismatch, 2 not run"});
  // A file that cannot be read may hold the layers that a filter wants.
  CHECK(scratch.run("run . --filter 3").status == 2);
  CHECK(scratch.run("run . --shard 3/3").status == 0);
}

TEST_CASE("only selected layers are written, and a dry run writes none", "[program]") {
  const Project project;
  CHECK(project.run("run chain.json --filter b --output-dir some").status == 0);
  CHECK(project.listing("some") == "b.npy");
  CHECK(project.numbers("some/b.npy") == Numbers{0, 4, 9});
  const Outcome dry =
      project.shell("convrun run chain.json --dry-run --output-dir dry --kernel portable");
  CHECK(dry.status == 0);
  CHECK(occurrences(dry.out, "portable_elementwise") == 3);
  CHECK(occurrences(dry.out, "the cheapest portable plan: an estimated") == 3);
  CHECK_FALSE(project.has("dry"));
}

TEST_CASE("a sweep writes each combination, and gives a note once", "[program]") {
  const Project project;
  const Outcome outcome = project.run(
      "run relu.json --sweep 'activation=[abs,square]' --set output=y.npy --output-dir out");
  CHECK(outcome.status == 0);
  CHECK(project.numbers("out/relu[activation=abs].npy") == Numbers{1, 2, 3});
  CHECK(project.numbers("out/relu[activation=square].npy") == Numbers{1, 4, 9});
  CHECK(occurrences(outcome.err, "does not write output.file") == 1);
}

}  // namespace convrun::test
