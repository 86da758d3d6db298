#include "harness/cut_loops.h"

#include <cstdlib>

#include "runtime/views.h"

namespace convrun {

bool cuts_long_loops(const DeviceInfo& device) {
  constexpr int kFirstMesaWithLongLoops = 25;
  return device.name.starts_with("llvmpipe") &&
         std::strtol(device.driver.c_str(), nullptr, 10) < kFirstMesaWithLongLoops;
}

void require_whole_loops(Device& device, std::string_view kernel, const Buffer& buffer,
                         const TensorInfo& output, const Expectation& expected) {
  Tensor storage(output.dtype, {output.reach()});
  device.download(buffer, storage.writable_bytes());
  const Tensor actual = read_view(storage, output);
  if (compare(actual, expected.allowing_for(actual), expected.tolerance).passed()) return;
  throw Error(formatted("{} is refused for this layer: its output is wrong on this driver, which "
                        "cuts long loops short",
                        kernel),
              "Use Mesa 25 or later, or another --device.", Fault::device);
}

}  // namespace convrun
