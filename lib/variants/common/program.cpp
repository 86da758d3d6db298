#include "variants/common/program.h"

#include <algorithm>
#include <bit>

#include "core/integers.h"

namespace convrun {
namespace {

// With room for the windows and tiles that reach past a tensor, and for padded channels.
bool fits_32_bits(const Layer& layer) {
  auto span = static_cast<double>(layer.input().size());
  if (const Convolution* conv = layer.convolution()) {
    span = static_cast<double>(
        conv->batch *
        std::max(conv->groups * round_up(conv->group_inputs(), 16), layer.input().view.pitch));
    for (const Axis& axis : conv->axes) {
      span *= static_cast<double>(std::max(axis.input + axis.pad, span_of(axis, axis.output)));
    }
  }
  int64_t reach = layer.output.reach();
  for (const auto* tensors : {&layer.inputs, &layer.side_outputs}) {
    for (const TensorInfo& tensor : *tensors) reach = std::max(reach, tensor.reach());
  }
  return std::max(span + static_cast<double>(layer.input().view.offset),
                  static_cast<double>(reach)) < 0x1p30;
}

}  // namespace

Program typed_program(const std::string& file, DType input, DType output, int64_t lanes) {
  Program program{file, {}, false};
  program.define("INPUT", std::string(traits_of(input).storage));
  program.define("OUTPUT", std::string(traits_of(output).storage));
  program.define("LANES", lanes);
  program.define("INDEX", "int");
  return program;
}

Program typed_program(const std::string& file, const Layer& layer, int64_t lanes,
                      const DeviceInfo& device) {
  Program program = typed_program(file, layer.input().dtype, layer.output.dtype, lanes);
  if (!fits_32_bits(layer)) program.define("INDEX", "long");
  define_device(program, device);
  return program;
}

void define_device(Program& program, const DeviceInfo& device) {
  if (device.nvidia_sm > 0) program.define("NVIDIA_SM", device.nvidia_sm);
}

std::string storage_type(DType dtype) {
  static const std::map<std::string_view, std::string> types{
      {"FLOAT32", "float"}, {"FLOAT16", "ushort"}, {"BFLOAT16", "bfloat_bits"},
      {"BYTE", "uchar"},    {"INT16", "short"},    {"INT32", "int"}};
  return types.at(traits_of(dtype).storage);
}

Centring centring_of(const TensorInfo& info) {
  const int flip = info.dtype == DType::int8 ? 128 : 0;
  return {flip, info.quantization.zero_point + flip};
}

int64_t plain_work_group_size(const DeviceInfo& device) {
  const int64_t wanted = device.type == DeviceType::cpu ? 32 : 128;
  return static_cast<int64_t>(std::bit_floor<uint64_t>(std::min(wanted, device.max_work_group)));
}

Launch launch_items(Program program, std::string kernel, int64_t items, const DeviceInfo& device,
                    std::vector<Argument> arguments) {
  const int64_t size = plain_work_group_size(device);
  return {std::move(program), std::move(kernel), ceil_div(items, size), size, std::move(arguments)};
}

}  // namespace convrun
