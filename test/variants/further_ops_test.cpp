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
