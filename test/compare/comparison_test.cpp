#include <algorithm>
#include <cmath>

#include "compare/diagnosis.h"
#include "compare/heat_map.h"
#include "core/random.h"
#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {
namespace {

// Takes an element's value and coordinates.
using Change = std::function<double(double, const Shape&)>;

// Integers saturate.
Tensor changed(const Tensor& tensor, const Change& change) {
  Tensor result(tensor.dtype(), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = change(tensor.at(i), coordinates_of(i, tensor.shape()));
    if (is_float(tensor.dtype())) {
      result.set(i, value);
    } else {
      result.set_integer(i, range_of(tensor.dtype()).clamp(std::llround(value)));
    }
  }
  return result;
}

// Unrelated values, where the coordinates say.
Tensor spoilt(const Tensor& tensor, const std::function<bool(const Shape&)>& is_bad) {
  const Tensor noise = random_tensor(tensor.dtype(), tensor.shape(), 99);
  int64_t next = 0;
  return changed(
      tensor, [&](double value, const Shape& at) { return is_bad(at) ? noise.at(next++) : value; });
}

std::string causes(const Tensor& actual, const Tensor& expected,
                   const Provenance& provenance = {}) {
  return join(diagnose(actual, expected, tolerance_for({}, actual.dtype(), expected), provenance),
              "|");
}

const std::string kBorders = "only at the borders. Check the padding";

}  // namespace

TEST_CASE("an element passes within atol plus rtol of the golden", "[compare]") {
  const Tolerance tolerance{1, 0.25};
  CHECK(tolerance.accepts(11, 8));
  CHECK_FALSE(tolerance.accepts(11.5, 8));
  CHECK_FALSE(tolerance.accepts(8, 5));
  CHECK(tolerance.accepts(NAN, NAN));
  CHECK(tolerance.accepts(HUGE_VAL, HUGE_VAL));
  CHECK_FALSE(tolerance.accepts(NAN, 0));
  CHECK_FALSE(tolerance.accepts(0, NAN));
  CHECK_FALSE(tolerance.accepts(1e300, HUGE_VAL));
  CHECK_FALSE(tolerance.accepts(-HUGE_VAL, HUGE_VAL));
}

TEST_CASE("default tolerances follow the type and the golden's magnitude", "[compare]") {
  const Tensor golden = floats({-1024, 100, HUGE_VAL});
  const auto pair = [&](GivenTolerance given, DType dtype) {
    const Tolerance tolerance = tolerance_for(given, dtype, golden);
    return Numbers{tolerance.atol, tolerance.rtol};
  };
  CHECK(pair({}, DType::int8) == Numbers{0, 0});
  CHECK(pair({}, DType::float32) == Numbers{1024e-5, 1e-4});
  CHECK(pair({}, DType::float16) == Numbers{1024e-4, 2e-3});
  CHECK(pair({0.5, {}}, DType::float32) == Numbers{0.5, 0});
  CHECK(pair({{}, 0.5}, DType::float32) == Numbers{0, 0.5});
}

TEST_CASE("a comparison counts, measures, and lists the worst first", "[compare]") {
  const Tensor expected = tensor_of(DType::int8, {2, 2}, {10, 2, 0, 100});
  const Comparison result =
      compare(tensor_of(DType::int8, {2, 2}, {11, 6, 0, -100}), expected, {1, 0});
  CHECK(result.differing == 2);
  CHECK(result.max_absolute == 200);
  CHECK(result.max_relative == 2);
  REQUIRE(result.worst.size() == 2);
  CHECK(result.worst[0].coordinates == Shape{1, 1});
  CHECK(result.worst[1].actual == 6);
  CHECK_FALSE(compare(expected.reshaped({4}), expected, {}).passed());
  CHECK(causes(expected.reshaped({4}), expected) == Containing{"only the shapes differ"});
}

TEST_CASE("a comparison on several threads merges what each finds", "[compare]") {
  const Tensor expected(DType::float32, {1'000'000});
  Tensor actual(DType::float32, expected.shape());
  for (int64_t i = 0; i < 10; ++i) actual.set(i * 100'000, static_cast<double>(1 + i * 3 % 10));
  const Comparison comparison = compare(actual, expected, {});
  CHECK(comparison.differing == 10);
  CHECK(comparison.max_absolute == 10);
  Numbers worst;
  for (const Difference& difference : comparison.worst) worst.push_back(difference.actual);
  CHECK(worst == Numbers{10, 9, 8, 7, 6});
}

TEST_CASE("swapped layouts are found, in raw dumps too", "[compare]") {
  const Tensor last = random_tensor(GENERATE(DType::uint8, DType::float32), {2, 5, 6, 3}, 1);
  const Tensor first = last.transposed({0, 3, 1, 2});
  const std::string swapped =
      "equal after swapping NCHW and NHWC: the expected tensor has its channels ";
  CHECK(causes(last, first) == swapped + "first");
  CHECK(causes(first, last) == swapped + "last");
  CHECK(causes(last, first.reshaped(last.shape())) == swapped + "first");
  CHECK(causes(first.reshaped(last.shape()), last) == swapped + "last");
  CHECK(causes(last.reshaped(first.shape()), first) == swapped + "first");
}

TEST_CASE("faults at the borders and in the last channels are told apart", "[compare]") {
  const Tensor last = random_tensor(DType::float32, {1, 12, 12, 10}, 1);
  const bool channels_first = GENERATE(false, true);
  const auto causes_where = [&](const std::function<bool(const Shape&)>& is_bad) {
    const auto order =
        channels_first ? std::vector<size_t>{0, 3, 1, 2} : std::vector<size_t>{0, 1, 2, 3};
    return causes(spoilt(last, is_bad).transposed(order), last.transposed(order));
  };
  CHECK(causes_where([](const Shape& at) { return at[1] % 11 == 0 || at[2] % 11 == 0; }) ==
        kBorders);
  CHECK(causes_where([](const Shape& at) { return at[1] == 11; }) == kBorders);
  CHECK(causes_where([](const Shape& at) { return at[2] < 3; }) == kBorders);
  CHECK(causes_where([](const Shape& at) { return at[3] >= 8; }) ==
        formatted("only in the last channels, from 8 of 10 on axis {}. Check how the tail of the "
                  "channels is handled",
                  channels_first ? 1 : 3));
  CHECK(causes_where([](const Shape& at) { return at[3] == 4; }).empty());
  CHECK(causes_where([](const Shape& at) { return at[1] == 5; }).empty());
  CHECK(causes_where([](const Shape& at) { return at[1] == 0 && at[2] == 4; }).empty());
}

TEST_CASE("a layer's own padding shows borders of any width", "[compare]") {
  const LoadedLayer loaded = load_layer(R"("op": "conv2d", "pads": "same", "dilations": 6,
      "input": {"shape": [1, 16, 16, 1]}, "weights": {"shape": [4, 3, 3, 1]})");
  const Tensor golden = random_tensor(DType::float32, loaded.layer.output.shape, 1);
  const Tensor actual = spoilt(golden, [](const Shape& at) {
    return std::min(at[1], at[2]) < 6 || std::max(at[1], at[2]) > 9;
  });
  CHECK(causes(actual, golden, {&loaded.layer, {}}) == kBorders);
}

TEST_CASE("offsets are found, through saturation too", "[compare]") {
  const Tensor bytes = random_tensor(DType::uint8, {1, 9, 9, 8}, 1);
  const Tensor reals = random_tensor(DType::float32, {1, 9, 9, 8}, 1);
  const auto plus = [](double offset) {
    return [offset](double value, const Shape& /*at*/) { return value + offset; };
  };
  CHECK(causes(changed(bytes, plus(-20)), bytes) ==
        Containing{"constant offset: actual is expected -20."});
  CHECK(causes(changed(bytes, plus(1)), bytes) ==
        Containing{"constant offset: actual is expected +1."});
  CHECK(causes(changed(reals, plus(0.25)), reals) == Containing{"expected +0.25. Check the bias"});
  CHECK(causes(random_tensor(DType::int8, bytes.shape(), 1), bytes) ==
        Containing{"int8 against uint8"});
  const Change bias = [](double value, const Shape& at) { return value + std::sin(at[3] + 1); };
  CHECK(causes(changed(reals, bias), reals) ==
        "each channel on axis 3 has an offset of its own. Check the bias");
}

TEST_CASE("a clamp or a wrap-around on either side is saturation", "[compare]") {
  const Tensor reals = random_tensor(DType::float32, {1, 9, 9, 8}, 1);
  const Tensor clamped =
      changed(reals, [](double value, const Shape& /*at*/) { return std::clamp(value, 0.0, 0.5); });
  CHECK(causes(clamped, reals) == Containing{"saturation: actual stops at its range of 0 to 0.5"});
  CHECK(causes(reals, clamped) == Containing{"saturation: expected stops"});

  Tensor saturated(DType::uint8, reals.shape());
  Tensor wrapped(DType::uint8, reals.shape());
  for (int64_t i = 0; i < reals.size(); ++i) {
    const int64_t wide = std::llround(128 + 300 * reals.at(i));
    saturated.set_integer(i, range_of(DType::uint8).clamp(wide));
    wrapped.set_integer(i, (wide + 256) % 256);
  }
  CHECK(causes(wrapped, saturated) == Containing{"only where expected is at its type's limit"});
  // Outputs that were never written are not that.
  const Tensor holes =
      changed(wrapped, [](double value, const Shape& at) { return at[3] == 2 ? 0 : value; });
  CHECK(causes(holes, wrapped).empty());
}

TEST_CASE("noise gets no cause", "[compare]") {
  const DType dtype = GENERATE(DType::uint8, DType::int8, DType::float32);
  const Shape shape = GENERATE(Shape{1, 8, 8, 4}, Shape{2, 3, 7, 7}, Shape{6, 40}, Shape{200});
  const uint64_t one_in = GENERATE(1, 4, 50);
  // As after a ReLU, half of the values lie on a bound.
  const bool rectified = GENERATE(false, true);
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Tensor golden =
        changed(random_tensor(dtype, shape, seed), [&](double value, const Shape& /*at*/) {
          return rectified ? std::max(value, dtype == DType::uint8 ? 128.0 : 0.0) : value;
        });
    uint64_t next = 0;
    const Tensor actual = spoilt(
        golden, [&](const Shape& /*at*/) { return random_bits(seed + 100, next++) % one_in == 0; });
    const std::string named = causes(actual, golden);
    CAPTURE(name_of(dtype), shape, one_in, rectified, seed, named);
    CHECK(named.empty());
  }
}

TEST_CASE("scattered steps of one are named, and nothing else", "[compare]") {
  const Tensor golden = random_tensor(DType::int8, {1, 9, 9, 8}, 1);
  uint64_t next = 0;
  const Tensor actual = changed(golden, [&](double value, const Shape& /*at*/) {
    const uint64_t draw = random_bits(5, next++) % 50;
    return value + (draw < 2 ? 2 * static_cast<double>(draw) - 1 : 0);
  });
  CHECK(causes(actual, golden) == "all are off by one, as from rounding in another way");
}

TEST_CASE("a heat map is black where all pass, and hottest at the worst", "[compare]") {
  const Tensor expected(DType::int8, {1, 2, 1, 3});
  const Tensor actual = tensor_of(DType::int8, expected.shape(), {1, 0, 2, 0, -100, 0});
  const Tensor map = draw_heat_map(actual, expected, {1, 0}, 1);
  CHECK(map.shape() == Shape{1, 3, 3});
  CHECK(numbers_of(map) == Numbers{0, 0, 0, 255, 255, 255, 165, 0, 0});
}

}  // namespace convrun::test
