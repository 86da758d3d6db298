#pragma once

#include <string>
#include <vector>

#include "variants/variant.h"

namespace convrun {

struct Choice {
  const Variant* variant = nullptr;
  Tuning tuning;
  std::string reason;
};

// `request` is --kernel: a variant's name, "portable", or empty.
void check_kernel_request(const std::string& request);
bool is_requested(const Variant& variant, const std::string& request);

// The variants that can run the layer, best first, each with its default tuning. Never empty: it
// throws with the reason instead.
std::vector<Choice> choose_kernels(const Layer& layer, const DeviceInfo& device,
                                   const std::string& request);

}  // namespace convrun
