#include "variants/wgmma/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/parallel.h"

namespace convrun::wgmma {
namespace {

constexpr unsigned kDroppedBits = 16;  // of a float32, in a bfloat16

// To nearest, with ties away from zero.
uint32_t bfloat16_bits(float value) {
  return (std::bit_cast<uint32_t>(value) + (1U << (kDroppedBits - 1))) >> kDroppedBits;
}

class WeightPacker {
 public:
  WeightPacker(const TensorCoreWeights& weights, const Pass& pass, const Problem& problem,
               const Tiling& tiling, const std::vector<int64_t>& order)
      : weights_(weights),
        pass_(pass),
        problem_(problem),
        tiling_(tiling),
        order_(order),
        cell_(tiling.shape.cell_bytes / problem.part_bytes()) {}

  [[nodiscard]] Tensor pack() const {
    constexpr int64_t kWorkOfWeight = 20;
    const int64_t blocks = tiling_.shape.blocks;
    const int64_t matrices =
        tiling_.channel_tiles / problem_.passes() * tiling_.tile_taps() * blocks;
    // Parts are kept as their bits.
    Tensor packed(problem_.splits() ? DType::int16 : weights_.dtype(),
                  {matrices, problem_.parts(), kBlockRows, cell_});
    parallel_for(matrices, kBlockRows * cell_ * kWorkOfWeight, [&](int64_t begin, int64_t end) {
      for (int64_t matrix = begin; matrix < end; ++matrix) {
        const int64_t tap = matrix / blocks % tiling_.tile_taps();
        const int64_t block = matrix / blocks / tiling_.tile_taps() * blocks + matrix % blocks;
        for (int64_t row = 0; row < kBlockRows; ++row) {
          pack_row(packed, (matrix * problem_.parts() * kBlockRows + row) * cell_, block, row, tap);
        }
      }
    });
    return packed;
  }

 private:
  void pack_row(Tensor& packed, int64_t start, int64_t block, int64_t row, int64_t tile_tap) const {
    const Geometry& g = problem_.geometry;
    const bool has_runs = problem_.form == Form::thin_input;
    const int64_t round = tile_tap / std::ssize(tiling_.taps);
    const int64_t plane = round / (tiling_.rounds / problem_.weight_planes);
    const PatchTap& tap = tiling_.taps[tile_tap % tiling_.taps.size()];
    const int64_t z = tap.z + round / tiling_.channel_rounds % tiling_.depth_rounds;
    const int64_t chunk = round % tiling_.channel_rounds * tiling_.shape.patch_chunks + tap.chunk;
    int64_t x = tap.x;
    int64_t channel = row % g.group_outputs;
    if (problem_.form == Form::thin_output) {
      x = row / g.group_outputs;
    } else {
      // Of a warp's 16 rows, a work-item holds r and r + 8.
      const auto [warp, lane, lower] = tiling_.channel_steps;
      channel = order_[block * kBlockRows + row / 16 * warp + row % 8 * lane + row / 8 % 2 * lower];
    }
    // As swizzled() in kernels/nvidia/hopper.cl.
    const int64_t cell_bytes = tiling_.shape.cell_bytes;
    const int64_t swizzle =
        (row * cell_bytes >> 3 & (cell_bytes - kPieceBytes)) / problem_.part_bytes();
    for (int64_t k = 0; k < cell_; ++k) {
      if (has_runs) x = k / g.group_inputs;
      if (x >= g.x.taps) break;
      const int64_t input = has_runs ? k % g.group_inputs : chunk * cell_ + k;
      put(packed, start + (k ^ swizzle),
          weights_.at(plane, channel, pass_.taps[(z * g.y.taps + tap.y) * g.x.taps + x], input));
    }
  }

  void put(Tensor& packed, int64_t place, double weight) const {
    if (!problem_.splits()) return packed.set(place, weight);
    auto rest = static_cast<float>(weight);
    for (int64_t part = 0; part < problem_.parts(); ++part) {
      const uint32_t bits = bfloat16_bits(rest);
      packed.set(place + part * kBlockRows * cell_, static_cast<int16_t>(bits));
      rest -= std::bit_cast<float>(bits << kDroppedBits);
    }
  }

  const TensorCoreWeights& weights_;
  const Pass& pass_;
  const Problem& problem_;
  const Tiling& tiling_;
  const std::vector<int64_t>& order_;
  int64_t cell_;  // in elements
};

}  // namespace

bool split_exactly(const Tensor& weights) {
  // bfloat16 has no bit below 2^-133, where a float32 of 2^-110 has its last.
  constexpr double kSmallest = 0x1p-110;
  constexpr double kLargest = 0x1.FEp127;
  for (int64_t i = 0; i < weights.size(); ++i) {
    const double magnitude = std::abs(weights.at(i));
    const bool fits = magnitude == 0 || (magnitude >= kSmallest && magnitude <= kLargest);
    if (!fits) return false;
  }
  return true;
}

Tensor packed_weights(const TensorCoreWeights& weights, const Pass& pass, const Problem& problem,
                      const Tiling& tiling, const std::vector<int64_t>& order) {
  return WeightPacker(weights, pass, problem, tiling, order).pack();
}

PlainWeights plain_weights(const Convolution& conv, std::span<const Pass> passes) {
  // An input's parts miss less than 2^-133 of it, which must stay below 2^-26 of a trusted sum.
  constexpr double kTrustedPerWeight = 0x1p-107;
  PlainWeights plain;
  double heaviest = 0;
  for (const Pass& pass : passes) {
    for (int64_t channel = 0; channel < conv.output_channels; ++channel) {
      double total = 0;
      for (const Tap& tap : pass.taps) {
        for (int64_t input = 0; input < conv.group_inputs(); ++input) {
          const double weight = tap.index < 0 ? 0 : conv.weight(channel, tap.index, input);
          plain.values.push_back(static_cast<float>(weight));
          total += std::abs(weight);
        }
      }
      heaviest = std::max(heaviest, total);
    }
  }
  if (conv.weights.dtype() == DType::float32)
    plain.smallest_trusted = static_cast<float>(heaviest * kTrustedPerWeight);
  return plain;
}

}  // namespace convrun::wgmma
