#include "variants/common/dots.h"

#include "variants/common/tensor_cores.h"

namespace convrun {
namespace {

const char* dot_define(const DeviceInfo& device) {
  constexpr int kFirstSmWithDots = 61;
  const auto lists = [&](const char* name) {
    return device.extensions.find(name) != std::string::npos;
  };
  if (device.nvidia_sm >= kFirstSmWithDots) return "DOT_PTX";
  if (lists("cl_khr_integer_dot_product")) return "DOT_KHR";
  return lists("cl_arm_integer_dot_product_int8") ? "DOT_ARM" : nullptr;
}

}  // namespace

bool has_dot_product(const DeviceInfo& device) { return dot_define(device) != nullptr; }

void define_dots(Program& program, bool dots, const DeviceInfo& device) {
  program.define("DOTS", dots ? 1 : 0);
  if (dots && has_dot_product(device)) program.define(dot_define(device), 1);
}

bool suits_channel_dots(const Layer& layer) {
  return is_8bit(layer.input().dtype) && layer.convolution()->group_inputs() % 4 == 0 &&
         weight_planes(layer) == 1;
}

Geometry in_terms(Geometry geometry, bool dots) {
  const int channels = dots ? 4 : 1;
  geometry.group_inputs /= channels;
  geometry.input_pitch /= channels;
  geometry.input_start /= channels;
  return geometry;
}

Tensor weights_in_terms(const ConvolutionFrame& frame, const Pass& pass,
                        const std::vector<int64_t>& order, int64_t block, int64_t terms,
                        bool dots) {
  const int64_t parts = dots ? 4 : 1;
  Tensor packed(dots ? DType::int8 : DType::float32, {std::ssize(order), terms, parts});
  for (int64_t column = 0; column < std::ssize(order); ++column) {
    const int64_t first = column / block * block * terms + column % block;
    int64_t k = 0;
    for (const Tap& tap : pass.taps) {
      for (int64_t input = 0; input < pass.geometry.group_inputs; ++input, ++k) {
        packed.set((first + k / parts * block) * parts + k % parts,
                   frame.weight(order[column], tap, input));
      }
    }
  }
  return packed;
}

PlacedEpilogue place_for_signed_bytes(ConvolutionFrame& frame, const Pass& pass,
                                      const std::vector<int64_t>& order) {
  const int64_t shift = frame.layer().input().dtype == DType::uint8 ? -128 : 0;
  return frame.epilogue().place(frame.plan(), order,
                                frame.zero_point_corrections(pass, order, shift));
}

}  // namespace convrun
