// A wrong kernel, on each way from a kernel to a verdict. Those of `tune` and `selftest` are in
// test/harness.

#include <nlohmann/json.hpp>

#include "support/workshop.h"

namespace convrun::test {
namespace {

const std::string kWrongLast = "out[0] = 0; out[1] = 2; out[2] = 5;";

}  // namespace

TEST_CASE("a wrong kernel fails every kind of comparison, in every report", "[program][verdicts]") {
  const Workshop workshop;
  workshop.plant(kWrongLast);
  for (const char* golden : {"g/relu.npy", "raw/relu.bin", "g.npz", "g.safetensors", "g.csv"})
    workshop.write(golden, floats({0, 2, 3}));
  for (const std::string arguments :
       {"run --check", "run --check --fuse --quiet", "run --expect g.npz", "run --expect g.csv",
        "run --set expect=g.safetensors", "run --expect-dir raw", "run --expect-dir g --isolate",
        "run --check --strict --fail-fast", "run --check --expect-dir g --update-golden",
        "bench --check --time 0 --top 1"}) {
    CAPTURE(arguments);
    const Outcome outcome = workshop.shell(
        formatted("rm -f r.*; convrun {} relu.json --kernels-from k --json --junit r.xml --csv "
                  "r.csv --html r.html --markdown r.md --diff-image r.png",
                  arguments));
    CHECK(outcome.status == 1);
    CHECK(nlohmann::json::parse(outcome.out)["summary"]["verdict"] == "failed");
    CHECK(workshop.text("r.xml") == Containing{R"(failures="1" errors="0" skipped="0")"});
    CHECK(workshop.text("r.csv") == Containing{",mismatch,"});
    for (const char* report : {"r.xml", "r.html", "r.md"})
      CHECK(workshop.text(report) == Containing{": 5, expected 3"});
    CHECK(workshop.has("r.png"));
  }
  CHECK(workshop.numbers("g/relu.npy") == Numbers{0, 2, 3});
}

TEST_CASE("a wrong kernel's output and report fail in compare", "[program][verdicts]") {
  const Workshop workshop;
  const std::string bench = "convrun bench relu.json --kernels-from k --check --time 0 --json ";
  REQUIRE(workshop.shell(bench + "--output-dir right > right.json").status == 0);
  workshop.plant(kWrongLast);
  REQUIRE(workshop.shell(bench + "--output-dir wrong > wrong.json").status == 1);
  CHECK(workshop.run("compare wrong right").status == 1);
  CHECK(workshop.run("compare right.json wrong.json").out == Containing{"B is wrong"});
  REQUIRE(workshop.shell("convrun run relu.json --kernels-from k --json > blind.json").status == 0);
  CHECK(workshop.run("compare right.json blind.json").out == Containing{"was not checked"});
}

TEST_CASE("a wrong step fails its network", "[program][verdicts]") {
  const std::string fused = "chain.json --fuse --filter c";
  const Workshop workshop(fused);
  const auto network = [&](const std::string& flags) {
    const auto report = nlohmann::json::parse(
        workshop.shell(formatted("convrun {} {} --kernels-from k --json", flags, fused)).out);
    return formatted("{} {}", report["networks"][0].value("status", ""),
                     report["networks"][0].value("evidence", ""));
  };
  CHECK(network("run --check") == "ok compared");
  CHECK(network("run") == "ok not_compared");
  workshop.plant(kWrongLast, "k/c.cl");
  CHECK(network("run --check") == "mismatch compared");
  CHECK(network("bench --time 0 --check") == "mismatch compared");
}

TEST_CASE("a network that was timed fused, and checked unfused, is not compared",
          "[program][verdicts]") {
  CHECK(Project().run("bench chain.json --check --time 0").out ==
        Containing{" a pass  ok, not compared\n"});
}

TEST_CASE("an element that a kernel never writes shows, whatever the memory held",
          "[program][verdicts]") {
  const Workshop workshop;
  workshop.plant("out[1] = 2; out[2] = 3;");
  const Outcome outcome = workshop.check();
  CHECK(outcome.status == 1);
  CHECK(outcome.out == Containing{"nan, expected 0"});
}

TEST_CASE("a kernel that is right only from its second run on fails", "[program][verdicts]") {
  const Workshop workshop;
  workshop.plant("out[2] = out[1] + 1; out[1] = 2; out[0] = 0;");
  const Outcome outcome =
      workshop.shell("convrun bench relu.json --kernels-from k --check --time 1");
  CHECK(outcome.status == 2);
  CHECK(outcome.err == Containing{"first run and its last differ in 1 element"});
}

TEST_CASE("a kernel cannot pass by changing what the reference reads", "[program][verdicts]") {
  const Workshop workshop;
  workshop.plant("in[2] = 5;" + kWrongLast);
  const Outcome outcome = workshop.check();
  CHECK(outcome.status == 2);
  CHECK(outcome.err == Containing{"changed its input"});
}

}  // namespace convrun::test
