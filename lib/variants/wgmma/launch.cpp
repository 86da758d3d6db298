#include "variants/wgmma/launch.h"

#include "core/integers.h"
#include "core/parallel.h"
#include "variants/common/program.h"

namespace convrun::wgmma {
namespace {

// Lays the weights out as they lie in local memory: 64 swizzled rows for each tap and block.
class WeightPacker {
 public:
  WeightPacker(const TensorCoreWeights& weights, const Pass& pass, const Problem& problem,
               const Tiling& tiling, const std::vector<int64_t>& order)
      : weights_(weights),
        pass_(pass),
        problem_(problem),
        tiling_(tiling),
        order_(order),
        cell_(tiling.shape.cell_bytes / problem.input_bytes) {}

  [[nodiscard]] Tensor pack() const {
    const int64_t blocks = tiling_.shape.blocks;
    const int64_t matrices = tiling_.channel_tiles / problem_.passes * tiling_.tile_taps() * blocks;
    Tensor packed(weights_.dtype(), {matrices, 64, cell_});
    parallel_for(matrices, 64 * cell_ * 20, [&](int64_t begin, int64_t end) {
      for (int64_t matrix = begin; matrix < end; ++matrix) {
        const int64_t tap = matrix / blocks % tiling_.tile_taps();
        const int64_t block = matrix / blocks / tiling_.tile_taps() * blocks + matrix % blocks;
        for (int64_t row = 0; row < 64; ++row) pack_row(packed, matrix * 64 + row, block, row, tap);
      }
    });
    return packed;
  }

 private:
  void pack_row(Tensor& packed, int64_t place, int64_t block, int64_t row, int64_t tile_tap) const {
    const Geometry& g = problem_.geometry;
    const bool has_runs = problem_.form == Form::thin_input;
    const int64_t round = tile_tap / std::ssize(tiling_.taps);
    const int64_t plane = round / (tiling_.rounds / problem_.weight_planes);
    const PatchTap& tap = tiling_.taps[tile_tap % tiling_.taps.size()];
    const int64_t z = has_runs ? tap.z : round / tiling_.channel_rounds % g.z.taps;
    const int64_t chunk = round % tiling_.channel_rounds * tiling_.shape.patch_chunks + tap.chunk;
    int64_t x = tap.x;
    int64_t channel = row % g.group_outputs;
    if (problem_.form == Form::thin_output) {
      x = row / g.group_outputs;
    } else {
      // For bytes, a work-item's rows r and r + 8 are neighbouring channels.
      channel =
          order_[block * 64 +
                 (problem_.output_bytes == 1 ? row / 16 * 16 + row % 8 * 2 + row / 8 % 2 : row)];
    }
    const int64_t cell_bytes = tiling_.shape.cell_bytes;
    const int64_t swizzle = (row * cell_bytes >> 3 & (cell_bytes - 16)) / problem_.input_bytes;
    for (int64_t k = 0; k < cell_; ++k) {
      if (has_runs) x = k / g.group_inputs;
      if (x >= g.x.taps) break;
      const int64_t input = has_runs ? k % g.group_inputs : chunk * cell_ + k;
      packed.set(
          place * cell_ + (k ^ swizzle),
          weights_.at(plane, channel, pass_.taps[(z * g.y.taps + tap.y) * g.x.taps + x], input));
    }
  }

  const TensorCoreWeights& weights_;
  const Pass& pass_;
  const Problem& problem_;
  const Tiling& tiling_;
  const std::vector<int64_t>& order_;
  int64_t cell_;  // in elements
};

BufferRef add_tensor_maps(Plan& plan, BufferRef elements, const std::vector<TensorMap>& tensors) {
  constexpr size_t kMapBytes = 128;
  const BufferRef maps = plan.add_constant(Bytes(kMapBytes * tensors.size()));
  Program program = typed_program("nvidia/tensor_map.cl", DType::uint8, DType::uint8, 1);
  program.needs_sm_90a = true;
  int32_t index = 0;
  for (const TensorMap& tensor : tensors) {
    plan.setup.push_back(
        {program, "make_tensor_map", 1, 1, {maps, by_value(index++), elements, by_value(tensor)}});
  }
  return maps;
}

TensorMap input_map(const Problem& problem, const Tiling& t) {
  const Geometry& g = problem.geometry;
  const int64_t pixel = g.groups * problem.pixel_bytes();
  const int64_t row = pixel * g.x.input;
  const int64_t plane = row * g.y.input;
  TensorMap map{0,
                {pixel, row, plane, plane * g.z.input},
                {wrap32(pixel), g.x.input, g.y.input, g.z.input, wrap32(problem.images)},
                {wrap32(t.shape.cell_bytes), wrap32(t.patch_pitch * g.x.stride),
                 wrap32(t.patch_rows * g.y.stride), wrap32(t.shape.planes * g.z.stride), 1},
                {1, g.x.stride, g.y.stride, g.z.stride, 1}};
  if (t.shape.patch_chunks > 1) {
    map.strides[1] = map.sizes[0] = wrap32(t.shape.cell_bytes);
    map.sizes[2] = wrap32(pixel / t.shape.cell_bytes);
    map.box[2] = wrap32(t.shape.patch_chunks);
  }
  return map;
}

// It sees only this pass's pixels.
TensorMap output_map(const Problem& problem, const Tiling& t, const Geometry& pass) {
  const Geometry& g = problem.geometry;
  const int64_t pixel = problem.output_bytes * g.groups * g.group_outputs;
  const int64_t row = pixel * g.x.extent;
  const int64_t plane = row * g.y.extent;
  return {pass.x.first * pixel + pass.y.first * row + pass.z.first * plane,
          {pixel * g.x.step, row * g.y.step, plane * g.z.step, plane * g.z.extent},
          {wrap32(pixel), g.x.output, g.y.output, g.z.output, wrap32(problem.images)},
          {wrap32(64 * problem.output_bytes), wrap32(t.column_pitch), wrap32(t.column_rows),
           wrap32(t.shape.planes), 1},
          {1, 1, 1, 1, 1}};
}

void define_tiling(Program& program, const Tiling& t) {
  std::vector<int64_t> cells;
  std::vector<int> ends;
  for (const PatchTap& tap : t.taps) {
    cells.push_back(tap.cell);
    ends.push_back(tap.ends_patch ? 1 : 0);
  }
  program.define("TAP_CELLS", join(cells));
  program.define("ENDS_PATCH", join(ends));
  program.define("PHASE_X", join(t.phase_x));
  program.define("PHASE_Y", join(t.phase_y));
  define_columns(program, t.columns);
  program.define({{"TILE_WIDTH", t.shape.width},
                  {"TILE_ROWS", t.shape.rows},
                  {"TILE_PLANES", t.shape.planes},
                  {"BLOCKS", t.shape.blocks},
                  {"TEAMS", t.shape.teams},
                  {"CELL_BYTES", t.shape.cell_bytes},
                  {"COLUMN_GROUP_CELLS", t.column_group_cells},
                  {"PATCH_PITCH", t.patch_pitch},
                  {"PATCH_ROWS", t.patch_rows},
                  {"SHARES_PADDING", t.shares_padding},
                  {"CHANNEL_ROUNDS", t.channel_rounds},
                  {"PATCH_CHUNKS", t.shape.patch_chunks},
                  {"COLUMN_PITCH", t.column_pitch},
                  {"COLUMN_ROWS", t.column_rows},
                  {"ROUNDS", t.rounds},
                  {"K_STEPS", t.k_steps},
                  {"TAPS", std::ssize(t.taps)},
                  {"PHASES", std::ssize(t.phase_x)},
                  {"TILES_X", t.tiles_x},
                  {"TILES_Y", t.tiles_y},
                  {"TILES_Z", t.tiles_z},
                  {"GROUP_TILES", t.group_tiles},
                  {"CHANNEL_TILES", t.channel_tiles},
                  {"TILES", t.tiles},
                  {"WORK_GROUPS", t.work_groups},
                  {"PATCH_BYTES", t.patch_bytes},
                  {"STAGING_BYTES", t.staging_bytes},
                  {"STEP_TAPS", t.step_taps},
                  {"PATCH_STAGES", t.patch_stages},
                  {"WEIGHT_STAGES", t.weight_stages},
                  {"RESIDENT_WEIGHTS", t.resident_weights}});
}

Program program_for(const ConvolutionFrame& frame, const Problem& problem, const Tiling& tiling) {
  const Geometry& g = problem.geometry;
  const Layer& layer = frame.layer();
  Program program = frame.program("nvidia/wgmma/convolution.cl", 1);
  program.needs_sm_90a = true;
  frame.epilogue().specialise(program);
  define_tiling(program, tiling);
  program.define({{"THIN_INPUT", problem.form == Form::thin_input},
                  {"THIN_OUTPUT", problem.form == Form::thin_output},
                  {"SIGNED_INPUT", layer.input().dtype == DType::int8},
                  {"FILLS_PADDING", layer.input().quantization.zero_point != 0 && reads_padding(g)},
                  {"DEPTH_TAPS", g.z.taps},
                  {"GROUP_BYTES", g.groups > 1 ? problem.pixel_bytes() : 0},
                  {"OUTPUT_MAPS", problem.stores_boxes() ? problem.passes : 0},
                  {"SCALAR_PTX", 1}});
  if (problem.form == Form::thin_input) {
    program.define({{"PIXEL_BYTES", problem.pixel_bytes()}, {"RUN_BYTES", problem.run_bytes()}});
  }
  if (problem.form == Form::thin_output) {
    program.define({{"OUTPUTS", g.group_outputs},
                    {"FOLDED_TAPS", g.x.taps},
                    {"FOLDED_DILATION", g.x.dilation}});
  } else {
    const bool is_signed = layer.output.dtype == DType::int8 && !frame.epilogue().gives_raw_bytes();
    program.define("SATURATED_TYPE", is_signed ? "\"s8\"" : "\"u8\"");
    if (frame.epilogue().only_saturates()) program.define("STORE_SATURATES", 1);
  }
  return program;
}

}  // namespace

void define_columns(Program& program, int64_t columns) {
  std::vector<std::string> names;
  std::vector<std::string> operands;
  for (int64_t i = 0; i < columns / 2; ++i) {
    names.push_back(formatted("%{}", i + 3));
    operands.push_back(formatted("SUM(sums[{}])", i));
  }
  program.define("COLUMNS", columns);
  program.define("SUM_NAMES", formatted("\"{}\"", join(names)));
  program.define("SUM_OPERANDS", join(operands));
}

void add_launch(ConvolutionFrame& frame, const TensorCoreWeights& weights,
                std::span<const Pass> passes, const Problem& problem, const Tiling& tiling) {
  Plan& plan = frame.plan();
  const Geometry& g = problem.geometry;
  const std::vector<int64_t> order =
      blocked_order(g.groups, g.group_outputs, 64 * tiling.shape.blocks);
  const auto append = [](auto& whole, const auto& part) {
    whole.insert(whole.end(), part.begin(), part.end());
  };
  std::vector<int64_t> channels;
  std::vector<int64_t> corrections;
  Bytes weight_bytes;
  std::vector<TensorMap> output_maps;
  for (const Pass& pass : passes) {
    append(channels, order);
    append(corrections, frame.zero_point_corrections(pass, order));
    append(weight_bytes, WeightPacker(weights, pass, problem, tiling, order).pack().bytes());
    output_maps.push_back(output_map(problem, tiling, pass.geometry));
  }
  const PlacedEpilogue epilogue = frame.epilogue().place(plan, channels, corrections);
  const BufferRef packed = plan.add_constant(std::move(weight_bytes));
  BufferRef input = frame.input();
  BufferRef output = frame.output();
  if (problem.form != Form::thin_input)
    input = add_tensor_maps(plan, input, {input_map(problem, tiling)});
  if (problem.stores_boxes()) output = add_tensor_maps(plan, output, output_maps);
  plan.launches.push_back(
      {program_for(frame, problem, tiling),
       "convolve_wgmma",
       tiling.work_groups,
       128 * (tiling.shape.blocks * tiling.shape.teams + 1),
       {input, packed, epilogue.constants, output, by_value(g), by_value(epilogue.argument)}});
}

}  // namespace convrun::wgmma
