#include "variants/depthwise/sized_kernel.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/program.h"

namespace convrun::depthwise {
namespace {

// A GPU's compute unit, as an H100 has it: four schedulers, each of which issues one instruction a
// cycle for a warp of 32 lanes.
constexpr int64_t kUnitLanes = 128;
constexpr int64_t kLaneRegisters = 512;  // shared among a scheduler's warps
constexpr int64_t kRegisterGrain = 8;
// Of the 255 that a work-item may have. The compiler needs some that no model counts.
constexpr int64_t kMostRegisters = 220;
// Intel's GPUs have 128, and AMD's compiler holds more loads than NVIDIA's.
constexpr double kOthersRegisters = 80;
constexpr double kCacheBytesPerCycle = 48;
constexpr double kMemoryLatencyCycles = 700;
constexpr int64_t kWidestLoadBytes = 16;

void define_axis(Program& program, const Axis& axis, const std::string& letter,
                 const std::string& size) {
  program.define("INPUT_" + size, axis.input);
  program.define("OUTPUT_" + size, axis.output);
  program.define("TAPS_" + letter, axis.kernel);
  program.define("STRIDE_" + letter, axis.stride);
  program.define("DILATION_" + letter, axis.dilation);
  program.define("PAD_" + letter, formatted("({})", axis.pad));
}

}  // namespace

// The vectors of a wider type than the input's need more than a view's alignment.
bool SizedVariant::takes_views(const Layer& layer) const {
  const int widest = std::max(size_of(layer.output.dtype), size_of(layer.inputs.back().dtype));
  return widest <= size_of(layer.input().dtype) && frame_takes_views(layer);
}

Objection SizedVariant::needs_plain_depthwise(const Layer& layer) {
  if (Objection objection = needs_convolution(layer)) return objection;
  const Convolution& conv = *layer.convolution();
  if (conv.group_inputs() > 1 || conv.group_outputs() > 1) {
    return "it needs one input and one output channel in each group";
  }
  if (conv.kind == ConvolutionKind::transposed) return "it takes forward layers only";
  if (layer.output.size() > INT32_MAX) return "the output has 2^31 elements or more";
  return {};
}

Program sized_program(const ConvolutionFrame& frame, const std::string& file, int64_t lanes,
                      int64_t unit, const DeviceInfo& device) {
  const Convolution& conv = *frame.layer().convolution();
  const Geometry& g = frame.passes().front().geometry;
  Program program = frame.program(file, lanes);
  frame.epilogue().specialise(program);
  define_axis(program, conv.axes[0], "Z", "DEPTH");
  define_axis(program, conv.axes[1], "Y", "HEIGHT");
  define_axis(program, conv.axes[2], "X", "WIDTH");
  program.define({{"ITEMS", plain_work_group_size(device)},
                  {"IMAGES", conv.batch},
                  {"CHANNELS", conv.groups},
                  {"INPUT_PITCH", g.input_pitch / unit},
                  {"INPUT_START", g.input_start / unit},
                  {"OUTPUT_PITCH", g.output_pitch / unit},
                  {"OUTPUT_START", g.output_start / unit},
                  {"OPERAND_PITCH", g.operand_pitch / unit},
                  {"OPERAND_START", g.operand_start / unit}});
  return program;
}

std::vector<int64_t> lane_choices(const Layer& layer, int64_t most) {
  const int64_t size = size_of(layer.input().dtype);
  std::vector<int64_t> choices;
  for (int64_t lanes = 1; lanes <= std::min(most, kWidestLoadBytes / size); lanes *= 2) {
    if (layer.convolution()->groups % lanes == 0) choices.push_back(lanes);
  }
  return choices;
}

std::vector<int64_t> even_parts(int64_t extent, int64_t most) {
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size <= std::min(extent, most); ++size) {
    if (even_part(extent, size) == size) sizes.push_back(size);
  }
  return sizes;
}

int64_t finishing_instructions(const Layer& layer) {
  constexpr int64_t kForFloats = 2;  // the bias, and narrowing
  constexpr int64_t kForBytes = 11;  // a fixed-point rescale, a clamp, and packing
  return is_8bit(layer.input().dtype) ? kForBytes : kForFloats;
}

std::optional<double> tiling_us(const Layer& layer, int64_t items, const ItemWork& work,
                                const DeviceInfo& device) {
  if (work.registers > kMostRegisters) return std::nullopt;
  // On each scheduler.
  const int64_t warps = ceil_div(items, kUnitLanes * device.compute_units);
  const int64_t resident = kLaneRegisters / round_up(work.registers, kRegisterGrain);
  const double moving = static_cast<double>(work.bytes * kUnitLanes) / kCacheBytesPerCycle;
  const double busy =
      static_cast<double>(warps) * std::max(static_cast<double>(work.instructions), moving);
  const double waiting =
      static_cast<double>(ceil_div(warps, resident)) * work.waits * kMemoryLatencyCycles;
  const bool may_spill = device.type == DeviceType::gpu && device.nvidia_sm == 0;
  const double excess = may_spill ? std::max(real(work.registers) / kOthersRegisters, 1.0) : 1;
  const double cycles = std::hypot(busy, waiting) * std::pow(excess, 4);
  return framed_us(layer, device, {}, 1, gpu_cycles_us(cycles, device));
}

}  // namespace convrun::depthwise
