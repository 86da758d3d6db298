#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace convrun::test {

// A config with a few values changed to extreme ones, or cut down to one layer. Changes to bytes
// alone mostly end as syntax errors. Nothing if the text is no JSON.
std::optional<std::string> mutated_config(std::string_view text, uint64_t seed);

}  // namespace convrun::test
