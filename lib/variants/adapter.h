#pragma once

// Lets every variant take a graph's layers. What a variant does not do itself becomes a launch
// beside its own: a prologue or an epilogue a layer by itself, and a view a dense copy. An
// expansion is the exception: it is fused only where a variant takes it.

#include "variants/variant.h"

namespace convrun {

// These stand for the variant's cannot_serve(), offers() and plan().
Objection adapted_objection(const Variant& variant, const Layer& layer);
std::vector<Offer> adapted_offers(const Variant& variant, const Layer& layer,
                                  const DeviceInfo& device);
Plan adapted_plan(const Variant& variant, const Layer& layer, const DeviceInfo& device,
                  const Tuning& tuning);

}  // namespace convrun
