// The ops that pick or repeat cells.

#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

const std::string kTwoRows = R"("input": {"values": [[1, 2, 3, 4], [5, 6, 7, 8]]}, )";

}  // namespace

TEST_CASE("slice takes the cells that Python would", "[reference]") {
  const auto sliced = [](const std::string& keys) {
    return compute(kTwoRows + R"("op": "slice", )" + keys);
  };
  CHECK(numbers_of(sliced(R"("begin": [1])")) == Numbers{5, 6, 7, 8});
  CHECK(numbers_of(sliced(R"("axes": [-1], "begin": [-3], "end": [99], "strides": [2])")) ==
        Numbers{2, 4, 6, 8});
  CHECK(numbers_of(sliced(R"("strides": [-1, -3])")) == Numbers{8, 5, 4, 1});
  CHECK(numbers_of(sliced(R"("axes": [1], "begin": [2], "end": [0], "strides": [-1])")) ==
        Numbers{3, 2, 7, 6});
  const Tensor column = sliced(R"("axes": [1], "begin": [-1], "drop_axes": [1])");
  CHECK(column.shape() == Shape{2});
  CHECK(numbers_of(column) == Numbers{4, 8});
}

TEST_CASE("gather and tile repeat cells", "[reference]") {
  CHECK(outputs_of(kTwoRows + R"("op": "gather", "indices": [3, 1, -4, 0, 0])") ==
        Numbers{4, 2, 1, 1, 1, 8, 6, 5, 5, 5});
  const Tensor tiled =
      compute(R"("input": {"values": [[1], [2]]}, "op": "tile", "repeats": [2, 1, 2])");
  CHECK(tiled.shape() == Shape{2, 2, 2});
  CHECK(numbers_of(tiled) == Numbers{1, 1, 2, 2, 1, 1, 2, 2});
}

TEST_CASE("take's indices count from either end, and stop at the ends", "[reference]") {
  const Tensor taken = compute(R"("op": "take", "inputs": [{"values": [[1, 2, 3], [4, 5, 6]]},
      {"values": [[2, -3], [9, -9]], "dtype": "int32"}])");
  CHECK(taken.shape() == Shape{2, 2, 2});
  CHECK(numbers_of(taken) == Numbers{3, 1, 3, 1, 6, 4, 6, 4});
}

TEST_CASE("matmul takes one matrix for a whole batch", "[reference]") {
  const Tensor product = compute(R"("op": "matmul",
      "inputs": [{"values": [[[1, 2]], [[3, 4]]]}, {"values": [[1, 0, 10], [0, 1, 100]]}])");
  CHECK(product.shape() == Shape{2, 1, 3});
  CHECK(numbers_of(product) == Numbers{1, 2, 210, 3, 4, 430});
  CHECK(error_of([] {
          compute(R"("op": "matmul", "inputs": [{"shape": [2, 1, 1, 1]}, {"shape": [3, 1, 1]}])");
        }) == Containing{"have no product"});
}

TEST_CASE("space_to_depth orders a block's cells as either framework does", "[reference]") {
  const std::string layer = R"("op": "space_to_depth", "block_size": 2,
      "input": {"values": [[[1, 10], [2, 20]], [[3, 30], [4, 40]]]})";
  CHECK(outputs_of(layer) == Numbers{1, 10, 2, 20, 3, 30, 4, 40});
  CHECK(outputs_of(layer + R"(, "mode": "crd")") == Numbers{1, 2, 3, 4, 10, 20, 30, 40});
}

TEST_CASE("a wrong slice, gather or tile names its key", "[reference]") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {R"("op": "slice", "begin": [2])", "begin = [2]: leaves an axis empty"},
      {R"("op": "slice", "strides": [0])", "strides = [0]: has a step of 0"},
      {R"("op": "slice", "begin": [0], "end": [1, 1])", "begin = [0]: has 1 value, and another"},
      {R"("op": "slice", "axes": [1, -1])", "names an axis twice"},
      {R"("op": "slice", "drop_axes": [0])", "axis 0 keeps 2 cells"},
      {R"("op": "gather", "indices": [0, 4])", "indices[1] = 4: not a valid value"},
      {R"("op": "gather", "indices": [])", "leaves an axis empty"},
      {R"("op": "tile", "repeats": [0])", "repeats[0] = 0"},
      {R"("op": "tile", "repeats": [16777216, 16777216])", "more than 2^36 elements"}};
  for (const auto& row : rows) {
    CHECK(error_of([&] { load_layer(kTwoRows + row.first); }) == Containing{row.second});
  }
}

}  // namespace convrun::test
