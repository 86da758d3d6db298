#include "harness/selftest/trials.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/layer_reader.h"

namespace convrun {

std::vector<ConvolutionSpec> convolution_families(DType dtype) {
  return {{.dtype = dtype, .batch = 2, .size = {9, 11}, .inputs = 32, .outputs = 48},
          {.dtype = dtype, .size = {12, 20}, .inputs = 3, .outputs = 16},
          {.dtype = dtype, .size = {9, 11}, .kernel = {5, 5}, .inputs = 16, .outputs = 3},
          {.dtype = dtype, .size = {9, 11}, .inputs = 16, .outputs = 16, .groups = 16}};
}

Trial extreme_bytes_trial(ConvolutionSpec spec, DType weights) {
  spec.dtype = DType::uint8;
  spec.weight_dtype = weights;
  spec.output_dtype = DType::int32;
  Trial trial = convolution_trial(spec);
  trial.description += formatted(", extreme {} weights", name_of(weights));
  auto& conv = std::get<Convolution>(trial.layer.operation);
  std::ranges::fill(trial.inputs[0].writable_bytes(), std::byte{255});
  std::ranges::fill(conv.weights.writable_bytes(),
                    weights == DType::int8 ? std::byte{128} : std::byte{255});
  trial.layer.inputs[0].quantization.zero_point = 0;
  for (Quantization& quantization : conv.weight_quantization) quantization.zero_point = 0;
  return trial;
}

Trial json_trial(const std::string& config) {
  const Json layer = parse_json(config);
  const LoadedLayer loaded = LayerReader(Field(layer), {}, {}).read();
  return {config, loaded.layer, loaded.inputs()};
}

std::vector<Trial> trials_of_other_ops() {
  const std::string floats = R"({"shape": [1,5,7,9]})";
  const std::string halves = R"({"shape": [1,5,7,9], "dtype": "float16"})";
  const std::string bytes =
      R"({"shape": [1,5,7,9], "dtype": "int8", "scale": 0.03, "zero_point": -7})";
  const std::string sums = R"({"shape": [1,5,7,9], "dtype": "int32"})";
  std::vector<Trial> trials;
  const auto add = [&](const std::string& input, std::string_view keys) {
    trials.push_back(json_trial(formatted(R"({{{}, "input": {}}})", keys, input)));
  };
  add(floats, R"("op": "activation", "activation": "gelu")");
  add(halves, R"("op": "activation", "activation": "tanh")");
  add(R"({"shape": [5,63], "dtype": "bfloat16"})", R"("op": "softmax")");
  add(bytes, R"("op": "activation", "activation": "sigmoid")");
  add(bytes, R"("op": "activation", "activation": {"type": "prelu", "slope": {"shape": [9], )"
             R"("dtype": "int8", "scale": 0.01}})");
  add(floats, R"("op": "quantize", "output": {"scale": 0.013, "zero_point": 120})");
  add(bytes, R"("op": "dequantize")");
  add(sums, R"("op": "requantize", "stage": "fixed_point", "multiplier": 1583594044, "shift": 7)");
  for (const std::string& input : {floats, bytes}) {
    add(input, R"("op": "max_pool", "kernel": 3, "strides": 2, "pads": "same")");
    add(input, R"("op": "average_pool", "kernel": 3, "pads": 1)");
    add(input, R"("op": "softmax")");
    add(input, R"("op": "mean", "axes": [1,2])");
    add(input, R"("op": "resize", "mode": "linear", "size": [8,4])");
    add(input, R"("op": "pad", "pads": [0,2,1,0], "mode": "reflect")");
    add(input, R"("op": "transpose", "order": [0,3,1,2])");
    for (const char* op : {R"("add")", R"("concat", "axis": 1)"}) {
      trials.push_back(json_trial(formatted(R"({{"op": {0}, "inputs": [{1}, {1}]}})", op, input)));
    }
  }
  const std::string shorts = R"({"shape": [1,5,7,9], "dtype": "int16", "scale": 0.0002})";
  for (const char* keys : {R"("op": "mean", "axes": [1,2])", R"("op": "softmax")",
                           R"("op": "activation", "activation": "relu6")"}) {
    add(shorts, keys);
  }
  // Channels that fill vectors take other code, as does a matrix of odd sides.
  const std::string vectors =
      R"({"shape": [1,4,4,16], "dtype": "uint8", "scale": 0.03, "zero_point": 99})";
  for (const char* keys : {R"("op": "max_pool", "kernel": 3, "strides": 2, "pads": "same")",
                           R"("op": "mean", "axes": [1,2])", R"("op": "softmax")",
                           R"("op": "transpose", "order": [0,3,1,2])"}) {
    add(vectors, keys);
  }
  add(R"({"shape": [13,35], "dtype": "float16"})", R"("op": "transpose", "order": [1,0])");
  return trials;
}

}  // namespace convrun
