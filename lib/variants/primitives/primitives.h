#pragma once

// The plans of the primitives between convolutions. Sizes are arguments of their kernels, so that
// layers share programs.

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun::primitives {

Plan plan_of(const Copy& copy, const Layer& layer, const DeviceInfo& device);
Plan plan_of(const Window& window, const Layer& layer, const DeviceInfo& device);
Plan plan_of(const Reduce& reduce, const Layer& layer, const DeviceInfo& device);
Plan plan_of(const Sample& sample, const Layer& layer, const DeviceInfo& device);
Plan plan_of(const Product& product, const Layer& layer, const DeviceInfo& device);
Plan plan_of(const Lookup& lookup, const Layer& layer, const DeviceInfo& device);

// Whether those plans follow the views that the layer's tensors have.
bool follows_views(const Copy& copy, const Layer& layer);
bool follows_views(const Window& window, const Layer& layer);
bool follows_views(const Reduce& reduce, const Layer& layer);
bool follows_views(const Sample& sample, const Layer& layer);
inline bool follows_views(const Product& /*product*/, const Layer& /*layer*/) { return false; }
inline bool follows_views(const Lookup& /*lookup*/, const Layer& /*layer*/) { return false; }

// Adds the launches that move a piece from one buffer to another, byte for byte.
void add_move(Plan& plan, const CopyPiece& piece, DType dtype, BufferRef from, BufferRef to,
              const DeviceInfo& device);

}  // namespace convrun::primitives
