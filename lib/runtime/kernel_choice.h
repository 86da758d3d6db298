#pragma once

#include <string>
#include <vector>

#include "variants/variant.h"

namespace convrun {

struct Choice {
  const Variant* variant = nullptr;
  Tuning tuning;
  std::string reason;
  std::vector<Offer> offers = {};  // all of its variant's
};

// `request` is --kernel: a variant's name, "portable", or empty.
void check_kernel_request(const std::string& request);
bool is_requested(const Variant& variant, const std::string& request);

// The variants that can run the layer, each with its cheapest offer, and the cheapest of them
// first. Never empty: it throws with the reason instead.
std::vector<Choice> choose_kernels(const Layer& layer, const DeviceInfo& device,
                                   const std::string& request);

}  // namespace convrun
