// Slices, totals, casts, conditions and the rarer arithmetic, on the device.

#include "support/catch.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

void check_keys(const std::string& keys) {
  const LoadedLayer loaded = load_layer(keys);
  check_all_variants({keys, loaded.layer, loaded.inputs()});
}

}  // namespace

TEST_CASE("slices, gathers and tiles are right on the device", "[variants][further]") {
  for (const char* keys : {R"("op": "slice", "axes": [1, 3], "begin": [1, 8], "end": [4, 24])",
                           R"("op": "slice", "begin": [1, -1, 0, -2], "strides": [1, -2, 3, -1])",
                           R"("op": "gather", "axis": 2, "indices": [6, 0, 0, 0, 1, 3, 5, -1])",
                           R"("op": "tile", "repeats": [2, 1, 3, 2])"}) {
    check_keys(formatted(R"("input": {{"shape": [2, 5, 7, 32], "dtype": "float16"}}, {})", keys));
  }
}

TEST_CASE("computed indices take cells on the device", "[variants][further]") {
  for (const char* dtype : {"float32", "float16", "int8"}) {
    check_keys(formatted(R"("op": "take", "axis": 1, "inputs": [
        {{"shape": [3, 7, 5], "dtype": "{}"}},
        {{"values": [[6, 0, -1], [-7, 2147483647, -2147483648]], "dtype": "int32"}}])",
                         dtype));
  }
}

TEST_CASE("products of matrices are right on the device", "[variants][further]") {
  for (const char* inputs :
       {R"({"shape": [2, 3, 9, 33]}, {"shape": [2, 3, 33, 19]})",
        R"({"shape": [1, 5]}, {"shape": [3, 5, 1]})",
        R"({"shape": [2, 4, 7], "dtype": "float16"}, {"shape": [7, 16], "dtype": "float16"})",
        R"({"shape": [5, 90], "dtype": "int32"}, {"shape": [90, 11], "dtype": "int32"})"}) {
    check_keys(formatted(R"("op": "matmul", "inputs": [{}])", inputs));
  }
}

TEST_CASE("the Arm Compute Library's two roundings are right on the device",
          "[variants][further]") {
  for (const char* kernel : {"2", "[5, 6]"}) {
    check_keys(formatted(R"("op": "average_pool", "rounding": "acl", "kernel": {},
        "input": {{"shape": [2, 5, 6, 40], "dtype": "int8", "scale": 0.1, "zero_point": 3}},
        "output": {{"scale": 0.017}})",
                         kernel));
  }
  check_keys(R"("op": "quantize", "rounding": "acl", "output": {"scale": 0.0077, "zero_point": 127},
      "input": {"shape": [4000], "dtype": "float16"})");
}

TEST_CASE("totals are right on the device", "[variants][further]") {
  const std::string floats = R"("input": {"shape": [3, 9, 20]}, "axes": [1])";
  const std::string bytes = R"("input": {"shape": [2, 9], "dtype": "int8"}, "axes": [1])";
  for (const char* total : {"sum", "product", "max", "min"}) {
    check_keys(formatted(R"("op": "reduce_{}", {})", total, floats));
  }
  for (const char* total : {"max", "min"})
    check_keys(formatted(R"("op": "reduce_{}", {})", total, bytes));
  check_keys(
      R"("op": "reduce_min", "input": {"values": [[1, "nan", 0], [3, "inf", 2]]}, "axes": [1])");
  // Long enough to be split into parts.
  check_keys(R"("op": "reduce_min", "input": {"shape": [1048576]}, "axes": [0])");
}

TEST_CASE("float and int32 arithmetic is right at its edges", "[variants][further]") {
  for (const char* op : {"minimum", "maximum", "pow", "squared_difference"}) {
    check_keys(formatted(R"("op": "{}", "inputs": [{{"values": [[-2], [0], [1.5], ["nan"]]}},
                                                   {{"values": [-1, 0, 0.5, 3]}}])",
                         op));
  }
  for (const char* op : {"sub", "mul", "div", "maximum"}) {
    check_keys(formatted(R"("op": "{}", "inputs": [
        {{"values": [[-2147483648], [-7], [2147483647]], "dtype": "int32"}},
        {{"values": [-1, 0, 2, 70000]}}])",
                         op));
  }
  check_keys(
      R"("op": "squared_difference", "output": {"scale": 0.4, "zero_point": -128}, "inputs": [
      {"shape": [500], "dtype": "int8", "scale": 0.04}, {"shape": [500], "scale": 0.03}])");
}

TEST_CASE("casts and conditions are right on the device", "[variants][further]") {
  const std::string reals =
      R"({"values": [-1.9, 2.9, 300.5, 40000, -1e20, 1e20, "nan", 0], "dtype": "float32"})";
  for (const char* dtype : {"int32", "int16", "uint8"}) {
    check_keys(
        formatted(R"("op": "cast", "input": {}, "output": {{"dtype": "{}"}})", reals, dtype));
  }
  for (const char* dtype : {"int8", "uint8"}) {
    check_keys(formatted(R"("op": "cast", "input": {{"shape": [99], "dtype": "{}"}},
                            "output": {{"dtype": "float16"}})",
                         dtype));
  }
  for (const char* relation : {"not_equal", "less_equal"}) {
    check_keys(formatted(R"("op": "compare", "relation": "{}", "inputs": [{}, {{"values": [0]}}])",
                         relation, reals));
  }
  check_keys(formatted(R"("op": "select", "inputs": [{{"values": [[0], [5]], "dtype": "int32"}},
                          {}, {{"values": [7], "dtype": "float32"}}])",
                       reals));
}

}  // namespace convrun::test
