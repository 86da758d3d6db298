// Arithmetic on integers, casts, conditions and totals.

#include <cmath>

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

Numbers of_pair(const std::string& op, const std::string& dtype, const std::string& first,
                const std::string& second, const std::string& keys = {}) {
  return outputs_of(
      formatted(R"("op": "{}", "inputs": [{{"dtype": "{}", "values": {}}}, {{"values": {}}}]{})",
                op, dtype, first, second, keys));
}

Numbers cast_of(const std::string& values, const std::string& from, const std::string& to) {
  return outputs_of(formatted(
      R"("op": "cast", "input": {{"values": {}, "dtype": "{}"}}, "output": {{"dtype": "{}"}})",
      values, from, to));
}

}  // namespace

TEST_CASE("minimum, maximum, pow and squared_difference broadcast", "[reference]") {
  CHECK(of_pair("minimum", "float32", "[1, 5]", "[3]") == Numbers{1, 3});
  CHECK(of_pair("maximum", "float32", "[1, 5]", "[3]") == Numbers{3, 5});
  CHECK(of_pair("pow", "float32", "[-2, 4]", "[3, -0.5]") == Numbers{-8, 0.5});
  CHECK(of_pair("squared_difference", "float32", "[1, 6]", "[3]") == Numbers{4, 9});
  for (const double value : of_pair("maximum", "float32", R"(["nan", 1])", R"([1, "nan"])")) {
    CHECK(std::isnan(value));
  }
}

TEST_CASE("int32 arithmetic wraps, and divides toward zero", "[reference]") {
  CHECK(of_pair("add", "int32", "[2147483647]", "[1]") == Numbers{-2147483648.0});
  CHECK(of_pair("mul", "int32", "[65537]", "[65536]") == Numbers{65536});
  CHECK(of_pair("div", "int32", "[-7, 7, -2147483648]", "[2, 0, -1]") ==
        Numbers{-3, 0, -2147483648.0});
}

TEST_CASE("cast cuts fractions off, and wraps integers", "[reference]") {
  CHECK(cast_of(R"([-1.9, 2.9, 1e20, "nan"])", "float32", "int32") ==
        Numbers{-1, 2, 2147483647, 0});
  CHECK(cast_of("[-1, 256, 300]", "int32", "uint8") == Numbers{255, 0, 44});
  CHECK(cast_of("[200, 127]", "uint8", "int8") == Numbers{-56, 127});
  CHECK(cast_of("[-128]", "int8", "float16") == Numbers{-128});
}

TEST_CASE("compare gives truths, which select takes", "[reference]") {
  const std::vector<std::pair<std::string, Numbers>> rows{
      {"equal", {0, 1, 0, 0}},      {"not_equal", {1, 0, 1, 1}}, {"less", {1, 0, 0, 0}},
      {"less_equal", {1, 1, 0, 0}}, {"greater", {0, 0, 1, 0}},   {"greater_equal", {0, 1, 1, 0}}};
  for (const auto& [relation, truths] : rows) {
    CHECK(of_pair("compare", "float32", R"([1, 2, 3, "nan"])", "[2]",
                  formatted(R"(, "relation": "{}")", relation)) == truths);
  }
  CHECK(outputs_of(R"("op": "select", "inputs": [{"values": [[0], [7]], "dtype": "int32"},
      {"values": [1, 2]}, {"values": [9]}])") == Numbers{9, 9, 1, 2});
}

TEST_CASE("totals run over their axes", "[reference]") {
  const auto total = [](const std::string& op) {
    return outputs_of(formatted(
        R"("op": "reduce_{}", "axes": [0], "input": {{"values": [[1, -2], [3, 4]]}})", op));
  };
  CHECK(total("sum") == Numbers{4, 2});
  CHECK(total("product") == Numbers{3, -8});
  CHECK(total("max") == Numbers{3, 4});
  CHECK(total("min") == Numbers{1, -2});
}

}  // namespace convrun::test
