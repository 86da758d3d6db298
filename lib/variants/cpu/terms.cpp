#include "variants/cpu/terms.h"

#include "core/integers.h"
#include "cpu/arguments.h"
#include "variants/common/program.h"
#include "variants/common/register_tile.h"
#include "variants/common/tensor_cores.h"

namespace convrun {
namespace {

DType packed_type(DType weights, Terms terms, bool is_narrow) {
  if (is_narrow) return is_8bit(weights) ? DType::uint8 : weights;
  return terms == Terms::four_bytes ? DType::int8 : cell_type(terms);
}

int32_t mask_of(const Tap& tap, const Geometry& seen) {
  return wrap32(1U << static_cast<unsigned>(tap.x / seen.x.dilation) |
                1U << static_cast<unsigned>(tap.y / seen.y.dilation + MARKED_TAPS) |
                1U << static_cast<unsigned>(tap.z / seen.z.dilation + 2 * MARKED_TAPS));
}

}  // namespace

Terms byte_terms(const DeviceInfo& device) {
  if (device.x86_dots == X86Dots::none) return Terms::one_float;
  // AVX2's product of bytes would saturate.
  return device.x86_dots == X86Dots::avx512_vnni ? Terms::four_bytes : Terms::two_shorts;
}

Terms terms_for(const Layer& layer, const DeviceInfo& device) {
  const Terms terms = is_8bit(layer.input().dtype) ? byte_terms(device) : Terms::one_float;
  // Weights that have lost their zero point may not fit int8.
  return terms == Terms::four_bytes && weight_planes(layer) > 1 ? Terms::two_shorts : terms;
}

void define_terms(Program& program, Terms terms, const DeviceInfo& device) {
  program.define(
      {{"TERMS", static_cast<int>(terms)}, {"HAS_VNNI", device.x86_dots == X86Dots::avx512_vnni}});
}

WindowTerms window_terms(const Layer& layer, const Geometry& seen, const std::vector<Tap>& taps,
                         Terms terms, bool meets_padding) {
  const int64_t cells = cells_in_term(terms);
  const bool carries = terms == Terms::one_float && is_8bit(layer.input().dtype);
  WindowTerms window;
  auto& [runs, weights] = window;
  int64_t next = -1;
  for (const Tap& tap : taps) {
    const int32_t start =
        ((tap.z * seen.y.input + tap.y) * seen.x.input + tap.x) * seen.input_pitch;
    if (meets_padding) next = -1;
    for (int32_t input = 0; input < seen.group_inputs; ++input) {
      if (start + input != next || runs.back().carries != 0) {
        weights.resize(round_up(std::ssize(weights), cells), -1);
        runs.push_back(
            {.offset = start + input, .tap_mask = meets_padding ? mask_of(tap, seen) : 0});
      }
      next = start + input + 1;
      if (std::ssize(weights) % cells == 0) ++runs.back().terms;
      weights.push_back(tap.index < 0 ? -1
                                      : wrap32(int64_t{tap.index} * seen.group_inputs + input));
      if (carries && std::ssize(weights) % kExactByteProducts == 0) runs.back().carries = 1;
    }
  }
  weights.resize(round_up(std::ssize(weights), cells), -1);
  runs.back().carries = 1;
  return window;
}

PackedTerms packed_terms(const Layer& layer, const WindowTerms& window, Terms terms, int64_t block,
                         int64_t lanes, bool is_narrow) {
  const Convolution& conv = *layer.convolution();
  const int64_t cells = cells_in_term(terms);
  const int64_t depth = std::ssize(window.weights) + (is_narrow ? 1 : 0);
  const int64_t padded = round_up(conv.group_outputs(), lanes);
  const DType stored = conv.weights.dtype();
  const auto lowest = static_cast<double>(is_8bit(stored) ? range_of(stored).low : 0);
  const int64_t input_zero = terms == Terms::four_bytes ? centring_of(layer.input()).zero : 0;
  PackedTerms packed{Tensor(packed_type(stored, terms, is_narrow), {conv.groups * padded, depth}),
                     std::vector<int64_t>(conv.groups * padded)};
  for (int64_t channel = 0; channel < conv.output_channels; ++channel) {
    const int64_t within = channel % conv.group_outputs();
    const int64_t column = channel / conv.group_outputs() * padded + within;
    const int64_t lane = within % block;
    const int64_t row = std::min(block, padded - (within - lane)) * cells;
    const int64_t first = channel * conv.taps() * conv.group_inputs();
    const double zero_point = conv.weight_quantization[channel].zero_point;
    const double raised = is_narrow ? zero_point - lowest : 0;
    int64_t place = (column - lane) * depth + lane * cells;
    if (is_narrow) packed.weights.set(std::exchange(place, place + row), raised);
    double sum = 0;
    for (auto index = window.weights.begin(); index != window.weights.end(); place += row) {
      for (int64_t cell = 0; cell < cells; ++cell, ++index) {
        const double weight = *index < 0 ? 0 : conv.weights.at(first + *index) - zero_point;
        packed.weights.set(place + cell, weight + raised);
        sum += weight;
      }
    }
    if (input_zero != 0) packed.corrections[column] = -input_zero * static_cast<int64_t>(sum);
  }
  return packed;
}

}  // namespace convrun
