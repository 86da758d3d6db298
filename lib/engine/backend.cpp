#include "engine/backend.h"

#include "engine/kernel_choice.h"

namespace convrun {

std::unique_ptr<Backend> open_backend(const BackendOptions& options) {
  check_kernel_request(options.kernel);
  return lowercase(options.device) == "reference" ? open_reference_backend(options)
                                                  : open_device_backend(options);
}

}  // namespace convrun
