#include "variants/depthwise/sized_kernel.h"

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/program.h"
#include "variants/common/streaming.h"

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

// Cycles for a warp on each scheduler. In a plane, a warp's access takes a turn for each cache
// line that it touches, in each of its rows.
double moving_cycles(const Layer& layer, const ItemWork& work) {
  constexpr double kLineBytes = 128;
  constexpr double kTurnsOfStore = 3;
  if (!is_planar(layer)) return real(work.bytes * kUnitLanes) / kCacheBytesPerCycle;
  const Axis& x = layer.convolution()->axes[2];
  const double rows =
      real(kUnitLanes) / real(std::min(ceil_div(x.output, work.columns), kWarpItems));
  const double lines = real(kUnitLanes * work.columns * size_of(layer.input().dtype)) / kLineBytes;
  return real(work.loads) * (rows + lines * real(x.stride)) +
         real(work.stores) * (rows + lines) * kTurnsOfStore;
}

// Measured: memory serves many short tiles a little better than a few tall ones.
double tall_tiles_us(const Layer& layer, const ItemWork& work, const DeviceInfo& device) {
  constexpr double kSharePerRow = 0.0025;
  if (!overflows_cache(layer)) return 0;
  return traffic_us(byte_count(layer), device) * kSharePerRow * real(work.rows);
}

}  // namespace

bool is_planar(const Layer& layer) {
  const Convolution& conv = *layer.convolution();
  return conv.input_channels_first && layer.channels_first() && conv.groups > 1 &&
         conv.group_inputs() == 1 && std::max(conv.input_pixels(), conv.output_pixels()) > 1;
}

ChannelPacking packing_of(const Layer& layer) { return {.any_layout = is_planar(layer)}; }

bool SizedVariant::takes_epilogue(const Layer& layer) const {
  return frame_takes_epilogue(layer, packing_of(layer));
}

// The vectors of a wider type than the input's need more than a view's alignment.
bool SizedVariant::takes_views(const Layer& layer) const {
  const int widest = std::max(size_of(layer.output.dtype), size_of(layer.inputs.back().dtype));
  return widest <= size_of(layer.input().dtype) && frame_takes_views(layer, packing_of(layer));
}

Objection SizedVariant::needs_small_groups(const Layer& layer, int64_t most) {
  if (Objection objection = needs_convolution(layer)) return objection;
  const Convolution& conv = *layer.convolution();
  const int64_t inputs = conv.group_inputs();
  if (most % inputs != 0 || conv.group_outputs() != inputs) {
    return most == 1 ? "it needs one input and one output channel in each group"
                     : formatted(
                           "it needs as many outputs as inputs in each group, and a number that "
                           "divides {}",
                           most);
  }
  if (conv.kind == ConvolutionKind::transposed) return "it takes forward layers only";
  if (layer.output.size() > INT32_MAX) return "the output has 2^31 elements or more";
  return {};
}

Program sized_program(const ConvolutionFrame& frame, const std::string& file, int64_t lanes,
                      int64_t unit, const DeviceInfo& device) {
  const Convolution& conv = *frame.layer().convolution();
  const Geometry& g = frame.passes().front().geometry;
  const int64_t planes = is_planar(frame.layer()) ? conv.groups : 1;
  Program program = frame.program(file, lanes);
  frame.epilogue().specialise(program);
  define_axis(program, conv.axes[0], "Z", "DEPTH");
  define_axis(program, conv.axes[1], "Y", "HEIGHT");
  define_axis(program, conv.axes[2], "X", "WIDTH");
  program.define({{"ITEMS", plain_work_group_size(device)},
                  {"IMAGES", conv.batch * planes},
                  {"CHANNELS", conv.output_channels / planes},
                  {"PLANAR_CHANNELS", planes},
                  {"INPUT_PITCH", g.input_pitch / planes / unit},
                  {"INPUT_START", g.input_start / unit},
                  {"OUTPUT_PITCH", g.output_pitch / planes / unit},
                  {"OUTPUT_START", g.output_start / unit},
                  {"OPERAND_PITCH", g.operand_pitch / planes / unit},
                  {"OPERAND_START", g.operand_start / unit}});
  return program;
}

std::vector<int64_t> lane_choices(const Layer& layer, int64_t most) {
  const int64_t size = size_of(layer.input().dtype);
  const Convolution& conv = *layer.convolution();
  if (is_planar(layer)) return {1};
  std::vector<int64_t> choices;
  for (int64_t lanes = conv.group_inputs(); lanes <= std::min(most, kWidestLoadBytes / size);
       lanes *= 2) {
    if (conv.output_channels % lanes == 0) choices.push_back(lanes);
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
  constexpr int64_t kForStep = 2;    // with its rounding
  constexpr int64_t kForCurve = 10;  // such as a sigmoid
  if (is_8bit(layer.input().dtype)) return kForBytes;
  const Convolution& conv = *layer.convolution();
  int64_t count = kForFloats + (conv.activation.is_clamp() ? 0 : kForCurve);
  for (const MapStep& step : conv.epilogue.steps) {
    const auto* activation = step.as<Activation>();
    count += activation != nullptr && !activation->is_clamp() ? kForCurve : kForStep;
  }
  return count;
}

std::optional<Residence> residence_of(int64_t items, int64_t registers, const DeviceInfo& device) {
  if (registers > kMostRegisters) return std::nullopt;
  const int64_t warps = ceil_div(items, kUnitLanes * device.compute_units);
  return Residence{warps, ceil_div(warps, kLaneRegisters / round_up(registers, kRegisterGrain))};
}

std::optional<double> tiling_us(const Layer& layer, int64_t items, const ItemWork& work,
                                const DeviceInfo& device) {
  const std::optional<Residence> residence = residence_of(items, work.registers, device);
  if (!residence) return std::nullopt;
  const double moving = moving_cycles(layer, work);
  const double busy =
      real(residence->warps) * std::max(static_cast<double>(work.instructions), moving);
  const double waiting = real(residence->rounds) * work.waits * kMemoryLatencyCycles;
  const bool may_spill = device.type == DeviceType::gpu && device.nvidia_sm == 0;
  const double excess = may_spill ? std::max(real(work.registers) / kOthersRegisters, 1.0) : 1;
  const double cycles = std::hypot(busy, waiting) * std::pow(excess, 4);
  return framed_us(layer, device, packing_of(layer), 1, gpu_cycles_us(cycles, device)) +
         tall_tiles_us(layer, work, device);
}

}  // namespace convrun::depthwise
