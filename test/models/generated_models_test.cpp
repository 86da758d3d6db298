// The models of data/, against the frameworks' tensors.

#include <nlohmann/json.hpp>

#include "core/random.h"
#include "models/network.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

const Path kData = "test/models/data";
const std::vector<Path> kModels{"int8.tflite", "uint8.tflite", "float32.tflite",
                                "float.onnx",  "qdq.onnx",     "qlinear.onnx"};

// Has the data as data/.
struct Samples : Scratch {
  Samples() {
    std::filesystem::copy(kData, *this / "data", std::filesystem::copy_options::recursive);
  }

  [[nodiscard]] Json report(const std::string& arguments) const {
    return parse_json(run("run --json " + arguments).out)["layers"];
  }
};

std::string fed(const Path& model) {
  return formatted("data/{} --input data/{}.npy{}", model.string(), model.stem().string(),
                   model.extension() == ".tflite" ? " --rounding litert" : "");
}

std::string compared(const Path& model) {
  return formatted("{} --expect-dir data/{}", fed(model), model.stem().string());
}

// The message of a model that does not load, or nothing.
std::string refusal_of(const Path& path) {
  Batch batch;
  add_model(batch, path, {}, {});
  return batch.front().hides_layers ? error_of([&] { batch.front().load({}); }) : "";
}

}  // namespace

TEST_CASE("every tensor of a model is the framework's", "[program][models]") {
  const Samples samples;
  for (const Path& model : kModels) {
    const auto goldens = std::ssize(list_folder(kData / model.stem(), {".npy"}));
    for (const char* command : {"CONVRUN_DEVICE=reference convrun run ", "convrun run "}) {
      const Outcome outcome = samples.shell(command + compared(model));
      INFO(outcome.out << outcome.err);
      CHECK(outcome.status == 0);
      CHECK(occurrences(outcome.out, "matches") == goldens);
      CHECK(outcome.out == Containing{"share"});
    }
  }
}

TEST_CASE("the first wrong layer is named, with the model's tensor", "[program][models]") {
  const Samples samples;
  for (const char* name : {"data/int8/003_add.npy", "data/int8/006_mul.npy"}) {
    samples.write(name, random_tensor(DType::int8, samples.tensor(name).shape(), 1));
  }
  const Outcome outcome = samples.run("run " + compared("int8.tflite"));
  CHECK(outcome.status == 1);
  CHECK(outcome.out ==
        Containing{"the first that differs is 003_add, which gives the model's \"t"});
  std::filesystem::remove(samples / "data/int8/000_conv2d.npy");
  CHECK(samples.run("run " + compared("int8.tflite")).status == 2);
}

TEST_CASE("an import runs whole, and layer by layer against its goldens", "[program][models]") {
  const Samples samples;
  for (const Path& model : kModels) {
    INFO(model);
    const std::string folder = model.stem().string();
    REQUIRE(samples.run(formatted("import {} -o {}", fed(model), folder)).status == 0);
    const Outcome alone = samples.run(formatted("run {}/layers", folder));
    CHECK(alone.status == 0);
    CHECK(occurrences(alone.out, "matches") == std::ssize(samples.report(fed(model))));

    // On another input, so that a layer that kept the first would show.
    const Tensor input = samples.tensor("data/" + folder + ".npy");
    samples.write("other.npy", random_tensor(input.dtype(), input.shape(), 5));
    CHECK(samples
              .run(formatted("run {}/network.json --input other.npy --output-dir all -o y.npy",
                             folder))
              .status == 0);
    CHECK(samples
              .run(formatted(
                  "run data/{} --input other.npy --expect y.npy {}", model.string(),
                  model.extension() == ".onnx" ? "" : "--rounding litert --expect-dir all"))
              .status == 0);
  }
}

TEST_CASE("without an input, imported layers run on random data", "[program][models]") {
  const Samples samples;
  REQUIRE(samples.run("import data/uint8.tflite -o out").status == 0);
  const Json layers = samples.report("out/layers");
  REQUIRE_FALSE(layers.empty());
  for (const Json& layer : layers) {
    CHECK(layer["status"] == "ok");
    CHECK(layer.contains("random"));
  }
  CHECK(samples.text("out/layers/000_conv2d.json") == Containing{R"("rounding": "tflite")"});
  CHECK(samples.run("import data/int8.tflite -o out --input data/int8.npy").status == 0);
  const Outcome clash =
      samples.run("import data/int8.tflite -o out --input out/tensors/input0.npy");
  CHECK(clash.status == 2);
  CHECK(clash.err == Containing{"a file that this run reads"});
}

TEST_CASE("an import that fails on the way leaves the earlier one", "[program][models]") {
  const Samples samples;
  const std::string sums = "find out -type f | sort | xargs cksum";
  REQUIRE(samples.run("import data/int8.tflite --input data/int8.npy -o out").status == 0);
  const std::string before = samples.shell(sums).out;
  // Tensors are small enough, and network.json, which comes last, is not.
  const Outcome failed =
      samples.shell("ulimit -f 8; convrun import data/uint8.tflite --input data/uint8.npy -o out");
  CHECK(failed.err == Containing{"network.json: cannot be written"});
  CHECK(samples.shell(sums).out == before);
}

TEST_CASE("imported layers' goldens can be updated, though they are inputs too",
          "[program][models]") {
  const Samples samples;
  REQUIRE(samples.run("import " + fed("float.onnx") + " -o out").status == 0);
  CHECK(samples.run("run out/layers --update-golden").status == 0);
}

TEST_CASE("the listed multipliers turn a layer's sums into its golden", "[program][models]") {
  const Samples samples;
  REQUIRE(samples.run("import " + fed("int8.tflite") + " -o out").status == 0);
  Json stage{{"op", "requantize"}, {"stage", "fixed_point"}, {"input", "sums.npy"}};
  for (const std::string& row : split(samples.text("out/multipliers.csv"), '\n')) {
    if (!row.starts_with("1,000_conv2d,litert,output,")) continue;
    stage["multiplier"].push_back(std::stoi(split(row, ',')[5]));
    stage["shift"].push_back(std::stoi(split(row, ',')[6]));
  }
  CHECK(stage["multiplier"].size() == 4);
  stage["offset"] = parse_json(samples.text("out/layers/000_conv2d.json"))["output"]["zero_point"];
  stage["output"]["dtype"] = "int8";
  samples.write("stage.json", stage.dump());
  REQUIRE(samples
              .run(R"(run out/layers/000_conv2d.json --set 'output={"dtype":"int32"}' )"
                   "--set expect=null -o sums.npy")
              .status == 0);
  CHECK(samples.run("run stage.json --expect data/int8/000_conv2d.npy").status == 0);
  CHECK(occurrences(samples.text("out/multipliers.csv"), "003_add") == 3);
}

TEST_CASE("an ONNX model's quantized convolutions are 8-bit layers", "[program][models]") {
  const Samples samples;
  for (const char* model : {"qdq.onnx", "qlinear.onnx"}) {
    int64_t weighted = 0;
    for (const Json& layer : samples.report(fed(model))) {
      if (layer["op"] != "fully_connected" && !layer["op"].get<std::string>().ends_with("conv2d")) {
        continue;
      }
      CHECK(layer["output"]["dtype"].get<std::string>().ends_with("int8"));
      ++weighted;
    }
    CHECK(weighted == 6);
  }
}

TEST_CASE("a model that is cut anywhere is refused", "[models]") {
  const Scratch scratch;
  for (const char* name : {"int8.tflite", "qdq.onnx"}) {
    const Bytes whole = read_file(kData / name, 1 << 20);
    // The last bytes of a .tflite file may be padding.
    for (size_t size = 0; size + 16 < whole.size(); size += 37) {
      scratch.write(name, as_text(whole).substr(0, size));
      INFO(name << " cut to " << size);
      CHECK(refusal_of(scratch / name) == Containing{"damaged"});
    }
  }
}

TEST_CASE("a damaged model loads or is refused, by a message of convrun's own", "[models]") {
  const Scratch scratch;
  for (const char* name : {"int8.tflite", "float32.tflite", "qdq.onnx", "qlinear.onnx"}) {
    const Bytes whole = read_file(kData / name, 1 << 20);
    scratch.write("x.npy", random_tensor(DType::float32, {1, 3, 5, 6}, 1));
    ModelOptions options;
    if (extension_of(name) == ".onnx") options.inputs = {scratch / "x.npy"};
    // Anything but an Error escapes, and fails the test.
    const auto outcome_with = [&](size_t place, std::byte value) {
      Bytes bytes = whole;
      bytes[place] = value;
      scratch.write(name, as_text(bytes));
      return error_of([&] { read_model(scratch / name, options); });
    };
    CAPTURE(name);
    CHECK(outcome_with(0, whole[0]) == "no error");
    CHECK(outcome_with(0, std::byte{0xFF}) == Containing{"damaged"});
    for (uint64_t trial = 0; trial < 150; ++trial) {
      CHECK_NOTHROW(outcome_with(random_bits(trial, 0) % whole.size(),
                                 static_cast<std::byte>(random_bits(trial, 1))));
    }
  }
}

}  // namespace convrun::test
