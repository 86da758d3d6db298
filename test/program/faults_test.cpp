// Bad input, failed writes and failed devices: the status, the message, and what is left.

#include <fcntl.h>
#include <unistd.h>

#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {
namespace {

// PoCL alone, whose variables can make it fail.
const std::string kOnPocl =
    "unset OCL_ICD_FILENAMES CONVRUN_DEVICE; export OCL_ICD_VENDORS=pocl.icd; ";

}  // namespace

TEST_CASE("bad input gets one message, and leaves an existing output as it was", "[program]") {
  const Project project;
  project.write("y.npy", "precious");
  project.write("cut.npy", project.text("x.npy").substr(0, 130));
  const std::string arguments = GENERATE(
      "none.json", "x.npy", "relu.json chain.json", "relu.json --set strides=2",
      "relu.json --input cut.npy", "relu.json --expect cut.npy", "relu.json --expect none.npy",
      "relu.json --rounding up", "relu.json --kernel fast", "relu.json --filter z",
      "chain.json --filter a", "relu.json --sweep 'activation=[abs,elu]'");
  CAPTURE(arguments);
  const Outcome outcome = project.run("run -o y.npy " + arguments);
  CHECK(outcome.status == 2);
  CHECK(outcome.err.starts_with("convrun: error: "));
  CHECK(occurrences(outcome.err, "\n") == 1);
  CHECK(project.text("y.npy") == "precious");
}

TEST_CASE("nothing that a run reads is written over", "[program]") {
  const Project project;
  project.write("golden.npy", floats({0, 2, 3}));
  std::filesystem::create_symlink("x.npy", project / "link.npy");
  const std::string layer = R"({"op": "activation", "activation": "abs", "input": {"shape": [3]})";
  project.write("x.json", layer + "}");
  project.write("writer.json", layer + R"(, "output": "relu.json"})");
  project.write("checked.json", layer + R"(, "expect": "golden.npy"})");
  const std::string arguments =
      GENERATE("relu.json -o ./x.npy", "chain.json -o x.npy", "relu.json -o relu.json",
               "relu.json --csv relu.json", "relu.json --expect golden.npy -o golden.npy",
               "relu.json --expect golden.npy --junit golden.npy",
               "relu.json --expect x.npy --update-golden", "relu.json --csv x.npy",
               "relu.json --junit link.npy", "relu.json -o link.npy", "- -o relu.json < relu.json",
               "relu.json --set op=none --csv x.npy", "none.onnx --input a=x.npy --csv x.npy",
               "none.json --junit x.npy", "x.json relu.json --output-dir .",
               "x.json relu.json --output-dir . --filter x", "writer.json relu.json",
               "writer.json --set output=golden.npy checked.json");
  CAPTURE(arguments);
  CHECK(project.run("run " + arguments).status == 2);
  CHECK(project.numbers("x.npy") == Numbers{-1, 2, 3});
  CHECK(project.numbers("golden.npy") == Numbers{0, 2, 3});
  CHECK(project.text("relu.json") == kRelu);
}

TEST_CASE("reports replace neither each other, nor an output, nor a compared file", "[program]") {
  const Project project;
  CHECK(project.run("run relu.json --csv r --junit r").err ==
        Containing{"r: --csv and --junit would both write it"});
  CHECK(project.run("run relu.json --csv y.npy -o y.npy").status == 2);
  CHECK(project.run("compare x.npy x.npy --csv x.npy").status == 2);
  CHECK(project.run("bench relu.json --baseline chain.json --csv chain.json").err ==
        Containing{"--csv would write over a file that this run reads"});
  CHECK(project.numbers("x.npy") == Numbers{-1, 2, 3});
}

TEST_CASE("a later layer may read an output, which then never changes an existing file",
          "[program]") {
  const Project project;
  project.write("steps/1.json", R"({"op": "activation", "activation": "square",
                                    "input": "../x.npy", "output": "between.npy"})");
  project.write("steps/2.json", R"({"op": "activation", "activation": "square",
                                    "input": "between.npy", "output": "../y.npy"})");
  CHECK(project.run("run steps").status == 0);
  CHECK(project.run("run steps").status == 0);
  CHECK(project.numbers("y.npy") == Numbers{1, 16, 81});
  CHECK(project.run("run steps/2.json steps/1.json").status == 2);
  project.write("x.npy", floats({5}));
  CHECK(project.run("run steps").err == Containing{"between.npy: a later layer reads this file"});
  CHECK(project.numbers("steps/between.npy") == Numbers{1, 4, 9});
}

TEST_CASE("a write that fails leaves the old file, and a pipe stays a pipe", "[program]") {
  const Project project;
  project.write("large.npy", Tensor(DType::float32, {10'000}));
  project.write("y.npy", "precious");
  const Outcome full = project.shell(
      "ulimit -f 8; convrun run relu.json --device reference --input large.npy -o y.npy");
  CHECK(full.status == 2);
  CHECK(full.err == Containing{"y.npy: cannot be written"});
  CHECK(project.text("y.npy") == "precious");
  CHECK(project.listing(".") == "chain.json large.npy relu.json x.npy y.npy");

  CHECK(project
            .shell("mkfifo pipe; timeout 20 cat pipe > piped.npy & "
                   "convrun run relu.json --device reference -o pipe; wait; test -p pipe")
            .status == 0);
  CHECK(project.numbers("piped.npy") == Numbers{0, 2, 3});
  CHECK(project.run("run relu.json -o /dev/stdout > redirected.npy").status == 0);
  CHECK(project.numbers("redirected.npy") == Numbers{0, 2, 3});
  CHECK(project.shell("ln -s loop loop; convrun run relu.json --device reference -o loop").status ==
        2);
  CHECK(project.run("run relu.json -o /dev/null --csv /dev/null").status == 0);
  CHECK(std::filesystem::is_character_file("/dev/null"));
  CHECK(project.run("run relu.json -o /dev/full").err == Containing{"no space left on device"});
}

TEST_CASE("bad usage is status 2, and an absent device 3", "[program]") {
  const Project project;
  for (const std::string arguments :
       {"", "jump", "run", "run relu.json --atol -1", "run relu.json -o y.jpg",
        "run relu.json -o -", "run relu.json --csv -", "compare x.npy x.npy --diff-image d.jpg"}) {
    CHECK(project.run(arguments).status == 2);
  }
  CHECK(project.shell("mkdir empty && convrun run empty --device reference").status == 2);
  CHECK(project.run("run relu.json --device abacus").status == 3);
  CHECK(project.shell("CONVRUN_DEVICE=99 convrun run relu.json --device reference").status == 0);
  CHECK(project.shell("CONVRUN_DEVICE=99 convrun run relu.json").status == 3);

  const std::string without_opencl = "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD/empty convrun ";
  const Outcome none = project.shell(without_opencl + "devices");
  CHECK(none.status == 3);
  CHECK(none.err == Containing{"--device reference"});
  CHECK(project.shell(without_opencl + "run relu.json --device reference").status == 0);
  CHECK(occurrences(project.run("devices").out, "(default)") == 1);
}

TEST_CASE("a driver without a device, and a failed build, are status 3", "[program]") {
  const Project project;
  const Outcome none = project.shell(kOnPocl + "POCL_DEVICES=none convrun run relu.json");
  CHECK(none.status == 3);
  CHECK(none.err == Containing{"(Portable Computing Language) list none. Check that"});
  const Outcome broken = project.shell(
      kOnPocl +
      "CONVRUN_CACHE_DIR=cache POCL_EXTRA_BUILD_FLAGS=-Dkernel=oops convrun run relu.json");
  CHECK(broken.status == 3);
  CHECK(broken.err == Containing{"Try another --kernel or --device, and report its log"});
  CHECK(broken.err == Containing{"oops"});
}

TEST_CASE("a layer that the device cannot hold is refused with both sizes", "[program]") {
  const std::string flags = GENERATE("--device reference", "", "--dry-run");
  const Scratch scratch;
  // Each input and the output take 256 GiB.
  scratch.write("large.json", R"({"op": "add",
      "inputs": [{"shape": [65536, 1048576]}, {"shape": [65536, 1048576]}]})");
  if (flags.ends_with("reference") && host_memory_bytes() >= int64_t{768} << 30) return;
  const Outcome outcome = scratch.shell("convrun run large.json " + flags);
  INFO(outcome.err);
  CHECK(outcome.status == 3);
  CHECK(outcome.err == Containing{".0 GiB), and "});
  CHECK(outcome.err == Containing{" has room for "});
}

TEST_CASE("memory that the system refuses is status 3", "[program][plain_build]") {
  const Project project;
  // Its output takes 1.6 GB, and its input next to nothing.
  project.write("large.json",
                R"({"op": "add", "inputs": [{"shape": [20000, 1]}, {"shape": [20000]}]})");
  const std::string device = GENERATE("reference", "cpu");
  const Outcome outcome = project.shell(
      kOnPocl + "ulimit -v 1500000; POCL_MAX_PTHREAD_COUNT=2 convrun run large.json --device " +
      device);
  CHECK(outcome.status == 3);
  CHECK(outcome.err == Containing{"1600000000 bytes"});
  CHECK(outcome.err == Containing{"out of host memory"});
}

TEST_CASE("a signal during a write leaves the old file, and nothing else", "[program]") {
  const Project project;
  project.write("y.bin", "precious");
  const std::string signal = GENERATE("INT", "TERM", "KILL");
  // The signal is sent once the program holds a file of this folder open, which can only be the
  // new output. A background job would ignore INT.
  const Outcome outcome = project.shell(formatted(R"sh(
      truncate -s 120000000 ../zeros.bin
      env --default-signal=INT convrun run - --device reference -o y.bin > /dev/null <<END &
      {{"op": "reshape", "shape": [-1], "input": {{"file": "../zeros.bin", "shape": [30000000]}}}}
END
      while kill -0 $! && ! ls -l /proc/$!/fd | grep -qF "$PWD/"; do :; done
      kill -{} $!; wait $!)sh",
                                                  signal));
  // The write may just have ended.
  const bool is_old = project.text("y.bin") == "precious";
  CHECK((is_old || std::filesystem::file_size(project / "y.bin") == 120'000'000));
  CHECK((outcome.status > 128 || !is_old));
  const int unnamed = ::open((project / "").c_str(), O_WRONLY | O_TMPFILE, 0600);
  if (unnamed < 0) return;
  ::close(unnamed);
  CHECK(project.listing(".") == "chain.json relu.json x.npy y.bin");
}

}  // namespace convrun::test
