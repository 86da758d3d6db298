#pragma once

#include "harness/selftest/random_layers.h"
#include "opencl/device.h"
#include "variants/variant.h"

namespace convrun::test {

// CONVRUN_DEVICE, or else the default.
size_t chosen_device();
Device& device();

// The variants that the device can run; the others are reported as skipped. Setting
// CONVRUN_TEST_KERNEL to a name keeps only that one.
const std::vector<const Variant*>& runnable_variants();

// Whether the device is an old Mesa's, for which the program refuses or avoids `what`. That is
// then reported as skipped.
bool old_mesa_lacks(std::string_view what);

std::vector<Tuning> tunings_of(const std::vector<Offer>& offers);

// None where the variant cannot serve the layer.
std::vector<Tuning> candidates_for(const Variant& variant, const Layer& layer);

// Both as fault_of() does.
void check_plan(Device& runner, const Plan& plan, const Trial& trial);
void check_variant(const Variant& variant, const Tuning& tuning, const Trial& trial);

// With each variant's default tuning. At least one must serve the layer.
void check_all_variants(const Trial& trial);

}  // namespace convrun::test
