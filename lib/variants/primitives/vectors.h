#pragma once

// What the primitives' planners share: vectors, indices and programs.

#include <string>

#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"
#include "primitives/arguments.h"

namespace convrun::primitives {

inline constexpr int64_t kVectorBytes = 16;

Divisor divisor_of(int64_t value);

// So many work-items keep a GPU busy.
inline int64_t filling_items(const DeviceInfo& device) { return 1024 * device.compute_units; }

// The most lanes, up to `most`, that a run is whole vectors of. A CPU, which is slow to compile,
// gets that most or 1.
int64_t lanes_for(int64_t run, int64_t most, const DeviceInfo& device);

// A file of kernels/primitives/, with an index that counts to `span`.
Program program_of(const std::string& name, DType dtype, int64_t lanes, int64_t span);

// The same, for a kernel that computes with the layer's elements.
Program program_of(const std::string& name, const Layer& layer, int64_t lanes,
                   const DeviceInfo& device);

// The type whose programs move the elements of this one, and of all others of its size.
DType moved_as(DType dtype);

// Of the layer's buffers.
int64_t longest_reach(const Layer& layer);

// One element, repeated to fill a word.
uint32_t word_of(const Tensor& element);

// Whether the tensor's runs of `inner` elements are evenly spaced, and if so, how far apart.
bool has_even_runs(const TensorInfo& tensor, int64_t inner);
int64_t run_pitch(const TensorInfo& tensor, int64_t inner);

}  // namespace convrun::primitives
