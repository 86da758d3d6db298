#include <set>

#include "config/config_batch.h"
#include "core/random.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

const std::string kConv = R"("op": "conv2d", "input": {"shape": [1, 8, 8, 3]},
                             "weights": {"shape": [4, 2, 2, 3]})";
const std::string kQuantized = R"("op": "conv2d", "weights": {"shape": [4, 2, 2, 3], "scale": 0.1},
                                  "input": {"shape": [1, 8, 8, 3], "dtype": "int8", "scale": 0.1})";
const std::string kRequantize =
    R"("op": "requantize", "input": {"shape": [2, 3]}, "stage": "scale", "multiplier": 3)";

Batch batch_of(const std::string& text, const std::vector<std::string>& settings = {},
               const std::vector<std::string>& sweeps = {}) {
  const Scratch scratch;
  scratch.write("net.json", text);
  ConfigChanges changes;
  for (const std::string& setting : settings) changes.settings.push_back(parse_setting(setting));
  changes.sweep = expand_sweeps(sweeps);
  Batch batch;
  add_config(batch, scratch / "net.json", changes);
  return batch;
}

LoadedLayer changed(const std::string& keys, const std::vector<std::string>& settings) {
  return batch_of("{" + keys + "}", settings).front().load({});
}

std::string names_of(const Batch& batch) {
  std::vector<std::string> names;
  for (const Entry& entry : batch) names.push_back(entry.name);
  return join(names, " ");
}

}  // namespace

TEST_CASE("a mistake gets its key, its value and a remedy", "[config]") {
  struct Row {
    const std::string* layer;
    const char* setting;
    const char* message;
  };
  const Row row = GENERATE(
      Row{&kConv, "stride=2", R"(stride = 2: unknown key here. Did you mean "strides"?)"},
      Row{&kConv, "padding=1", R"(padding = 1: unknown key here. convrun calls it "pads".)"},
      Row{&kConv, "kernel_size=3", R"(The shape of "weights" gives it.)"},
      Row{&kConv, "weights.shape=[2147483648,1,1,3]", "has more than 2^30 elements"},
      Row{&kConv, "bias.shape=[34359738368]", "has more than 2^30 elements"},
      Row{&kConv, "input.shape=[1,1048576,1048576,3]", "has more than 2^36 elements"},
      Row{&kConv, "op=conv2", R"(op = "conv2": unknown name. Did you mean)"},
      Row{&kConv, "op=null", "op: missing. Use one of: conv1d"},
      Row{&kConv, "weights=null", "weights: missing. Give a path"},
      Row{&kConv, "version=2", "version = 2: this convrun reads configs up to version 1"},
      Row{&kConv, "strides=0", "strides = 0: not a valid value. Give a whole number from 1"},
      Row{&kConv, "strides=1.5", "strides = 1.5: not a valid value"},
      Row{&kConv, "pads=[1,1,1]", "pads = [1,1,1]: has 3 values for a 2-D layer"},
      Row{&kConv, "pads=[1,-1]", "pads[1] = -1: not a valid value"},
      Row{&kConv, "output_padding=1", "output_padding = 1: unknown key here"},
      Row{&kConv, "dilations=8", "a window of 9 does not fit a padded input of 8"},
      Row{&kConv, "layout=ndhwc", "is not a layout of a 2-D layer. Use nhwc or nchw."},
      Row{&kConv, "groups=3", "in 3 groups, does not fit the 3 channels"},
      Row{&kConv, "weights.layout=ohhi", R"(weights.layout = "ohhi": is not a layout)"},
      Row{&kConv, "weights.shape=[2,2,3,4]", R"(It would fit with weights.layout "hwio".)"},
      Row{&kConv, "weights.shape=[4,8,2,2]", R"(It would fit with "layout": "nchw".)"},
      Row{&kConv, "weights.shape=[4,2,2,8]", R"(with "layout": "nchw" and weights.layout "ohwi".)"},
      Row{&kConv, "weights.zero_point=1", "weights.zero_point = 1: a float tensor has no zero"},
      Row{&kConv, "input.scale=0.5", "input.scale = 0.5: the input is float32"},
      Row{&kConv, "input.shape=[8,8]", "the shape [8,8] has rank 2"},
      Row{&kConv, "input.values=[[1,2],[3]]", "lists of equal length"},
      Row{&kConv, "input.values=[1,2]", "2 values do not fill the shape [1,8,8,3]"},
      Row{&kConv, "bias.values=[1,2]", "has 2 values for 4 output channels"},
      Row{&kConv, "expect.atol=1", "expect.file: missing"},
      Row{&kConv, "activation=bounded_relu", "activation.a: missing. Give the upper bound"},
      Row{&kConv, R"(activation={"type":"relu","alpha":1})", "activation.alpha = 1: unknown key"},
      Row{&kConv, R"(activation={"type":"lu_bounded_relu","a":0,"b":6})",
          R"("a" is the upper bound)"},
      Row{&kConv, R"(activation={"type":"prelu","slope":[1,2]})", "does not broadcast"},
      Row{&kQuantized, "input.scale=null", "input.scale: missing"},
      Row{&kQuantized, "input.scale=-1", "input.scale = -1: -1 is no scale"},
      Row{&kQuantized, "input.zero_point=128", "input.zero_point = 128: 128 is outside int8"},
      Row{&kQuantized, "weights.scale=[1,2]", "weights.scale = [1,2]: has 2 values for 4"},
      Row{&kQuantized, "output.dtype=float32", "Use uint8 or int8 or int16 or int32."},
      Row{&kQuantized, "activation=tanh", "activation.input_scale: missing: tanh is no clamp"},
      Row{&kRequantize, "shift=-1", "shift = -1: the scale stage cannot shift by -1"},
      Row{&kRequantize, "multiplier=0.5", R"(use "stage": "float")"},
      Row{&kRequantize, "min=-1", "min = -1: is outside the output's type, uint8"},
      Row{&kRequantize, "input.dtype=int8", "cannot have int8 here. Use int32."});
  const std::string message = error_of([&] { changed(*row.layer, {row.setting}); });
  CHECK(message == Containing{row.message});
  CHECK(occurrences(message, "net.json: ") == 1);
}

TEST_CASE("bounds in the wrong order are refused", "[config]") {
  CHECK(error_of([] {
          changed(kRequantize, {"min=9", "max=8"});
        }) == Containing{"min = 9: is above max, 8"});
}

TEST_CASE("a transposed layer's strides have a limit", "[config]") {
  const auto with_strides = [](const std::string& strides) {
    return error_of([&] { changed(kConv, {"op=transpose_conv2d", "strides=" + strides}); });
  };
  CHECK(with_strides("256") == "no error");
  CHECK(with_strides("257") == Containing{"strides = 257: their product is 66049"});
}

TEST_CASE("random data is not made until it is needed", "[config]") {
  const LoadedLayer loaded = changed(kConv, {"input.shape=[4096,2048,2048,3]"});
  CHECK(loaded.layer.output.shape == Shape{4096, 2047, 2047, 4});
}

TEST_CASE("a layer's files are known before it is read", "[config]") {
  const NamedFiles files =
      batch_of(R"({"inputs": ["a", {"file": "b"}], "activation": {"slope": {"file": "c"}},
                   "output": "d", "expect": {"file": "e"}, "name": "f"})")
          .front()
          .files;
  const auto names = [](const std::vector<Path>& paths) {
    std::set<std::string> sorted;
    for (const Path& path : paths) sorted.insert(path.filename());
    return join(sorted, " ");
  };
  CHECK(names(files.tensors) == "a b c");
  CHECK(names(files.sources) == "net.json");
  CHECK(files.golden.filename() == "e");
  CHECK(batch_of("{}", {R"(inputs=["a"])"}).front().files.tensors.at(0) ==
        std::filesystem::absolute("a"));
}

TEST_CASE("JSON is read as editors save it", "[config]") {
  const std::string plain = R"({"op": "Conv2D", "strides": 2.0, "pads": "SAME", /* a comment */
      "input": {"shape": [1, 8, 8, 3]}, "weights": {"shape": [4, 2, 2, 3]}})";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : plain) utf16 += {letter, '\0'};
  for (const std::string& text :
       {plain, "\xEF\xBB\xBF" + plain, join(split(plain, '\n'), "\r\n"), utf16}) {
    CHECK(batch_of(text).front().load({}).layer.output.shape == Shape{1, 4, 4, 4});
  }
}

TEST_CASE("broken JSON fails as a layer, with its place", "[config]") {
  const auto error_in = [](const std::string& text) {
    return error_of([batch = batch_of(text)] { batch.at(0).load({}); });
  };
  CHECK(error_in("{\n  \"op\" 1}") == Containing{"line 2, column 8"});
  CHECK(error_in("{\n\"a\":1e999}") == Containing{"line 2, column 9: number overflow"});
  CHECK(error_in(R"({"pads": 1, "pads": 2})") == Containing{"pads: this key is repeated"});
  CHECK(error_in(std::string(100'000, '[')) == Containing{"nested more than 64 deep"});
  CHECK(error_in(R"({"layers": []})") == Containing{"layers = []: is empty"});
  CHECK(error_in("[1]") == Containing{"is not a layer"});
}

TEST_CASE("random tensors have fixed seeds, and are listed", "[config]") {
  const LoadedLayer loaded = changed(kConv, {"bias.shape=[4]", "weights.seed=9"});
  const Convolution& conv = *loaded.layer.convolution();
  CHECK(loaded.inputs()[0].at(5) == random_tensor(DType::float32, {6}, 1).at(5));
  CHECK(conv.weights.at(5) == random_tensor(DType::float32, {6}, 9).at(5));
  CHECK(conv.bias.at(3) == random_tensor(DType::float32, {4}, 3).at(3));
  CHECK(join(loaded.random_tensors) == "input, weights, bias");
}

TEST_CASE("files take the layer's types, and their shapes are checked", "[config]") {
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::float16, {1, 2}, {1, 2}));
  scratch.write("w.npy", tensor_of(DType::int32, {1, 2}, {10, 1}));
  scratch.write("b.bin", tensor_of(DType::float32, {1}, {0.5}));
  const std::string layer = R"("op": "fully_connected", "weights": "w.npy", "bias": "b.bin", )";
  const Tensor output = compute(layer + R"("input": "x.npy")", scratch / "");
  CHECK(output.dtype() == DType::float16);
  CHECK(numbers_of(output) == Numbers{12.5});
  CHECK(error_of([&] {
          compute(layer + R"("input": {"file": "x.npy", "shape": [2, 1]})", scratch / "");
        }) == Containing{"x.npy has the shape [1,2]"});
}

TEST_CASE("weights that fit both default orders get a note", "[config]") {
  const Scratch scratch;
  scratch.write("w.npy", Tensor(DType::float32, {8, 3, 3, 3}));
  const auto notes_with = [&](const std::string& keys) {
    const std::string layer = R"("op": "conv2d", "input": {"shape": [1, 8, 8, 3]}, )";
    return join(load_layer(layer + keys, scratch / "").notes);
  };
  CHECK(notes_with(R"("weights": "w.npy")") == Containing{"were read as ohwi. Set weights.layout"});
  CHECK(notes_with(R"("weights": "w.npy", "layout": "nhwc")").empty());
  CHECK(notes_with(R"("weights": {"file": "w.npy", "layout": "oihw"})").empty());
}

TEST_CASE("weights that float16 cannot hold get a warning", "[config]") {
  const LoadedLayer loaded =
      load_layer(R"("op": "fully_connected", "input": {"shape": [2], "dtype": "float16"},
                                  "weights": {"values": [[1, 70000]], "dtype": "float32"})");
  CHECK(join(loaded.notes) == Containing{"makes 1 weight infinite"});
}

TEST_CASE("values that their type cannot hold get a warning", "[config]") {
  const LoadedLayer loaded = load_layer(R"("op": "activation", "activation": "relu",
                                  "input": {"values": [100000, "inf"], "dtype": "float16"})");
  CHECK(join(loaded.notes) == "warning: float16 makes 1 value of input infinite.");
}

TEST_CASE("layers take the previous output, or a named one", "[config]") {
  const Batch batch = batch_of(R"({"layers": [
      {"name": "a", "input": {"shape": [1]}}, {}, {"input": {"from": "a"}},
      {"input": {"shape": [1]}}, {"input": {"from": "b"}}]})");
  CHECK(names_of(batch) == "a net_1 net_2 net_3 net_4");
  CHECK(batch[1].producers == std::vector<size_t>{0});
  CHECK(batch[2].producers == std::vector<size_t>{0});
  CHECK(batch[3].producers.empty());
  CHECK(error_of([&] { batch[4].load({}); }) ==
        Containing{R"(layer net_4: input.from = "b": no earlier layer has this name)"});
}

TEST_CASE("a setting reaches into short forms, and null removes a key", "[config]") {
  const LoadedLayer loaded = changed(kConv + R"(, "activation": "leaky_relu", "expect": "y.npy")",
                                     {"activation.alpha=0.5", "expect.atol=2", "output=out.npy"});
  CHECK(loaded.layer.convolution()->activation.a == 0.5);
  const auto golden_of = [](const std::string& keys, const std::string& setting) {
    return batch_of("{" + keys + "}", {setting}).front().files.golden;
  };
  CHECK(golden_of(kConv + R"(, "expect": "y.npy")", "expect.atol=2").filename() == "y.npy");
  CHECK(loaded.tolerance.atol.value_or(0) == 2);
  CHECK(loaded.output_file == std::filesystem::absolute("out.npy"));
  CHECK(golden_of(kConv + R"(, "expect": "y.npy")", "expect=null").empty());
  CHECK(golden_of(kConv, "expect.atol=null").empty());
  CHECK(error_of([] { parse_setting("strides"); }) == Containing{"is not KEY=VALUE"});
}

TEST_CASE("a sweep names every combination", "[config]") {
  const Batch batch = batch_of("{" + kConv + "}", {}, {"pads=[same, [1, 2]]", "strides=[1,2]"});
  CHECK(names_of(batch) ==
        "net[pads=same][strides=1] net[pads=same][strides=2] net[pads=[1,2]][strides=1] "
        "net[pads=[1,2]][strides=2]");
  CHECK(batch[2].load({}).layer.output.shape == Shape{1, 9, 11, 4});
  for (const std::string sweep : {"strides=2", "strides=[]", "strides=[1,,2]"}) {
    CHECK(error_of([&] { expand_sweeps({sweep}); }) == Containing{"is not a list of values"});
  }
}

}  // namespace convrun::test
