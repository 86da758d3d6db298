#include "support/report_check.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/shape.h"
#include "support/catch.h"

namespace convrun::test {

void check_compared(const nlohmann::json& layer, const std::string& against, Match match) {
  INFO(against << ": " << layer.dump());
  CHECK(layer.at("status") == "ok");
  const auto comparisons = layer.value("comparisons", nlohmann::json::array());
  const auto found = std::ranges::find_if(comparisons, [&](const nlohmann::json& comparison) {
    return comparison.value("against", "").ends_with(against);
  });
  const bool was_compared = found != comparisons.end();
  REQUIRE(was_compared);
  CHECK(found->at("passed") == true);
  CHECK(found->at("elements") == element_count(layer.at("output").at("shape").get<Shape>()));
  CHECK(found->at("differing") == 0);
  if (match == Match::exact) CHECK(found->at("max_abs_error") == 0);
}

}  // namespace convrun::test
