#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using nlohmann::json;

constexpr std::string_view kLayer = R"({"name": "small", "op": "conv2d", "pads": 1,
  "input": {"shape": [1, 12, 12, 8]}, "weights": {"shape": [16, 3, 3, 8]}})";

// With a cache of its own for what tune stores.
Outcome on_device(const Scratch& scratch, const std::string& arguments) {
  return scratch.shell("CONVRUN_CACHE_DIR=cache convrun " + arguments);
}

json first_layer(const Outcome& outcome) { return json::parse(outcome.out)["layers"][0]; }

}  // namespace

TEST_CASE("bench reports a spread of many runs, and the share of the roofline", "[program]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  for (const std::string flags : {"", " --cold", " --with-host"}) {
    const Outcome outcome = on_device(scratch, "bench layer.json --time 2 --check --json" + flags);
    REQUIRE(outcome.status == 0);
    const json layer = first_layer(outcome);
    CHECK(layer["runs"] >= 5);
    CHECK(layer["time_us"]["min"] > 0);
    CHECK(layer["time_us"]["min"] <= layer["time_us"]["median"]);
    CHECK(layer["time_us"]["median"] <= layer["time_us"]["max"]);
    CHECK(layer["roofline_share"] > 0);
  }
}

TEST_CASE("a baseline gates only the layers and the device that it has", "[program]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  const std::string bench = "convrun bench layer.json --device reference --time 1 --json ";
  const json report = json::parse(scratch.shell(bench).out);
  const auto against = [&](const std::string& pointer, const json& value,
                           const std::string& flags) {
    json changed = report;
    changed[json::json_pointer(pointer)] = value;
    scratch.write("old.json", changed.dump());
    return scratch.shell(bench + "--baseline old.json " + flags);
  };
  const std::string median = "/layers/0/time_us/median";
  const std::string gate = "--max-slowdown 10";

  CHECK(against(median, 1e12, gate).status == 0);
  const Outcome slower = against(median, 1e-6, gate);
  CHECK(slower.status == 1);
  CHECK(first_layer(slower)["status"] == "slower");
  CHECK(first_layer(slower)["baseline_us"] == 1e-6);
  CHECK(against(median, 1e-6, "").status == 0);

  const Outcome elsewhere = against("/device/name", "Another GPU", gate);
  CHECK(elsewhere.status == 2);
  CHECK(elsewhere.err == Containing{"Another GPU"});
  CHECK(against("/layers/0/name", "other", gate).status == 2);
  CHECK(against("/layers/0/output/shape", {1, 2, 2, 16}, gate).status == 2);
  CHECK(against("/format_version", 99, gate).status == 2);
  CHECK(against(median, "fast", gate).status == 2);
  CHECK(scratch.shell(bench + gate).status == 2);
}

TEST_CASE("tune stores its winner, and run takes it while it is valid", "[program]") {
  const Scratch scratch;
  scratch.write("layer.json", kLayer);
  const Outcome tuned = on_device(scratch, "tune layer.json --budget 0 --json");
  REQUIRE(tuned.status == 0);
  const Path entry = Path("cache/tuning") / scratch.listing("cache/tuning");
  const json stored = json::parse(scratch.text(entry));
  CHECK(stored["format_version"] == 1);
  CHECK(stored["kernel"] == first_layer(tuned)["kernel"]);

  const auto is_taken = [&](const std::string& flags) {
    const Outcome outcome = on_device(scratch, "run layer.json --dry-run --json " + flags);
    REQUIRE(outcome.status == 0);
    return first_layer(outcome)["kernel_reason"].get<std::string>() == Containing{"tune"};
  };
  CHECK(is_taken(""));
  CHECK_FALSE(is_taken("--set strides=2"));
  for (const auto& [key, value] :
       std::vector<std::pair<std::string, json>>{{"driver", "older"},
                                                 {"kernel", "retired"},
                                                 {"tuning", "pixels=many"},
                                                 {"format_version", 2}}) {
    json changed = stored;
    changed[key] = value;
    scratch.write(entry, changed.dump());
    CHECK_FALSE(is_taken(""));
  }
  scratch.write(entry, stored.dump().substr(0, 40));
  CHECK_FALSE(is_taken(""));
  CHECK(scratch.shell("convrun tune layer.json --device reference").status == 2);
}

}  // namespace convrun::test
