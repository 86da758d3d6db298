#include "runtime/linking.h"

#include "support/catch.h"

namespace convrun::test {
namespace {

constexpr double kStartUs = 3;

std::string links_among(const std::vector<StepTimes>& steps) {
  std::string marks;
  for (const bool is_link : quickest_links(steps, kStartUs)) marks += is_link ? 'L' : '-';
  return marks;
}

}  // namespace

TEST_CASE("small steps become links, and large ones keep their kernels", "[linking]") {
  const StepTimes small{4, 2};
  const StepTimes large{50, 200};
  const StepTimes unfit{4, {}};
  CHECK(links_among({}).empty());
  CHECK(links_among({small, small, small}) == "LLL");
  CHECK(links_among({large, small, small, large}) == "-LL-");
  CHECK(links_among({small, small, unfit, small, small}) == "LL-LL");
  CHECK(links_among({large, small, large}) == "---");
}

TEST_CASE("a slower link is taken only where the host's launches bind the pass", "[linking]") {
  const StepTimes slower{3, 4};
  CHECK(links_among({slower, slower, slower, slower}) == "LLLL");
  CHECK(links_among({{100, {}}, slower, slower, slower, slower}) == "-----");
}

}  // namespace convrun::test
