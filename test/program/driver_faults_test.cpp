// Drivers that fail, lack something, or end the process by themselves.

#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {
namespace {

// With a cache that is empty, so that PoCL has to compile.
const std::string kOnColdPocl =
    "unset OCL_ICD_FILENAMES CONVRUN_DEVICE; export OCL_ICD_VENDORS=pocl.icd "
    "POCL_CACHE_DIR=$PWD/pocl CONVRUN_CACHE_DIR=cache POCL_MAX_PTHREAD_COUNT=2; ";

// test/faulty_driver has the faults.
Outcome run_with_fault(const Scratch& scratch, std::string_view fault, std::string_view arguments) {
  return scratch.shell(formatted(
      R"sh(unset OCL_ICD_FILENAMES CONVRUN_DEVICE; OCL_ICD_VENDORS=pocl.icd DRIVER_FAULT={} \
           LD_PRELOAD=$(dirname "$(command -v convrun)")/libfaulty_driver.so convrun run {})sh",
      fault, arguments));
}

}  // namespace

TEST_CASE("a driver's fault is status 3, with its cause", "[program][plain_build][drivers]") {
  const Project project;
  // Its four passes are launched back to back.
  project.write("passes.json", R"({"op": "transpose_conv2d", "strides": 2,
      "input": {"shape": [1,2,2,4]}, "weights": {"shape": [4,3,3,4]}})");
  for (const auto& [fault, cause] :
       {std::pair{"exits", "the OpenCL driver ended the run. Check that"},
        {"aborts", "the OpenCL driver aborted the run. Check that"},
        {"throws", "the OpenCL driver aborted the run"},
        {"crashes", "the run crashed"},
        {"terminates", "failed to run a kernel: OpenCL error -5"},
        {"untimed", "failed to time a kernel"},
        {"embedded", "lacks what every kernel needs: 64-bit integers"},
        {"truncates", "lacks what every kernel needs: rounding to the nearest float"}}) {
    const Outcome outcome = run_with_fault(project, fault, "passes.json --kernel portable_direct");
    CAPTURE(fault);
    CHECK(outcome.status == 3);
    CHECK(outcome.err == Containing{cause});
  }
}

TEST_CASE("a driver that cuts loops short gives no wrong output",
          "[program][plain_build][drivers]") {
  const Project project;
  const auto run = [&](int size) {
    project.write("abs.json", formatted(R"({{"op": "activation", "activation": "abs",
        "input": {{"shape": [{}]}}}})",
                                        size));
    return run_with_fault(project, "cuts_loops", "abs.json");
  };
  CHECK(run(4).status == 0);
  const Outcome cut = run(100000);
  CHECK(cut.status == 3);
  CHECK(cut.err == Containing{"portable_elementwise is refused for this layer"});
}

TEST_CASE("a slow GPU gets a long launch in slices", "[program][plain_build][drivers]") {
  const Project project;
  project.write("long.json", R"({"layers": [
      {"op": "conv2d", "input": {"shape": [1,200,200,4]}, "weights": {"shape": [16,1,1,4]}},
      {"op": "activation", "activation": "abs"},
      {"op": "transpose", "order": [0,3,1,2]},
      {"op": "softmax", "input": {"shape": [9000,2,9]}, "axis": 1}]})");
  const Outcome outcome = run_with_fault(project, "slow_gpu", "long.json --check");
  INFO(outcome.out << outcome.err);
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.err, "launch of 256\n") > 2);
  for (const std::string& line : split(outcome.err, '\n')) {
    if (line.starts_with("launch of ")) CHECK(std::stoi(line.substr(line.rfind(' '))) <= 256);
  }
}

TEST_CASE("a cache that cannot be written is no mismatch", "[program][plain_build][drivers]") {
  const Project project;
  const Outcome outcome = project.shell(kOnColdPocl + "ulimit -f 1000; convrun run relu.json");
  INFO(outcome.err);
  CHECK(outcome.status == 3);
  CHECK(outcome.err == Containing{"the disk with its cache"});
}

TEST_CASE("too little memory for the driver ends the run", "[program][plain_build][drivers]") {
  // From where the driver cannot be loaded, through its threads and its compiler, to enough.
  int status = 3;
  for (int megabytes = 150; status == 3 && megabytes < 2000; megabytes += 50) {
    const Project project;
    const Outcome outcome = project.shell(
        kOnColdPocl + formatted("ulimit -v {}000; timeout 100 convrun run relu.json", megabytes));
    status = outcome.status;
    INFO(megabytes << " MB: " << outcome.err);
    CHECK((status == 0 || outcome.err.find("ulimit -v") != std::string::npos));
  }
  CHECK(status == 0);
}

TEST_CASE("a driver that fails to load is named", "[program][drivers]") {
  const Project project;
  project.write("vendors/lost.icd", "libLostOpenCL.so\n");
  const std::string named = "the driver libLostOpenCL.so is installed, but fails to load (";
  const std::string convrun = "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD/vendors convrun ";
  const Outcome alone = project.shell(convrun + "run relu.json --device ''");
  CHECK(alone.status == 3);
  CHECK(alone.err == Containing{named});

  const Outcome beside =
      project.shell("cp /etc/OpenCL/vendors/pocl.icd vendors; " + convrun + "devices");
  CHECK(beside.status == 0);
  CHECK(beside.err == Containing{named});
  CHECK(project.shell(convrun + "run relu.json --device gpu").err == Containing{named});
}

}  // namespace convrun::test
