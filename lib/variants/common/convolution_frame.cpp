#include "variants/common/convolution_frame.h"
#include "variants/common/cost.h"

#include <cmath>

#include "core/integers.h"
#include "numerics/conventions.h"
#include "variants/common/map_launch.h"
#include "variants/common/program.h"
#include "variants/primitives/primitives.h"

namespace convrun {
namespace {

constexpr int64_t kVectorBytes = 16;

// Only PReLU can fail to, since its slope may vary along any axis.
bool fuses_activation(const Layer& layer) {
  const Tensor& slope = layer.convolution()->activation.slope;
  return slope.empty() || slope.size() == slope.shape()[layer.channel_axis];
}

Program relayout_program(DType dtype) {
  Program program{"portable/relayout.cl", {}, false};
  program.define("ELEMENT", size_of(dtype) == 1   ? "uchar"
                            : size_of(dtype) == 2 ? "ushort"
                                                  : "uint");
  return program;
}

// The shape is [matrix][row][column].
void add_transposition(Plan& plan, DType dtype, const Shape& shape, BufferRef from, BufferRef to,
                       const DeviceInfo& device) {
  primitives::add_move(plan, transposing_copy(shape, {0, 2, 1}).pieces.front(), dtype, from, to,
                       device);
}

int64_t run_bytes(const Layer& layer, ChannelPacking packing) {
  return layer.convolution()->group_inputs() * packing.merged_groups * size_of(layer.input().dtype);
}

bool pads_input(const Layer& layer, ChannelPacking packing) {
  return packing.whole_vectors && run_bytes(layer, packing) % kVectorBytes != 0;
}

bool turns_input(const Convolution& conv, ChannelPacking packing) {
  return !packing.any_layout && conv.input_channels_first && conv.input_channels > 1 &&
         conv.input_pixels() > 1;
}

bool turns_output(const Layer& layer, ChannelPacking packing) {
  const Convolution& conv = *layer.convolution();
  return !packing.any_layout && layer.channels_first() && conv.output_channels > 1 &&
         conv.output_pixels() > 1;
}

}  // namespace

Layer as_kernels_see(const Layer& layer) {
  Layer seen = layer;
  if (fuses_activation(layer)) return seen;
  auto& conv = std::get<Convolution>(seen.operation);
  conv.activation = {};
  seen.output.dtype = stored_dtype(layer);
  seen.output.quantization = conv.activation_input;
  return seen;
}

DType stored_dtype(const Layer& layer) {
  // A 16-bit float is rounded only once, after its activation.
  return !fuses_activation(layer) && is_float(layer.output.dtype) ? DType::float32
                                                                  : layer.output.dtype;
}

std::vector<Pass> packed_passes(const Layer& layer, ChannelPacking packing) {
  const int64_t multiple = packing.whole_vectors ? kVectorBytes / size_of(layer.input().dtype) : 1;
  std::vector<Pass> passes = passes_of(layer);
  for (Pass& pass : passes) {
    Geometry& geometry = pass.geometry;
    geometry.groups /= wrap32(packing.merged_groups);
    geometry.group_outputs *= wrap32(packing.merged_groups);
    geometry.group_inputs =
        wrap32(round_up(geometry.group_inputs * packing.merged_groups, multiple));
    geometry.input_pitch = std::max(geometry.input_pitch, geometry.groups * geometry.group_inputs);
  }
  return passes;
}

ConvolutionFrame::ConvolutionFrame(const Layer& layer, const DeviceInfo& device,
                                   ChannelPacking packing)
    : whole_(layer),
      device_(device),
      packing_(packing),
      seen_(as_kernels_see(layer)),
      epilogue_(seen_),
      passes_(packed_passes(layer, packing)) {
  const Convolution& conv = *layer.convolution();
  const DType dtype = layer.input().dtype;
  if (turns_input(conv, packing)) {
    input_ = plan_.add_scratch(layer.input().byte_size());
    add_transposition(plan_, dtype, {conv.batch, conv.input_channels, conv.input_pixels()}, kInput,
                      input_, device);
  }
  const Geometry& packed = passes_.front().geometry;
  const int32_t length = wrap32(conv.group_inputs() * packing_.merged_groups);
  if (packed.group_inputs != length) {
    const int64_t runs = conv.batch * conv.input_pixels() * packed.groups;
    const int32_t vectors = wrap32(int64_t{packed.group_inputs} * size_of(dtype) / kVectorBytes);
    const BufferRef padded = plan_.add_scratch(runs * vectors * kVectorBytes);
    plan_.launches.push_back(
        launch_items(relayout_program(dtype), "pad_runs", runs * vectors, device,
                     {input_, padded, by_value(runs), by_value(length), by_value(vectors)}));
    input_ = padded;
  }
  if (!fuses_activation(layer) || turns_output(layer, packing)) {
    output_ = plan_.add_scratch(seen_.output.byte_size());
  }
}

Program ConvolutionFrame::program(const std::string& file, int64_t lanes) const {
  Program program = typed_program(file, seen_, lanes, device_);
  epilogue_.define_in(program);
  return program;
}

double ConvolutionFrame::weight(int64_t channel, const Tap& tap, int64_t input) const {
  if (channel < 0 || tap.index < 0) return 0;
  const Convolution& conv = *seen_.convolution();
  if (packing_.merged_groups > 1) {
    input -= channel / conv.group_outputs() % packing_.merged_groups * conv.group_inputs();
  }
  return input >= 0 && input < conv.group_inputs() ? conv.weight(channel, tap.index, input) : 0;
}

std::vector<int64_t> ConvolutionFrame::zero_point_corrections(const Pass& pass,
                                                              const std::vector<int64_t>& channels,
                                                              int64_t shift) const {
  const int64_t zero_point = seen_.input().quantization.zero_point + shift;
  std::vector<int64_t> corrections(channels.size());
  for (size_t i = 0; zero_point != 0 && i < channels.size(); ++i) {
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < pass.geometry.group_inputs; ++input) {
        corrections[i] -= zero_point * static_cast<int64_t>(weight(channels[i], tap, input));
      }
    }
  }
  return corrections;
}

BufferRef ConvolutionFrame::add_padding(int64_t elements) {
  const TensorInfo& input = seen_.input();
  Tensor zero(input.dtype, {1});
  zero.set_integer(0, input.quantization.zero_point);
  return plan_.add_constant(zero.broadcast({elements}));
}

std::vector<Argument> ConvolutionFrame::arguments(BufferRef weights, const PlacedEpilogue& epilogue,
                                                  const Geometry& geometry,
                                                  std::initializer_list<Argument> own) const {
  std::vector<Argument> all{input_,
                            weights,
                            epilogue.constants,
                            output_,
                            operand(),
                            by_value(geometry),
                            by_value(epilogue.argument)};
  all.insert(all.end(), own);
  return all;
}

Plan ConvolutionFrame::finish() && {
  const Convolution& conv = *whole_.convolution();
  const bool fused = fuses_activation(whole_);
  BufferRef result = output_;
  if (turns_output(whole_, packing_)) {
    result = fused ? kOutput : plan_.add_scratch(seen_.output.byte_size());
    add_transposition(plan_, seen_.output.dtype,
                      {conv.batch, conv.output_pixels(), conv.output_channels}, output_, result,
                      device_);
  }
  if (!fused) {
    const MapStep step = activation_after(whole_, seen_.output.dtype);
    add_map(plan_, map_layer(step, step.function), {{result}, {kOutput}}, device_);
  }
  return std::move(plan_);
}

double framed_us(const Layer& layer, const DeviceInfo& device, ChannelPacking packing,
                 int64_t launches, double kernel_us) {
  const Convolution& conv = *layer.convolution();
  const auto input = static_cast<double>(layer.input().byte_size());
  const auto output = static_cast<double>(layer.output.byte_size());
  double total =
      launches_us(launches, device) + std::hypot(kernel_us, traffic_us(byte_count(layer), device));
  if (turns_input(conv, packing)) total += moving_us(2 * input, device);
  if (turns_output(layer, packing)) total += moving_us(2 * output, device);
  if (pads_input(layer, packing)) {
    const int64_t run = run_bytes(layer, packing);
    const double growth =
        static_cast<double>(round_up(run, kVectorBytes)) / static_cast<double>(run);
    total += moving_us(input * (1 + growth), device);
  }
  return total;
}

double padded_products(const Layer& layer, int64_t block) {
  const int64_t outputs = layer.convolution()->group_outputs();
  return operation_count(layer) / 2 * static_cast<double>(round_up(outputs, block)) /
         static_cast<double>(outputs);
}

bool frame_takes_epilogue(const Layer& layer, ChannelPacking packing) {
  return fuses_activation(layer) && (layer.inputs.size() == 1 || !turns_output(layer, packing));
}

bool frame_takes_views(const Layer& layer, ChannelPacking packing) {
  const Convolution& conv = *layer.convolution();
  const auto has_pixel_rows = [](const TensorInfo& tensor, int64_t channels, bool channels_first) {
    return tensor.view.pitch == 0 ||
           (!channels_first && tensor.row_length() == channels && tensor.view.pitch < kMaxExtent);
  };
  const bool reads_in_place =
      !turns_input(conv, packing) && !pads_input(layer, packing) &&
      has_pixel_rows(layer.input(), conv.input_channels, conv.input_channels_first);
  const bool writes_in_place =
      !turns_output(layer, packing) && fuses_activation(layer) &&
      has_pixel_rows(layer.output, conv.output_channels, layer.channels_first());
  return (reads_in_place || !layer.input().is_view()) &&
         (writes_in_place || !layer.output.is_view()) &&
         (layer.inputs.size() == 1 ||
          has_pixel_rows(layer.inputs[1], conv.output_channels, layer.channels_first()));
}

Objection needs_convolution(const Layer& layer) {
  if (layer.convolution() == nullptr) return "it computes only convolutions";
  return {};
}

}  // namespace convrun
