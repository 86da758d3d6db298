#pragma once

#include <string>

#include "support/random_layers.h"

namespace convrun::test {

// The layer of a config that names no files.
Trial json_trial(const std::string& config);

}  // namespace convrun::test
