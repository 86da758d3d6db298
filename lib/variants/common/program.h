#pragma once

#include <string>

#include "common/arguments.h"
#include "ops/layer.h"
#include "plan/device_info.h"
#include "plan/plan.h"

namespace convrun {

// A program with what kernels/common/types.cl needs.
Program typed_program(const std::string& file, DType input, DType output, int64_t lanes);
// The same, with an index that spans the layer's tensors, and what define_device() adds.
Program typed_program(const std::string& file, const Layer& layer, int64_t lanes,
                      const DeviceInfo& device);

// Lets the kernels take their forms in PTX, where the device's compiler knows it.
void define_device(Program& program, const DeviceInfo& device);

// The OpenCL C type that holds an element.
std::string storage_type(DType dtype);

// How kernels read a tensor's integers: (stored ^ flip) - zero.
struct Centring {
  int flip = 0;
  int zero = 0;
};
Centring centring_of(const TensorInfo& info);

// For work-items that do not cooperate. The last work-group may have spare ones.
Launch launch_items(Program program, std::string kernel, int64_t items, const DeviceInfo& device,
                    std::vector<Argument> arguments);

// A power of two. It depends on the device alone, since PoCL compiles a kernel again for each size.
int64_t plain_work_group_size(const DeviceInfo& device);

}  // namespace convrun
