#pragma once

// convrun's own readers, on any bytes. Each returns normally or throws an Error: anything else, a
// sanitizer's report included, is a finding.

#include <string_view>

#include "core/names.h"

namespace convrun::test {

using FuzzTarget = void (*)(std::string_view bytes);

// "config", "npy", "image", "tflite" and "onnx".
const Names<FuzzTarget>& fuzz_targets();

// Whether the bytes may rightly ask for gigabytes, as a config's random tensor does.
bool may_be_large(FuzzTarget target);

}  // namespace convrun::test
