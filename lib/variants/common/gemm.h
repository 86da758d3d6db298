#pragma once

// The host's half of kernels/common/gemm.cl.

#include <array>
#include <vector>

#include "variants/common/convolution_frame.h"

namespace convrun {

struct GemmTile {
  int64_t pixels;
  int64_t channels;
  int64_t splits;
};

void define_tile(Program& program, const GemmTile& tile);

// The pieces of K, tap after tap, each of `piece_inputs` channels. Pieces that reach no cell fill
// the last step, and one more, which kernels read ahead into.
std::vector<std::array<int32_t, 4>> piece_table(const Geometry& geometry,
                                                const std::vector<Tap>& taps, int64_t piece_inputs,
                                                int64_t step_pieces);

// Adds a pass's launch, and the one that sums its splits. `launch` has its own arguments only:
// the frame's are put before them.
void add_gemm(ConvolutionFrame& frame, const DeviceInfo& device, const Geometry& geometry,
              const GemmTile& tile, BufferRef weights, const PlacedEpilogue& epilogue,
              Launch launch);

// The work-groups of a pass.
int64_t tile_count(const Geometry& geometry, const GemmTile& tile);

// The splits worth trying: K is split only where tiles are too few to fill the device evenly.
std::vector<int64_t> split_choices(const std::vector<Pass>& passes, GemmTile tile, int64_t steps,
                                   const DeviceInfo& device);

// Roughly the clock cycles that storing and summing splits adds.
double split_cycles(const Geometry& geometry, const GemmTile& tile, const DeviceInfo& device);

// The piece table's offsets have 32 bits.
Objection needs_small_window(const Layer& layer);

}  // namespace convrun
