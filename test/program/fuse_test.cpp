#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/catch.h"
#include "support/program.h"
#include "support/report_check.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using nlohmann::json;

// A residual block and its head, and a layer that is joined to none.
json block_config() {
  return json::parse(R"({"layers": [
    {"name": "stem", "op": "conv2d", "pads": 1, "input": {"shape": [1, 8, 8, 4]}, "weights": {"shape": [8, 3, 3, 4]}},
    {"name": "inner", "op": "conv2d", "weights": {"shape": [8, 1, 1, 8]}},
    {"name": "sum", "op": "add", "inputs": [{"from": "inner"}, {"from": "stem"}]},
    {"name": "bent", "op": "activation", "activation": "relu"},
    {"name": "alone", "op": "softmax", "input": {"shape": [2, 3]}},
    {"name": "mean", "op": "mean", "input": {"from": "bent"}},
    {"name": "flat", "op": "reshape", "shape": [8]}]})");
}

// Such as "stem inner+sum". A row that is not ok has its status after it.
std::string rows_in(const json& report) {
  std::vector<std::string> rows;
  for (const json& row : report["layers"]) {
    CHECK(row["name"] == row["fused"].back());
    rows.push_back(join(row["fused"].get<std::vector<std::string>>(), "+") +
                   (row["status"] == "ok" ? "" : ":" + row["status"].get<std::string>()));
  }
  return join(rows, " ");
}

json fused_report(const Scratch& scratch, const json& config, const std::string& flags,
                  int status = 0) {
  scratch.write("block.json", config.dump());
  const Outcome outcome = scratch.run("run block.json --fuse --json " + flags);
  INFO(outcome.err);
  REQUIRE(outcome.status == status);
  return json::parse(outcome.out);
}

}  // namespace

TEST_CASE("a fused row is a step, and what exists is written and checked", "[program]") {
  const Scratch scratch;
  const json report = fused_report(scratch, block_config(), "--check --output-dir fused");
  CHECK(rows_in(report) == "stem inner+sum+bent mean+flat alone");
  for (const json& row : report["layers"])
    check_compared(row, "reference", Match::within_tolerance);
  CHECK(scratch.listing("fused") == "alone.npy bent.npy flat.npy stem.npy");
  REQUIRE(report["networks"].size() == 1);
  const json& network = report["networks"][0];
  CHECK(network["name"] == "block");
  CHECK(network["status"] == "ok");
  CHECK(network["layers"] == 6);
  // The input, two tensors of 8 channels, and the output.
  CHECK(network["device_bytes"] == 4 * (256 + 2 * 512 + 8));
  CHECK(network["time_us"]["min"] > 0);

  REQUIRE(scratch.run("run block.json --output-dir alone").status == 0);
  CHECK(scratch.run("run block.json --fuse --expect-dir alone --atol 0").status == 0);
  CHECK(scratch.run("run block.json --fuse").out == Containing{"network block: 6 layers"});
  CHECK_FALSE(json::parse(scratch.run("run block.json --json").out).contains("networks"));
}

TEST_CASE("a tensor that is asked for is never fused away", "[program]") {
  const Scratch scratch;
  json config = block_config();
  config["layers"][1]["output"] = "inner.npy";
  CHECK(rows_in(fused_report(scratch, config, "")) == "stem inner sum+bent mean+flat alone");
  config["layers"][1].erase("output");
  config["layers"][2]["expect"] = "inner.npy";
  const json report = fused_report(scratch, config, "", 1);
  CHECK(rows_in(report) == "stem inner+sum:mismatch bent mean+flat alone");
  CHECK(report["networks"][0]["status"] == "mismatch");
  CHECK(rows_in(fused_report(scratch, block_config(), "--filter sum")) == "inner+sum");
  CHECK(scratch.run("run block.json --fuse --filter sum --filter alone").out ==
        Containing{"2 layers: 2 ok"});
}

TEST_CASE("a layer that fails in a fused network is named, and fails only what needs it",
          "[program]") {
  const Scratch scratch;
  json config = block_config();
  config["layers"][3]["activation"] = "rellu";
  const json report = fused_report(scratch, config, "--output-dir out", 2);
  CHECK(rows_in(report) == "stem inner+sum bent:error mean:error flat:error alone");
  CHECK(report["layers"][2]["error"].get<std::string>() ==
        Containing{R"(layer bent: activation = "rellu": unknown name. Did you mean "relu"?)"});
  CHECK(report["layers"][4]["error"].get<std::string>() == Containing{"need the output of bent"});
  CHECK(report["networks"][0]["status"] == "error");
  CHECK_FALSE(report["networks"][0].contains("time_us"));
  CHECK(scratch.listing("out") == "alone.npy stem.npy sum.npy");
}

TEST_CASE("--check follows channels through a shuffle", "[program]") {
  const json config = json::parse(R"({"layers": [
    {"name": "stem", "op": "conv2d", "input": {"shape": [2, 3, 3, 4]}, "weights": {"shape": [6, 1, 1, 4]}},
    {"name": "groups", "op": "reshape", "shape": [2, 3, 3, 2, 3]},
    {"name": "swapped", "op": "transpose", "order": [0, 1, 2, 4, 3]},
    {"name": "shuffled", "op": "reshape", "shape": [2, 3, 3, 6]},
    {"name": "head", "op": "conv2d", "weights": {"shape": [5, 1, 1, 6]}}]})");
  const Scratch scratch;
  const json report = fused_report(scratch, config, "--check");
  CHECK(rows_in(report) == "stem groups+swapped+shuffled+head");
  check_compared(report["layers"][1], "reference", Match::within_tolerance);
}

TEST_CASE("an 8-bit concat's rescale moves into its parts, unless they are asked for",
          "[program]") {
  json config = json::parse(R"({"layers": [
    {"name": "left", "op": "conv2d", "output": {"scale": 0.31, "zero_point": 7},
     "input": {"shape": [1, 3, 3, 4], "dtype": "int8", "scale": 0.05},
     "weights": {"shape": [16, 1, 1, 4], "scale": 0.02}},
    {"name": "joined", "op": "concat", "inputs": [{"from": "left"}, {"from": "right"}],
     "rounding": "onnx", "output": {"scale": 0.23, "zero_point": -3}}]})");
  json right = config["layers"][0];
  right["name"] = "right";
  right["output"]["scale"] = 0.17;
  config["layers"].insert(config["layers"].begin() + 1, right);
  const Scratch scratch;
  CHECK(rows_in(fused_report(scratch, config, "--check -o fused.npy")) == "left right+joined");
  REQUIRE(scratch.run("run block.json --output-dir alone").status == 0);
  CHECK(scratch.text("fused.npy") == scratch.text("alone/joined.npy"));
  CHECK(rows_in(fused_report(scratch, config, "--expect-dir alone")) == "left right joined");
}

TEST_CASE("a fused step can be refused a kernel, or be tuned", "[program]") {
  const Scratch scratch;
  scratch.write("block.json", block_config().dump());
  const auto on_device = [&](const std::string& arguments) {
    return scratch.shell("CONVRUN_CACHE_DIR=cache convrun " + arguments +
                         " block.json --fuse --filter bent --json");
  };
  const Outcome refused = on_device("run --dry-run --kernel portable_depthwise");
  CHECK(refused.status == 2);
  CHECK(refused.err == Containing{"layer stem: --kernel = portable_depthwise: cannot serve"});
  CHECK(refused.err == Containing{"need the output of stem"});

  REQUIRE(on_device("tune --budget 0").status == 0);
  const json row = json::parse(on_device("run --check").out)["layers"][0];
  CHECK(row["fused"] == json{"inner", "sum", "bent"});
  CHECK(row["kernel_reason"] == "the fastest that tune found");
  check_compared(row, "reference", Match::within_tolerance);
}

TEST_CASE("a failed step does not take a view that it reads from its other readers", "[program]") {
  const Scratch scratch;
  scratch.write("fork.json", R"({"layers": [
    {"name": "stem", "op": "conv2d", "input": {"shape": [1, 4, 4, 8]}, "weights": {"shape": [8, 1, 1, 8]}},
    {"name": "view", "op": "reshape", "shape": [1, 2, 8, 8]},
    {"name": "left", "op": "softmax"},
    {"name": "right", "op": "conv2d", "input": {"from": "view"}, "weights": {"shape": [8, 1, 1, 8]}}]})");
  const auto rows_with = [&](const std::string& kernel) {
    return rows_in(json::parse(
        scratch.shell("convrun run fork.json --fuse --dry-run --json --kernel " + kernel).out));
  };
  CHECK(rows_with("portable_direct") == "stem view+left:error right");
  CHECK(rows_with("portable_depthwise") == "stem:error view+left:error right:error");
}

TEST_CASE("a step may amplify its convolution's error, and still pass --check", "[program]") {
  const Scratch scratch;
  scratch.write("steep.json", R"({"layers": [
    {"op": "conv2d", "pads": 1, "input": {"shape": [1, 16, 16, 64]}, "weights": {"shape": [32, 3, 3, 64]}},
    {"op": "activation", "activation": "reciprocal"}]})");
  CHECK(scratch.shell("convrun run steep.json --fuse --check").status == 0);
  CHECK(scratch.shell("CONVRUN_CACHE_DIR=cache convrun tune steep.json --fuse --budget 0").status ==
        0);
}

TEST_CASE("bench times each network, and a baseline gates it", "[program]") {
  const Scratch scratch;
  scratch.write("block.json", block_config().dump());
  const std::string bench = "bench block.json --time 1 --json ";
  json report = json::parse(scratch.run(bench).out);
  CHECK(report["layers"].size() == 7);
  for (json& row : report["layers"]) row["time_us"]["median"] = 1e12;
  report["networks"][0]["time_us"]["median"] = 1e-6;
  scratch.write("old.json", report.dump());
  for (const std::string flag : {"", "--fuse "}) {
    const Outcome slower =
        scratch.run(bench + flag + "--baseline old.json --max-slowdown 5 --junit out.xml");
    CHECK(slower.status == 1);
    CHECK(json::parse(slower.out)["networks"][0]["status"] == "slower");
    CHECK(scratch.text("out.xml") == Containing{R"(failures="1")"});
  }
  for (const char* end : {"input", "output"}) {
    json changed = report;
    changed["networks"][0][end]["shape"][0] = 3;
    scratch.write("old.json", changed.dump());
    const Outcome unmatched = scratch.run(bench + "--baseline old.json --max-slowdown 5");
    CHECK(unmatched.status == 0);
    CHECK(unmatched.err == Containing{"this network with other layers, shapes or types"});
  }
  // As 0.1.0 wrote it.
  report.erase("networks");
  scratch.write("old.json", report.dump());
  CHECK(scratch.run(bench + "--baseline old.json --max-slowdown 5").status == 0);
}

TEST_CASE("a model's tensors are the same fused and unfused", "[program]") {
  const std::string name = GENERATE("int8.tflite", "uint8.tflite", "float32.tflite", "float.onnx",
                                    "qdq.onnx", "qlinear.onnx");
  const Scratch scratch;
  const std::string run =
      formatted("run {0}{1} --input {0}{2}.npy --json ", "$REPOSITORY/test/models/data/", name,
                Path(name).stem().string());
  const json unfused = json::parse(scratch.run(run + "--output-dir alone").out);
  const Outcome outcome =
      scratch.run(run + "--fuse --expect-dir alone --atol 0 --output-dir fused");
  CAPTURE(name, outcome.err);
  REQUIRE(outcome.status == 0);
  const json report = json::parse(outcome.out);
  std::vector<std::string> covered;
  for (const json& row : report["layers"]) {
    for (const json& layer : row["fused"]) covered.push_back(layer);
    const std::string file = row["name"].get<std::string>() + ".npy";
    CHECK(scratch.text("fused/" + file) == scratch.text("alone/" + file));
  }
  std::vector<std::string> all;
  for (const json& row : unfused["layers"]) all.push_back(row["name"]);
  CHECK(std::ranges::is_permutation(covered, all));
  CHECK(report["layers"].size() < all.size());
}

}  // namespace convrun::test
