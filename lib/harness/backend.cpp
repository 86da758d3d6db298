#include "harness/backend.h"

#include "runtime/kernel_choice.h"

namespace convrun {

void require_room(const Layer& layer, const DeviceInfo& device) {
  const auto require = [&device](const std::string& what, int64_t needed, int64_t room,
                                 std::string_view where) {
    if (needed <= room) return;
    throw Error(formatted("{} takes {}, and {} has room for {}{}", what, size_in_words(needed),
                          device.name, size_in_words(room), where),
                "Split the batch, or use a --device with more memory.", Fault::device);
  };
  std::vector<TensorInfo> tensors = layer.inputs;
  tensors.push_back(layer.output);
  for (const TensorInfo& tensor : tensors) {
    require(to_string(tensor), tensor.byte_size(), device.max_buffer_bytes, " in one tensor");
  }
  require("the layer", static_cast<int64_t>(byte_count(layer)), device.global_bytes, "");
}

std::unique_ptr<Backend> open_backend(const BackendOptions& options) {
  check_kernel_request(options.kernel);
  return lowercase(options.device) == "reference" ? open_reference_backend(options)
                                                  : open_device_backend(options);
}

}  // namespace convrun
