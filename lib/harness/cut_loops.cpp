#include "harness/cut_loops.h"

namespace convrun {

bool cuts_long_loops(const DeviceInfo& device) {
  constexpr int kFirstMesaWithLongLoops = 25;
  return device.name.starts_with("llvmpipe") && device.is_mesa_before(kFirstMesaWithLongLoops);
}

void require_whole_loops(Device& device, std::string_view kernel, const Buffer& buffer,
                         const TensorInfo& output, const Expectation& expected) {
  if (compare_buffer(device, buffer, output, expected).passed()) return;
  throw Error(formatted("{} is refused for this layer: its output is wrong on this driver, which "
                        "cuts long loops short",
                        kernel),
              "Use Mesa 25 or later, or another --device.", Fault::device);
}

}  // namespace convrun
