#include "compare/golden_scale.h"

#include "compare/comparison.h"
#include "support/catch.h"
#include "support/project.h"

namespace convrun::test {

TEST_CASE("a golden's scale leaves out what stands far above the rest", "[compare]") {
  CHECK(golden_scale(floats({1, -3, 0, -1e10})) == 3);
  CHECK(golden_scale(floats({2, -1e10, -1e10, -1e10})) == 2);
  CHECK(golden_scale(floats({1, 2, 3, 4, 5, 1e8, 1e9, -1e30})) == 5);
  CHECK(golden_scale(floats({0x1p-10, 1e9})) == 0x1p-10);
  CHECK(golden_scale(floats({0, 0, -1e10})) == 1);
  CHECK(golden_scale(floats({20, -65504})) == 20);
}

TEST_CASE("an honest golden's scale is its largest magnitude", "[compare]") {
  CHECK(golden_scale(floats({1, 1e-9, 1e-20, 0})) == 1);        // a softmax
  CHECK(golden_scale(floats({2040, 3e-5, -1e-4, 0})) == 2040);  // an edge between flat areas
  CHECK(golden_scale(floats({3, 2e4, -5e5, 1e6})) == 1e6);      // one sum happens to cancel
  CHECK(golden_scale(floats({1, 100, 1e4, 1e6})) == 1e6);       // an exponential
  CHECK(golden_scale(floats({-1e10, -1e10})) == 1e10);
  CHECK(golden_scale(floats({HUGE_VAL, NAN, 2})) == 2);
  CHECK(golden_scale(floats({NAN})) == 0);
}

TEST_CASE("a comparison has its signal-to-noise ratio and cosine", "[compare]") {
  const Comparison near = compare(floats({3, 4.5, NAN}), floats({3, 4, NAN}), {});
  CHECK(std::abs(near.sqnr_db - 20) < 1e-12);
  CHECK(std::abs(near.cosine - 27 / (5 * std::sqrt(29.25))) < 1e-12);
  CHECK(compare(floats({0, 0}), floats({0, 0}), {}).sqnr_db == HUGE_VAL);
  CHECK(compare(floats({0, 1}), floats({0, 0}), {}).cosine == 0);
  CHECK(compare(floats({NAN, 1}), floats({1, 1}), {}).sqnr_db == -HUGE_VAL);
}

}  // namespace convrun::test
