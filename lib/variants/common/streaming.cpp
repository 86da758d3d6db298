#include "variants/common/streaming.h"

namespace convrun {
namespace {

// An H100's, which OpenCL does not tell. Each half serves half the multiprocessors.
constexpr int64_t kL2Bytes = 50 << 20;

}  // namespace

bool overflows_cache(const Layer& layer) { return byte_count(layer) > 0.8 * kL2Bytes; }

Streamed streamed_tensor(const Layer& layer, const DeviceInfo& device) {
  if (device.nvidia_sm != 90 || !overflows_cache(layer)) return Streamed::neither;
  // The output comes first, since the next layer reads it.
  if (layer.output.byte_size() <= kL2Bytes / 2) return Streamed::input;
  return layer.input().byte_size() <= kL2Bytes / 2 ? Streamed::output : Streamed::neither;
}

}  // namespace convrun
