#include "variants/wgmma/launch.h"

#include <algorithm>

#include "core/integers.h"
#include "nvidia/wgmma/arguments.h"
#include "variants/common/program.h"
#include "variants/wgmma/float_rescale.h"
#include "variants/wgmma/tensor_maps.h"
#include "variants/wgmma/weights.h"

namespace convrun::wgmma {
namespace {

std::string listed(const std::vector<int64_t>& values) { return join(values); }

// Whether 32 bits span the tensor's bytes, with room for the tiles that reach past it.
bool has_short_offsets(const Layout& layout, int64_t images) {
  constexpr int64_t kMostBytes = 1 << 30;
  const int64_t longest =
      std::max(std::ranges::max(layout.strides), layout.strides.back() * images);
  return longest * layout.element_bytes < kMostBytes;
}

void define_tensors(Program& program, const Convolution& conv, const Problem& problem) {
  const Geometry& g = problem.geometry;
  program.define("INPUT_SIZE", listed({g.x.input, g.y.input, g.z.input, problem.images}));
  program.define("OUTPUT_SIZE", listed({g.x.output, g.y.output, g.z.output, problem.images}));
  program.define("STRIDES", listed({g.x.stride, g.y.stride, g.z.stride, 1}));
  program.define("DILATIONS", listed({g.x.dilation, g.y.dilation, g.z.dilation, 1}));
  program.define("PADS", listed({g.x.pad, g.y.pad, g.z.pad, 0}));
  for (const auto& [name, layout] : {std::pair{"INPUT", &problem.input},
                                     {"OUTPUT", &problem.output},
                                     {"OPERAND", &problem.operand}}) {
    program.define(formatted("{}_STRIDES", name), join(layout->strides));
    program.define(formatted("{}_CHANNEL_STRIDE", name), layout->channel_stride);
    if (!has_short_offsets(*layout, conv.batch)) program.define("INDEX", "long");
  }
  program.define("PASS_OUTPUTS", join(problem.output.pass_starts));
  program.define("PASS_OPERANDS", join(problem.operand.pass_starts));
  program.define({{"PASSES", problem.passes()},
                  {"ROW_TAPS", g.x.taps},
                  {"COLUMN_TAPS", g.y.taps},
                  {"DEPTH_TAPS", g.z.taps},
                  {"GROUPS", g.groups},
                  {"GROUP_INPUTS", g.group_inputs},
                  {"GROUP_OUTPUTS", g.group_outputs},
                  {"OWN_INPUTS", conv.group_inputs()},
                  {"OWN_OUTPUTS", conv.group_outputs()},
                  {"FEED", static_cast<int64_t>(problem.feed)},
                  {"STORE_ELEMENTS", problem.store_elements()},
                  {"LOADS_OPERAND_BOXES", problem.loads_operand_boxes()},
                  {"REPAIRS", problem.repairs}});
}

// As multiply_tile() in kernels/nvidia/wgmma/products.cl takes them.
std::string spelt_runs(const Tiling& t) {
  std::string runs;
  int64_t first = 0;
  for (int64_t last = 0; last < std::ssize(t.taps); ++last) {
    if (!t.taps[last].ends_patch && (last + 1) % t.step_taps != 0) continue;
    runs += formatted("RUN({}, {}) ", first, last + 1 - first);
    first = last + 1;
  }
  return runs;
}

void define_tiling(Program& program, const Problem& problem, const Tiling& t) {
  std::vector<int64_t> cells;
  std::vector<int> ends;
  for (const PatchTap& tap : t.taps) {
    cells.push_back(tap.cell);
    ends.push_back(tap.ends_patch ? 1 : 0);
  }
  // From one cell of a patch to the next. Runs have every row, and a plane for each depth tap.
  const Geometry& g = problem.geometry;
  program.define("CELL_STEPS",
                 problem.form == Form::thin_input
                     ? listed({g.x.stride, 1, g.z.dilation, 0})
                     : listed({g.x.stride, g.y.stride * t.shape.row_gap, g.z.stride, 0}));
  program.define("TAP_CELLS", join(cells));
  program.define("ENDS_PATCH", join(ends));
  if (!problem.splits()) program.define("RUNS", spelt_runs(t));
  program.define("PHASE_X", join(t.phase_x));
  program.define("PHASE_Y", join(t.phase_y));
  define_columns(program, t.columns);
  program.define({{"TILE_WIDTH", t.shape.width},
                  {"TILE_ROWS", t.shape.rows},
                  {"TILE_PLANES", t.shape.planes},
                  {"ROW_GAP", t.shape.row_gap},
                  {"STORE", static_cast<int64_t>(t.store)},
                  {"WARP_CHANNEL_STEP", t.channel_steps.warp},
                  {"LANE_CHANNEL_STEP", t.channel_steps.lane},
                  {"LOWER_CHANNEL_STEP", t.channel_steps.lower},
                  {"BLOCKS", t.shape.blocks},
                  {"TEAMS", t.shape.teams},
                  {"CELL_BYTES", t.shape.cell_bytes},
                  {"COLUMN_GROUP_CELLS", t.column_group_cells},
                  {"PATCH_PITCH", t.patch_pitch},
                  {"PATCH_ROWS", t.patch_rows},
                  {"PATCH_PLANES", t.patch_planes},
                  {"SHARES_PADDING", t.shares_padding},
                  {"CHANNEL_ROUNDS", t.channel_rounds},
                  {"DEPTH_ROUNDS", t.depth_rounds},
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
                  {"RESIDENT_WEIGHTS", t.resident_weights},
                  {"GATHERERS", t.gathering.items},
                  {"LOAD_BYTES", t.gathering.load_bytes},
                  {"AT_ONCE", t.gathering.at_once},
                  {"AHEAD", t.gathering.ahead}});
}

// Whether whole vectors of the input are read once, and are too many for the L2 cache to keep.
bool skips_l1(const Layer& layer, const Tiling& tiling) {
  constexpr int64_t kMostCachedBytes = 32 << 20;
  return tiling.taps.size() == 1 && tiling.channel_tiles == 1 &&
         tiling.gathering.load_bytes == kPieceBytes && layer.input().byte_size() > kMostCachedBytes;
}

// How packed_pair() in kernels/nvidia/wgmma/tiles.cl makes bytes of the results.
void define_packing(Program& program, const EpiloguePlan& epilogue, DType dtype) {
  const bool is_signed = dtype == DType::int8 && !epilogue.gives_raw_bytes();
  const bool counts_from_low =
      epilogue.only_saturates() && epilogue.rescale().function == kRescaleInFloats;
  program.define("SATURATED_TYPE", is_signed && !counts_from_low ? "\"s8\"" : "\"u8\"");
  program.define("PACKED_FLIP", is_signed && counts_from_low ? "0x80808080" : "0");
  if (epilogue.only_saturates()) program.define("STORE_SATURATES", 1);
}

Program program_for(const ConvolutionFrame& frame, const EpiloguePlan& epilogue,
                    const Problem& problem, const Tiling& tiling, Streamed streamed) {
  const Layer& layer = frame.layer();
  Program program = frame.program("nvidia/wgmma/convolution.cl", 1);
  program.needs_sm_90a = true;
  epilogue.define_in(program);
  epilogue.specialise(program);
  define_tensors(program, *layer.convolution(), problem);
  define_tiling(program, problem, tiling);
  const bool fills_padding = problem.feed == Feed::boxes && reads_padding(problem.geometry) &&
                             layer.input().quantization.zero_point != 0;
  program.define({{"SIGNED_INPUT", layer.input().dtype == DType::int8},
                  {"FILLS_PADDING", fills_padding},
                  {"SKIPS_L1", skips_l1(layer, tiling)},
                  {"STREAMS_INPUT", streamed == Streamed::input},
                  {"STREAMS_OUTPUT", streamed == Streamed::output},
                  {"TRANSPOSES_COLUMNS", problem.feed == Feed::plane_boxes}});
  if (problem.prologue != NO_PROLOGUE) {
    program.define({{"PROLOGUE", static_cast<int>(problem.prologue)},
                    {"IMAGE_PIXELS", layer.convolution()->output_pixels()}});
  }
  if (problem.store != Store::folded && problem.store != Store::direct)
    define_packing(program, epilogue, layer.output.dtype);
  return program;
}

int32_t padding_word(const Geometry& g) {
  return wrap32((g.input_zero ^ g.input_flip) * 0x01010101L);
}

}  // namespace

void define_columns(Program& program, int64_t columns) {
  constexpr int64_t kOperandsBeforeSums = 3;
  std::vector<std::string> names;
  std::vector<std::string> operands;
  for (int64_t i = 0; i < columns / 2; ++i) {
    names.push_back(formatted("%{}", kOperandsBeforeSums + i));
    operands.push_back(formatted("SUM(sums[{}])", i));
  }
  program.define("COLUMNS", columns);
  program.define("SUM_NAMES", formatted("\"{}\"", join(names)));
  program.define("SUM_OPERANDS", join(operands));
}

void add_launch(ConvolutionFrame& frame, const TensorCoreWeights& weights,
                std::span<const Pass> passes, const Problem& problem, const Tiling& tiling,
                Streamed streamed, std::optional<BufferRef> prologue) {
  Plan& plan = frame.plan();
  const Geometry& g = problem.geometry;
  const std::vector<int64_t> order =
      blocked_order(g.groups, g.group_outputs, kBlockRows * tiling.shape.blocks);
  const auto append = [](auto& whole, const auto& part) {
    whole.insert(whole.end(), part.begin(), part.end());
  };
  std::vector<int64_t> channels;
  std::vector<int64_t> corrections;
  Bytes weight_bytes;
  for (const Pass& pass : passes) {
    append(channels, order);
    append(corrections, frame.zero_point_corrections(pass, order));
    append(weight_bytes, packed_weights(weights, pass, problem, tiling, order).bytes());
  }
  EpiloguePlan epilogue = frame.epilogue();
  if (auto rescale = rescale_in_floats(epilogue.rescale())) epilogue.set_rescale(*rescale);
  const PlacedEpilogue placed = epilogue.place(plan, channels, corrections);
  const BufferRef packed = plan.add_constant(std::move(weight_bytes));
  const PlainWeights plain =
      problem.repairs ? plain_weights(*frame.layer().convolution(), passes) : PlainWeights();
  // A buffer that the kernel does not read may be any.
  const BufferRef plain_buffer = problem.repairs ? plan.add_constant(plain.values) : packed;
  const LaunchBuffers buffers{frame.input(), frame.operand(), frame.output()};
  const WgmmaArguments arguments{problem.input.offset, problem.output.offset,
                                 problem.operand.offset, padding_word(g), plain.smallest_trusted};
  const BufferRef maps = add_tensor_maps(plan, buffers, problem, tiling);
  plan.launches.push_back(
      {program_for(frame, epilogue, problem, tiling, streamed),
       "convolve_wgmma",
       tiling.work_groups,
       kWarpgroup * (tiling.shape.consumers() + 1),
       {buffers.input, buffers.operand, buffers.output, maps, packed, plain_buffer,
        placed.constants, by_value(placed.argument), by_value(arguments)}});
  if (prologue) plan.launches.back().arguments.emplace_back(*prologue);
}

}  // namespace convrun::wgmma
