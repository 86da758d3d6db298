#include <algorithm>
#include <bit>

#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/primitives/moves.h"

namespace convrun::primitives {
namespace {

// A tile of blocks is a warp's. Four by eight, it reads and writes whole sectors of 32 bytes.
constexpr int kTileBits = 5;
constexpr int kNearBits = 2;
// A matrix's side up to this long may be a block's whole side. Each length is a program.
constexpr int64_t kLongestPackedSide = 8;
// A block of 16 by 16 bytes takes a CPU's compiler too long.
constexpr int64_t kMostCpuLanes = 8;
constexpr int64_t kSquareSide = 32;
// With a shorter side, most of a square's work-items would idle.
constexpr int64_t kShortestSquaredSide = 12;

// The input runs along `columns`, and the output along `rows`.
struct Matrix {
  CopyAxis rows, columns;
  std::vector<CopyAxis> outer;
};

struct Block {
  int64_t rows, columns, lanes;
};

std::optional<Matrix> matrix_of(const Move& move) {
  std::vector<CopyAxis> outer = move.axes;
  const CopyAxis rows = outer.back();
  outer.pop_back();
  const auto found = std::ranges::find(outer, 1, &CopyAxis::from_step);
  if (rows.to_step != 1 || rows.from_step <= 1 || found == outer.end()) return std::nullopt;
  const CopyAxis columns = *found;
  outer.erase(found);
  return Matrix{rows, columns, outer};
}

std::optional<Block> block_of(const Move& move, const Matrix& matrix, int64_t lanes) {
  const auto is_whole = [&](int64_t elements) { return elements % lanes == 0; };
  const auto is_aligned = [&](const CopyAxis& axis) {
    return is_whole(axis.from_step) && is_whole(axis.to_step);
  };
  if (!is_whole(move.from) || !is_whole(move.to) ||
      !std::ranges::all_of(matrix.outer, is_aligned)) {
    return std::nullopt;
  }
  const int64_t rows = matrix.rows.size.value;
  const int64_t columns = matrix.columns.size.value;
  const bool reads_vectors = is_whole(columns) && is_whole(matrix.rows.from_step);
  const bool writes_vectors = is_whole(rows) && is_whole(matrix.columns.to_step);
  if (reads_vectors && writes_vectors) return Block{lanes, lanes, lanes};
  if (reads_vectors && rows <= kLongestPackedSide && matrix.columns.to_step == rows) {
    return Block{rows, lanes, lanes};
  }
  if (writes_vectors && columns <= kLongestPackedSide && matrix.rows.from_step == columns) {
    return Block{lanes, columns, lanes};
  }
  return std::nullopt;
}

MatrixSide side_of(const CopyAxis& axis, int64_t block, int64_t tile_blocks) {
  const int64_t blocks = axis.size.value / block;
  return {divisor_of(ceil_div(blocks, tile_blocks)), blocks, axis.from_step * block,
          axis.to_step * block};
}

Matrices matrices_of(const Move& move, const Matrix& matrix, MatrixSide near, MatrixSide far) {
  Matrices matrices{outer_axes_of(move, matrix.outer), near, far, 0, 0, 0, 0, 0};
  matrices.tiles = near.tiles.value * far.tiles.value;
  for (const CopyAxis& axis : matrix.outer) matrices.tiles *= axis.size.value;
  return matrices;
}

Program transposing_program(const Move& move, int64_t lanes, int64_t items) {
  Program program = program_of("transpose", moved_as(move.dtype), lanes,
                               std::max({move.input_reach(), move.output_reach(), items}));
  program.define("REPEATS", 0);
  return program;
}

Launch launch_blocks(const Move& move, const Matrix& matrix, const Block& block,
                     const DeviceInfo& device) {
  std::pair near{matrix.rows, block.rows};
  std::pair far{matrix.columns, block.columns};
  const auto blocks_of = [](const auto& side) { return side.first.size.value / side.second; };
  // The short side goes first, so that both tensors are crossed in long runs.
  if (blocks_of(near) > blocks_of(far)) std::swap(near, far);
  const int near_bits = std::min<int>(kNearBits, std::bit_width<uint64_t>(blocks_of(near) - 1));
  Matrices matrices = matrices_of(move, matrix, side_of(near.first, near.second, 1 << near_bits),
                                  side_of(far.first, far.second, 1 << (kTileBits - near_bits)));
  matrices.near_bits = near_bits;
  matrices.from_step = block.columns == block.lanes ? matrix.rows.from_step : block.lanes;
  matrices.to_step = block.rows == block.lanes ? matrix.columns.to_step : block.lanes;
  const int64_t items = matrices.tiles << kTileBits;
  Program program = transposing_program(move, block.lanes, items);
  program.define({{"ROWS", block.rows}, {"COLUMNS", block.columns}, {"TILE_BITS", kTileBits}});
  return launch_items(program, "transpose_blocks", items, device,
                      {move.input, move.output, by_value(matrices)});
}

Launch launch_squares(const Move& move, const Matrix& matrix, const DeviceInfo& device) {
  const Matrices matrices = matrices_of(move, matrix, side_of(matrix.columns, 1, kSquareSide),
                                        side_of(matrix.rows, 1, kSquareSide));
  const int64_t items = plain_work_group_size(device);
  Program program = transposing_program(move, 1, matrices.tiles);
  program.define({{"SIDE", kSquareSide}, {"ITEMS", items}});
  return {program,
          "transpose_squares",
          matrices.tiles,
          items,
          {move.input, move.output, by_value(matrices)}};
}

}  // namespace

std::optional<Launch> transposing_launch(const Move& move, const DeviceInfo& device) {
  const std::optional<Matrix> matrix = matrix_of(move);
  if (!matrix || move.table) return std::nullopt;
  const bool is_cpu = device.type == DeviceType::cpu;
  const int64_t size = size_of(move.dtype);
  // Work-items that write several vectors in a row each fill sectors sooner with short ones.
  const bool interleaves = !is_cpu && matrix->rows.size.value < kVectorBytes / size;
  const int64_t most =
      std::min(kVectorBytes / size / (interleaves ? 2 : 1), is_cpu ? kMostCpuLanes : kVectorBytes);
  const int64_t least = is_cpu ? most : std::max<int64_t>(4 / size, 2);
  for (int64_t lanes = most; lanes >= least; lanes /= 2) {
    if (const std::optional<Block> block = block_of(move, *matrix, lanes)) {
      return launch_blocks(move, *matrix, *block, device);
    }
  }
  if (std::min(matrix->rows.size.value, matrix->columns.size.value) < kShortestSquaredSide) {
    return std::nullopt;
  }
  return launch_squares(move, *matrix, device);
}

}  // namespace convrun::primitives
