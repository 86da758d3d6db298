// Files that release 0.1.0 took or wrote still work.

#include "release/fixtures.h"
#include "support/catch.h"
#include "support/report_check.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using nlohmann::json;

// Each of the layers is compared with a golden, and passes. In a model, those that give none of its
// tensors have no golden.
void check_goldens(const Fixtures& fixtures, const std::string& arguments, size_t layers) {
  INFO(arguments);
  const json report = fixtures.report("run " + arguments);
  CHECK(report.at("layers").size() == layers);
  for (const json& layer : report["layers"]) {
    if (arguments.starts_with("models/") && !layer.contains("tensor")) continue;
    check_compared(layer, "", Match::within_tolerance);
  }
}

// Puts the entry in the cache, under the name that 0.1.0 would give it on this machine's CPU.
void store_tuning(const Fixtures& fixtures, json entry) {
  const json device = fixtures.report("run tuned.json --device cpu --dry-run").at("device");
  entry["device"] = device.at("name");
  entry["driver"] = device.at("driver");
  uint64_t hash = 0xCBF29CE484222325U;  // FNV-1a
  for (const char letter : formatted("{}\n{}\n{}", entry.value("device", ""),
                                     entry.value("driver", ""), entry.value("layer", ""))) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3U;
  }
  fixtures.write(formatted("cache/tuning/{:016x}.json", hash), entry.dump(2));
}

// tuned.json names each layer after the kernel that it was tuned for.
json tuned_layer(const Fixtures& fixtures, const std::string& kernel, const std::string& flags) {
  return fixtures.report(formatted("run tuned.json --device cpu --filter {} {}", kernel, flags))
      .at("layers")
      .at(0);
}

constexpr const char* kAsStored = "the fastest that tune found";
constexpr const char* kMigrated = "the nearest to the fastest that tune found";

}  // namespace

TEST_CASE("configs of every op and key give the outputs of 0.1.0", "[program][release]") {
  const Fixtures fixtures;
  check_goldens(fixtures, "configs --expect-dir config_outputs", 85);
  CHECK(fixtures.replay("compare files.npy config_outputs/files.npy").status == 0);
  CHECK(fixtures.replay("compare raw.bin config_outputs/raw.npy").status == 0);
  for (const char* picture : {"image.png", "grey_image.png"}) {
    CHECK(fixtures.replay(formatted("compare {0} pictures/{0}", picture)).status == 0);
  }
}

TEST_CASE("a model that 0.1.0 imported runs whole, and layer by layer", "[program][release]") {
  const Fixtures fixtures;
  check_goldens(fixtures, "imported/layers", 26);
  REQUIRE(fixtures.replay("run imported/network.json --output-dir whole").status == 0);
  check_goldens(fixtures, "models/int8.tflite --input models/int8.npy --expect-dir whole", 26);
}

TEST_CASE("import writes the layers, files and multipliers of 0.1.0", "[program][release]") {
  const Path model = GENERATE("int8.tflite", "uint8.tflite", "float32.tflite", "float.onnx",
                              "qdq.onnx", "qlinear.onnx");
  const std::string name = model.stem();
  CAPTURE(name);
  const Fixtures fixtures;
  const std::string command =
      formatted("import models/{} --input models/{}.npy -o now", model.string(), name);
  REQUIRE(fixtures.replay(command).status == 0);
  CHECK(fixtures.shell("find now -type f -printf '%P\\n' | LC_ALL=C sort").out ==
        fixtures.text("imports/" + name + ".files.txt"));
  CHECK(fixtures.text("now/multipliers.csv") ==
        fixtures.text("imports/" + name + ".multipliers.csv"));
  std::vector<std::string> layers;
  const json network = fixtures.stored("now/network.json");
  for (const json& layer : network.at("layers")) layers.push_back(layer.at("name"));
  CHECK(layers == fixtures.lines("imports/" + name + ".layers.txt"));
}

TEST_CASE("a model's --output-dir of 0.1.0 serves as its --expect-dir", "[program][release]") {
  const Fixtures fixtures;
  for (const std::string name : {"float", "qdq"}) {
    const std::string then = name + "_outputs";
    check_goldens(fixtures,
                  formatted("models/{0}.onnx --input models/{0}.npy --expect-dir {1} "
                            "--output-dir {0}",
                            name, then),
                  list_folder(fixtures / then, {".npy", ".bin"}).size());
    CHECK(fixtures.replay(formatted("compare {} {}", name, then)).status == 0);
  }
}

TEST_CASE("a tensor that 0.1.0 wrote under another format's name opens", "[program][release]") {
  const Scratch scratch;
  const std::string name = GENERATE("y.csv", "y.txt", "y.pb", "y.safetensors");
  scratch.write("y.npy", tensor_of(DType::float32, {2}, {0, 7}));
  scratch.write(name, scratch.text("y.npy"));
  scratch.write("relu.json", R"({"op": "activation", "activation": "relu", "input": "y.npy"})");
  CHECK(scratch.run(formatted("run relu.json --input {0} --expect {0}", name)).status == 0);
}

TEST_CASE("each kernel of 0.1.0 serves the layers that it served", "[program][release]") {
  const Fixtures fixtures;
  const std::vector<std::string> kernels = fixtures.lines("kernels.txt");
  REQUIRE(kernels.size() == 12);
  for (const std::string& line : kernels) {
    const std::vector<std::string> words = split(line, ' ');
    const std::string command = "run configs --device cpu --kernel " + words.front();
    CAPTURE(command);
    if (words.front().starts_with("nvidia_")) {
      CHECK(fixtures.replay(command + " --dry-run").err == Containing{"needs an NVIDIA GPU"});
      continue;
    }
    const std::span layers = std::span(words).subspan(1);
    const json served =
        fixtures.report(command + " --dry-run --filter " + join(layers, " --filter "))["layers"];
    CHECK(served.size() == layers.size());
    for (const json& layer : served) {
      INFO(layer.dump());
      CHECK(layer["status"] == "ok");
      CHECK(layer["kernel"] == words.front());
    }
    check_goldens(fixtures,
                  command.substr(4) + " --expect-dir config_outputs --filter " + layers.front(), 1);
  }
}

TEST_CASE("a tuning entry of 0.1.0 is taken, as it is or as near as can be", "[program][release]") {
  const std::string kernel =
      GENERATE("portable_tiled", "cpu_convolution", "portable_depthwise_window",
               "portable_elementwise", "portable_connector");
  const Fixtures fixtures;
  const json entry = fixtures.stored("tunings/" + kernel + ".json");
  store_tuning(fixtures, entry);
  const json layer = tuned_layer(fixtures, kernel, "--check");
  INFO(layer.dump());
  CHECK(layer["status"] == "ok");
  CHECK(layer["kernel"] == kernel);
  if (layer["kernel_reason"] == kMigrated) {
    CHECK(layer.value("tuning", "") != entry["tuning"].get<std::string>());
    return;
  }
  CHECK(layer["kernel_reason"] == kAsStored);
  // A kernel may have gained parameters since, or lost some.
  const std::string tuning = " " + layer.value("tuning", "") + " ";
  for (const std::string& setting : split(entry.value("tuning", ""), ' ')) {
    if (tuning == Containing{" " + setting.substr(0, setting.find('=')) + "="})
      CHECK(tuning == Containing{" " + setting + " "});
  }
}

TEST_CASE("a tuning that its kernel does not offer becomes the nearest", "[program][release]") {
  const Fixtures fixtures;
  json entry = fixtures.stored("tunings/portable_tiled.json");
  const auto channels_taken_for = [&](const std::string& stored) {
    entry["tuning"] = "retired=7 channels=" + stored;
    store_tuning(fixtures, entry);
    const json layer = tuned_layer(fixtures, "portable_tiled", "--dry-run");
    CHECK(layer["kernel"] == "portable_tiled");
    CHECK(layer["kernel_reason"] == kMigrated);
    const std::string tuning = " " + layer.value("tuning", "");
    return std::stoi(tuning.substr(tuning.find(" channels=") + std::strlen(" channels=")));
  };
  CHECK(channels_taken_for("3") < channels_taken_for("100001"));
}

TEST_CASE("a baseline of 0.1.0 is compared with, layer by layer", "[program][release]") {
  const Fixtures fixtures;
  const json then = fixtures.stored("reports/baseline.json")["layers"];
  const json now = fixtures.report("bench tuned.json --time 1 --baseline reports/baseline.json");
  REQUIRE(now.at("layers").size() == 5);
  for (size_t i = 0; i < 5; ++i)
    CHECK(now["layers"][i].at("baseline_us") == then[i]["time_us"]["median"]);
}

}  // namespace convrun::test
