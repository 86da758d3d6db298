// One layer in the Arm Compute Library's OpenCL functions, for framework_check/acl.py to call.

#include <cstdio>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "arm_compute/core/CL/CLKernelLibrary.h"
#include "arm_compute/core/KernelDescriptors.h"
#include "arm_compute/runtime/CL/CLScheduler.h"
#include "arm_compute/runtime/CL/CLTensor.h"
#include "arm_compute/runtime/CL/functions/CLActivationLayer.h"
#include "arm_compute/runtime/CL/functions/CLDepthwiseConvolutionLayer.h"
#include "arm_compute/runtime/CL/functions/CLDequantizationLayer.h"
#include "arm_compute/runtime/CL/functions/CLDirectConvolutionLayer.h"
#include "arm_compute/runtime/CL/functions/CLElementwiseOperations.h"
#include "arm_compute/runtime/CL/functions/CLPixelWiseMultiplication.h"
#include "arm_compute/runtime/CL/functions/CLPoolingLayer.h"
#include "arm_compute/runtime/CL/functions/CLQuantizationLayer.h"

using namespace arm_compute;

struct HostTensor {
  void* data;
  const char* dtype;
  int rank;
  const int* shape;
  int scale_count;
  const float* scales;
  int zero_point;
};

// Pairs have the height first.
struct Settings {
  const char* op;
  const char* activation;  // empty for none
  float a, b;
  int kernel[2], strides[2], dilations[2], before[2], after[2];
};

namespace {

TensorInfo info_of(const HostTensor& host) {
  static const std::map<std::string, DataType> types{{"uint8", DataType::QASYMM8},
                                                     {"int8", DataType::QASYMM8_SIGNED},
                                                     {"int32", DataType::S32},
                                                     {"float32", DataType::F32}};
  TensorShape shape;
  for (int axis = 0; axis < host.rank; ++axis) shape.set(axis, host.shape[host.rank - 1 - axis]);
  TensorInfo info(shape, 1,
                  host.scale_count > 1 ? DataType::QSYMM8_PER_CHANNEL : types.at(host.dtype));
  if (host.scale_count > 0) {
    info.set_quantization_info(
        {{host.scales, host.scales + host.scale_count}, std::vector<int32_t>{host.zero_point}});
  }
  info.set_data_layout(DataLayout::NHWC);
  return info;
}

ActivationLayerInfo activation_of(const Settings& settings) {
  using Function = ActivationLayerInfo::ActivationFunction;
  static const std::map<std::string, Function> functions{{"relu", Function::RELU},
                                                         {"relu6", Function::BOUNDED_RELU},
                                                         {"clip", Function::LU_BOUNDED_RELU},
                                                         {"leaky_relu", Function::LEAKY_RELU},
                                                         {"hard_swish", Function::HARD_SWISH},
                                                         {"logistic", Function::LOGISTIC},
                                                         {"tanh", Function::TANH}};
  if (*settings.activation == 0) return {};
  return {functions.at(settings.activation), settings.a, settings.b};
}

// The library insists on work-groups that need not divide a launch, which PoCL lacks. With the
// driver choosing their size, none is needed.
bool allow_uniform_groups() {
  CLSymbols& driver = CLSymbols::get();
  if (!driver.load_default()) return false;
  driver.clGetDeviceInfo_ptr = [ask = driver.clGetDeviceInfo_ptr](auto device, auto name,
                                                                  size_t size, void* value,
                                                                  size_t* written) {
    const cl_int status = ask(device, name, size, value, written);
    if (name == CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT && value != nullptr)
      *static_cast<cl_bool*>(value) = CL_TRUE;
    return status;
  };
  driver.clEnqueueNDRangeKernel_ptr = [launch = driver.clEnqueueNDRangeKernel_ptr](
                                          auto queue, auto kernel, auto rank, auto offset,
                                          auto items, auto /*group*/, auto... events) {
    return launch(queue, kernel, rank, offset, items, nullptr, events...);
  };
  return true;
}

class Run {
 public:
  // The last tensor is the output.
  Run(const HostTensor* hosts, int count) : hosts_(hosts), tensors_(count) {
    for (int i = 0; i < count; ++i) tensors_[i].allocator()->init(info_of(hosts[i]));
  }

  void of(const Settings& s) {
    const std::string op = s.op;
    CLTensor* x = &tensors_.front();
    CLTensor* y = &tensors_.back();
    const PadStrideInfo window(s.strides[1], s.strides[0], s.before[1], s.after[1], s.before[0],
                               s.after[0], DimensionRoundingType::FLOOR);
    const auto pool = [&](PoolingType type) {
      return PoolingLayerInfo(type, Size2D(s.kernel[1], s.kernel[0]), DataLayout::NHWC, window,
                              /*exclude_padding=*/true);
    };
    if (op == "conv2d") {
      call<CLDirectConvolutionLayer>(x, x + 1, x + 2, y, window, activation_of(s));
    } else if (op == "depthwise_conv2d") {
      const auto multiplier = y->info()->dimension(0) / x->info()->dimension(0);
      call<CLDepthwiseConvolutionLayer>(x, x + 1, x + 2, y, window, multiplier, activation_of(s),
                                        Size2D(s.dilations[1], s.dilations[0]));
    } else if (op == "activation") {
      call<CLActivationLayer>(x, y, activation_of(s));
    } else if (op == "quantize") {
      call<CLQuantizationLayer>(x, y);
    } else if (op == "dequantize") {
      call<CLDequantizationLayer>(x, y);
    } else if (op == "add") {
      call<CLArithmeticAddition>(x, x + 1, y, ConvertPolicy::SATURATE);
    } else if (op == "sub") {
      call<CLArithmeticSubtraction>(x, x + 1, y, ConvertPolicy::SATURATE);
    } else if (op == "mul") {
      call<CLPixelWiseMultiplication>(x, x + 1, y, 1.0F, ConvertPolicy::SATURATE,
                                      RoundingPolicy::TO_NEAREST_EVEN);
    } else {
      call<CLPoolingLayer>(x, y, pool(op == "max_pool" ? PoolingType::MAX : PoolingType::AVG));
    }
  }

 private:
  template <typename Function, typename... Arguments>
  void call(Arguments... arguments) {
    Function function;
    function.configure(arguments...);
    for (CLTensor& tensor : tensors_) tensor.allocator()->allocate();
    for (size_t i = 0; i + 1 < tensors_.size(); ++i) copy(i);
    function.run();
    copy(tensors_.size() - 1);
  }

  // Row by row, since a function may pad its tensors.
  void copy(size_t i) {
    CLTensor& tensor = tensors_[i];
    const TensorShape& shape = tensor.info()->tensor_shape();
    const size_t row_bytes = shape.x() * tensor.info()->element_size();
    tensor.map();
    for (size_t row = 0; row < shape.total_size_upper(1); ++row) {
      uint8_t* device = tensor.ptr_to_element(index2coords(shape, row * shape.x()));
      uint8_t* host = static_cast<uint8_t*>(hosts_[i].data) + row * row_bytes;
      const bool is_output = i + 1 == tensors_.size();
      std::memcpy(is_output ? host : device, is_output ? device : host, row_bytes);
    }
    tensor.unmap();
  }

  const HostTensor* hosts_;
  std::vector<CLTensor> tensors_;
};

}  // namespace

// Prints why, if it returns false.
extern "C" [[gnu::visibility("default")]] bool run_layer(const Settings* settings,
                                                         const HostTensor* tensors, int count) {
  try {
    static const bool has_driver = allow_uniform_groups();
    if (!has_driver) throw std::runtime_error("no OpenCL driver is installed");
    CLScheduler::get().default_init();
    CLKernelLibrary::get().set_kernel_path(KERNELS);
    Run(tensors, count).of(*settings);
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}
