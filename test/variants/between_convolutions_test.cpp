#include "support/catch.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

constexpr std::array kTypes{DType::float32, DType::float16, DType::uint8, DType::int8};
constexpr std::array kConventions{"tflite", "litert", "onnx", "xnnpack", "tflite_single"};

std::string tensor(DType dtype, const std::string& shape, int variation = 0) {
  const std::string quantization =
      formatted(R"(, "scale": {}, "zero_point": {})", 0.031 + 0.017 * variation,
                range_of(dtype).low + 120 + 9 * variation);
  return formatted(R"({{"shape": {}, "dtype": "{}"{}}})", shape, name_of(dtype),
                   is_8bit(dtype) ? quantization : "");
}

Trial trial_of(const std::string& keys) {
  const LoadedLayer loaded = load_layer(keys);
  return {keys, loaded.layer, loaded.inputs()};
}

// Under every convention, if the type has any.
void check(DType dtype, const std::string& keys) {
  for (const char* rounding : kConventions) {
    check_all_variants(trial_of(formatted(R"({}, "rounding": "{}")", keys, rounding)));
    if (!is_8bit(dtype)) return;
  }
}

void check(DType dtype, const std::string& shape, const std::string& keys) {
  check(dtype, formatted(R"("input": {}, {})", tensor(dtype, shape), keys));
}

std::string rescaled(DType dtype, double scale) {
  return is_8bit(dtype) ? formatted(R"(, "output": {{"scale": {}, "zero_point": 101}})", scale)
                        : "";
}

}  // namespace

TEST_CASE("binary layers broadcast either input", "[variants][primitives]") {
  const std::vector<std::pair<std::string, std::string>> shapes{{"[2,5,7,9]", "[2,5,7,9]"},
                                                                {"[2,5,7,9]", "[9]"},
                                                                {"[]", "[3,50]"},
                                                                {"[2,1,7,1]", "[5,1,9]"},
                                                                {"[1]", "[1,1]"}};
  for (const DType dtype : kTypes) {
    for (const auto& [first, second] : shapes) {
      for (const char* op :
           {R"("add", "activation": "relu6")", R"("sub")", R"("mul")", R"("div")"}) {
        check(dtype, formatted(R"("op": {}, "inputs": [{}, {}]{})", op, tensor(dtype, first),
                               tensor(dtype, second, 1), rescaled(dtype, 0.09)));
      }
    }
  }
}

TEST_CASE("pools are right at every border", "[variants][primitives]") {
  const std::vector<std::pair<std::string, std::string>> windows{
      {"[2,9,8,5]", R"("kernel": 3, "strides": 2, "pads": "same", "activation": "relu")"},
      {"[2,5,9,8]", R"("kernel": [2,3], "dilations": 2, "pads": [1,2,0,1], "layout": "nchw")"},
      {"[1,8,9,3]", R"("kernel": 3, "strides": 2, "pads": [1,0], "ceil_mode": true)"},
      {"[1,4,5,6,3]", R"("kernel": 2, "pads": "same_lower")"},
      {"[31,3]", R"("kernel": [4], "strides": 3)"},
      {"[1,7,7,40]", R"("kernel": 7)"}};
  for (const DType dtype : kTypes) {
    for (const auto& [shape, keys] : windows) {
      check(dtype, shape, R"("op": "max_pool", )" + keys);
      check(dtype, shape, R"("op": "average_pool", )" + keys);
      check(dtype, shape,
            R"("op": "average_pool", "count_pads": true, )" + keys + rescaled(dtype, 0.011));
    }
  }
}

TEST_CASE("a mean takes any two runs of axes", "[variants][primitives]") {
  for (const DType dtype : kTypes) {
    for (const char* axes : {"[1,2]", "[-1]", "[0,2]", "[1,3]", "[0,1,2,3]", "[]"}) {
      check(dtype, "[3,17,19,6]",
            formatted(R"("op": "mean", "axes": {}{})", axes, rescaled(dtype, 0.004)));
    }
  }
}

TEST_CASE("a long mean of values far from zero stays accurate", "[variants][primitives]") {
  if (old_mesa_lacks("long loops")) return;
  Trial trial = trial_of(R"("op": "mean", "axes": [0], "input": {"shape": [10000000]})");
  for (int64_t i = 0; i < trial.inputs[0].size(); ++i) trial.inputs[0].set(i, 0.1);
  check_all_variants(trial);
}

TEST_CASE("an average may count more than 2^32 cells of padding", "[variants][primitives]") {
  for (const DType dtype : {DType::float32, DType::int8}) {
    check(dtype, "[1,2,2,1]",
          R"("op": "average_pool", "kernel": 65536, "pads": "same", "count_pads": true)");
  }
}

TEST_CASE("softmax runs along any axis", "[variants][primitives]") {
  for (const DType dtype : kTypes) {
    check(dtype, "[3,1001]", R"("op": "softmax", "beta": 3)");
    check(dtype, "[1,30000]", R"("op": "softmax", "beta": 0.01)");
    check(dtype, "[4,5,60]", R"("op": "softmax", "axis": 1)");
    check(dtype, "[70,2]", R"("op": "softmax")" + rescaled(dtype, 0.01));
  }
}

TEST_CASE("moving layers keep every element", "[variants][primitives]") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int8, DType::int32}) {
    check(dtype, "[2,3,4,5]", R"("op": "reshape", "shape": [6,-1])");
    check(dtype, "[]", R"("op": "reshape", "shape": [1,1])");
    check(dtype, "[2,3,1,4,5]", R"("op": "transpose", "order": [3,4,2,0,1])");
    check(dtype, "[2,3,4,18]", R"("op": "depth_to_space", "block_size": 3)");
    check(dtype, "[8,3,5]", R"("op": "depth_to_space", "block_size": 2, "layout": "nchw")");
    for (const std::string_view mode : kBorderNames.all()) {
      check(dtype, "[1,3,6,2]",
            formatted(R"("op": "pad", "pads": [[1,0],[7,8],[-2,2],0], "mode": "{}", "value": 2)",
                      mode));
    }
  }
}

TEST_CASE("concat joins along any axis, and rescales bytes", "[variants][primitives]") {
  for (const DType dtype : kTypes) {
    for (const auto& [axis, shape] : {std::pair{0, "[1,3,4]"}, {1, "[2,7,4]"}, {-1, "[2,3,1]"}}) {
      check(dtype, formatted(R"("op": "concat", "axis": {}, "inputs": [{}, {}, {}])", axis,
                             tensor(dtype, "[2,3,4]"), tensor(dtype, shape, 1),
                             tensor(dtype, "[2,3,4]", -1)));
    }
  }
}

TEST_CASE("resize has every mode and every kind of coordinates", "[variants][primitives]") {
  for (const DType dtype : kTypes) {
    for (const char* mode : {"nearest", "linear", "cubic"}) {
      const std::string op = formatted(R"("op": "resize", "mode": "{}", )", mode);
      for (const std::string_view coordinates : kCoordinateNames.all()) {
        const bool crops = coordinates == kCoordinateNames.of(Coordinates::crop);
        check(dtype, "[2,5,9,3]",
              formatted(R"({}"size": [13,4], "coordinates": "{}"{})", op, coordinates,
                        crops ? R"(, "crop": [-0.2,0.1,0.9,1.3], "value": 0.5)" : ""));
      }
      check(dtype, "[1,2,3,4,5]", op + R"("scales": [2,0.6,1.5], "layout": "ncdhw")");
    }
  }
}

TEST_CASE("NaN and infinities go through the primitives", "[variants][primitives]") {
  const std::string input = R"({"values": [[[1],["nan"],[2],["-inf"],["-inf"],[3],["inf"],[4]]]})";
  for (const char* keys :
       {R"("op": "max_pool", "kernel": [2], "activation": "relu")",
        R"("op": "average_pool", "kernel": [2])", R"("op": "resize", "scales": [2])",
        R"("op": "pad", "pads": [0,1,0], "value": "-inf")"}) {
    check(DType::float32, formatted(R"("input": {}, {})", input, keys));
  }
  check(DType::float32,
        R"("op": "softmax", "input": {"values": [[1,"nan"],["-inf",2],[1e4,9999]]})");
}

}  // namespace convrun::test
