// Dumping a kernel, editing it, and racing it.

#include <nlohmann/json.hpp>

#include "support/workshop.h"

namespace convrun::test {
namespace {

std::string report_with(
    const std::vector<std::tuple<std::string, double, double, std::string>>& rows) {
  nlohmann::json report{{"format_version", 1}, {"device", {{"name", "abacus"}}}};
  for (const auto& [name, median, least, status] : rows) {
    report["layers"].push_back(
        {{"name", name},
         {"status", status},
         {"runs", 50},
         {"output", {{"shape", {4}}, {"dtype", "int8"}}},
         {"time_us", {{"median", median}, {"min", least}, {"max", 9 * median}}}});
  }
  return report.dump();
}

}  // namespace

TEST_CASE("dumped kernels run as they are, and as they are edited", "[program][kernels]") {
  const Workshop workshop;
  CHECK(workshop.listing("k") == "relu.cl relu.launches.json");
  CHECK(occurrences(workshop.text("k/relu.cl"), "#include") == 0);
  const Outcome same = workshop.check();
  CHECK(same.status == 0);
  CHECK(same.out == Containing{"its kernel is k/relu.cl"});
  CHECK(workshop.shell("convrun run relu.json --dry-run --dump-kernels k").status == 0);

  workshop.plant("out[0] = 0; out[1] = 2; out[2] = 5;");
  CHECK(workshop.check().out == Containing{"at [2]: 5, expected 3"});
  const std::string edited = workshop.text("k/relu.cl");
  CHECK(workshop.shell("convrun run relu.json --dry-run --dump-kernels k").err ==
        Containing{"were edited"});
  CHECK(workshop.text("k/relu.cl") == edited);
}

TEST_CASE("the compiler's errors point into the user's file", "[program][kernels]") {
  const Workshop workshop;
  workshop.write("k/relu.cl", "// mine\n\nnonsense here;\n");
  const Outcome outcome = workshop.check();
  CHECK(outcome.status == 2);
  CHECK(outcome.err == Containing{"k/relu.cl:3:1"});
}

TEST_CASE("edited kernels are not passed over in silence", "[program][kernels]") {
  const Workshop workshop;
  CHECK(workshop.check("--dry-run --set activation=abs").err ==
        Containing{"Dump the kernels again"});
  CHECK(workshop.check("--dry-run --set name=other").err ==
        Containing{"has no kernel of these layers"});
  CHECK(workshop.check("--device reference").status == 2);
  workshop.write("k/mine.cl", "");
  CHECK(workshop.check("--dry-run").err == Containing{"no layer ran 1 file in --kernels-from"});
  std::string launches = workshop.text("k/relu.launches.json");
  workshop.write("k/relu.launches.json",
                 launches.insert(launches.find(R"("work_group_size": )") + 19, "99999"));
  CHECK(workshop.check().err == Containing{"the edited kernel failed"});
}

TEST_CASE("compare says who won each layer of two reports", "[program][kernels]") {
  const Project project;
  project.write("a.json", report_with({{"fast", 80, 79, "ok"},
                                       {"slow", 10, 10, "ok"},
                                       {"noisy", 20, 10, "ok"},
                                       {"cheat", 90, 89, "ok"},
                                       {"lone", 1, 1, "ok"}}));
  project.write("b.json", report_with({{"slow", 20, 19, "ok"},
                                       {"fast", 10, 10, "ok"},
                                       {"noisy", 10, 5, "ok"},
                                       {"cheat", 1, 1, "mismatch"}}));
  const Outcome outcome = project.run("compare a.json b.json --markdown r.md");
  CHECK(outcome.status == 0);
  for (const char* part : {"B wins by 8.00x", "A wins by 2.00x", "within the noise", "B is wrong",
                           "only in A, with these shapes: lone", "B is 2.00x as fast as A"}) {
    CHECK(outcome.out == Containing{part});
    CHECK(project.text("r.md") == Containing{part});
  }
  const auto report = nlohmann::json::parse(project.run("compare a.json b.json --json").out);
  CHECK(std::abs(report.value("geometric_mean", 0.0) - 2) < 1e-12);
  CHECK(report["layers"][0]["speedup"] == 8);
  CHECK(project.run("compare a.json relu.json").err == Containing{"relu.json: is no report"});
  CHECK(project.run("compare a.json b.json --markdown a.json").status == 2);
  project.write("b.json", report_with({{"other", 1, 1, "ok"}}));
  CHECK(project.run("compare a.json b.json").err == Containing{"no layer in common"});
}

}  // namespace convrun::test
