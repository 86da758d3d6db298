#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace convrun::test {

enum class Match { exact, within_tolerance };

// For a layer of a JSON report: it is ok, and all of its output was compared with `against`, which
// is "reference" or the end of a golden's path.
void check_compared(const nlohmann::json& layer, const std::string& against, Match match);

}  // namespace convrun::test
