// A depthwise convolution whose prologue is a 1x1 convolution, as in an inverted residual block.

#include <algorithm>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/program.h"
#include "variants/common/tensor_cores.h"
#include "variants/depthwise/sized_kernel.h"

namespace convrun {
namespace {

// A warp has four tiles, each with eight work-items along the channels.
constexpr int64_t kTilesOfWarp = 4;
constexpr int64_t kTileItems = kWarpItems / kTilesOfWarp;
// The inputs of which each of four lanes holds one word.
constexpr int64_t kWordInputs = 8;

struct ExpandingTile {
  int64_t channels, columns, rows;
};

int64_t expanding_items(const Convolution& conv, const ExpandingTile& tile) {
  const int64_t tiles = conv.batch * ceil_div(conv.axes[1].output, tile.rows) *
                        ceil_div(conv.axes[2].output, tile.columns);
  return round_up(tiles, kTilesOfWarp) * round_up(conv.output_channels / tile.channels, kTileItems);
}

// Whether all that follows its sums is a clamp from 0.
bool only_rectifies(const Convolution& conv) {
  return conv.epilogue.steps.empty() && conv.activation.is_clamp() && conv.activation.a == 0;
}

void define_ceiling(Program& program, const std::string& name, const Layer& layer) {
  if (!only_rectifies(*layer.convolution())) return;
  const float high = layer.convolution()->activation.b;
  const uint16_t bits =
      layer.output.dtype == DType::float16 ? half_from_double(high) : bfloat16_from_double(high);
  program.define(name, formatted("{}U", bits * 0x10001U));
}

// From a sum to the next use of its stored value.
int64_t ending_instructions(const Layer& layer) {
  constexpr int64_t kForRectifying = 3;
  return only_rectifies(*layer.convolution()) ? kForRectifying
                                              : depthwise::finishing_instructions(layer);
}

// Fitted to an H100. Nothing where the work-items would spill registers.
std::optional<double> expanding_us(const Layer& layer, const ExpandingTile& tile,
                                   const DeviceInfo& device) {
  constexpr int64_t kSpareRegisters = 32;  // for addresses, masks and the cells under way
  constexpr int64_t kLoadInstructions = 3;
  constexpr int64_t kLineInstructions = 16;
  constexpr int64_t kStartInstructions = 200;
  constexpr double kInstructionCycles = 1.02;
  constexpr double kLoadCycles = 15;  // a load touches a cache line or two in each tile
  // What no other warp hides, in each round of resident warps.
  constexpr double kStallsOfInstruction = 0.25;
  constexpr double kRoundCycles = 1400;

  const Convolution& conv = *layer.convolution();
  const Axis& y = conv.axes[1];
  const int64_t words = round_up(layer.input().row_length() / kWordInputs, 2);
  const int64_t pairs = ceil_div(span_of(conv.axes[2], tile.columns), 2);
  const int64_t lines = span_of(y, tile.rows);
  const int64_t loads = lines * pairs * ceil_div(words, 4);
  const int64_t outputs = tile.columns * tile.channels;
  const std::optional<depthwise::Residence> residence = depthwise::residence_of(
      expanding_items(conv, tile),
      tile.channels * (words + conv.taps() + 3) + outputs * ceil_div(y.kernel, y.stride) +
          words * pairs + kSpareRegisters,
      device);
  if (!residence) return std::nullopt;

  const int64_t of_line =
      pairs * tile.channels * (2 * ending_instructions(*conv.prologue) + words) +
      outputs * conv.taps() / y.stride + kLineInstructions;
  const double instructions =
      real(lines * of_line + loads * kLoadInstructions +
           tile.rows * outputs * ending_instructions(layer) + kStartInstructions);
  const double cycles =
      real(residence->warps) *
          std::hypot(instructions * kInstructionCycles, real(loads) * kLoadCycles) +
      real(residence->rounds) * (instructions * kStallsOfInstruction + kRoundCycles);
  return framed_us(layer, device, {}, 1, cycles_us(cycles, device));
}

// As expand_depthwise.cl takes its `floats`.
Tensor bias_and_taps(const Convolution& conv) {
  const int64_t channels = conv.output_channels;
  Tensor floats(DType::float32, {1 + conv.taps(), channels});
  for (int64_t channel = 0; channel < channels; ++channel) {
    floats.set(channel, conv.prologue->convolution()->bias.at(channel));
    for (int64_t tap = 0; tap < conv.taps(); ++tap)
      floats.set((1 + tap) * channels + channel, conv.weight(channel, tap, 0));
  }
  return floats;
}

Objection unfit_expansion(const Layer& expansion) {
  const Convolution& conv = *expansion.convolution();
  if (conv.input_channels % kWordInputs != 0) return "its inputs must fill whole 16-byte vectors";
  const DType dtype = expansion.input().dtype;
  if (conv.weights.dtype() != dtype || expansion.output.dtype != dtype)
    return "the 1x1 convolution must keep to one type";
  if (!conv.activation.slope.empty() || !EpiloguePlan(expansion).code().constants.empty() ||
      !EpiloguePlan(expansion).code().tables.empty()) {
    return "what follows the 1x1 convolution must treat all channels alike";
  }
  return {};
}

class NvidiaExpandDepthwise : public depthwise::SizedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "nvidia_expand_depthwise"; }
  [[nodiscard]] bool is_portable() const override { return false; }
  [[nodiscard]] std::vector<DType> types() const override { return dtypes_that(is_16bit_float); }
  [[nodiscard]] Objection cannot_run_on(const DeviceInfo& device) const override {
    return needs_ampere(device);
  }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    constexpr int64_t kWidestWindow = 7;
    if (!has_expansion(layer))
      return "it takes a depthwise layer that is fused with the 1x1 before";
    if (Objection objection = needs_small_groups(layer, 1)) return objection;
    const Convolution& conv = *layer.convolution();
    const auto is_plain = [](const Axis& axis) {
      return axis.kernel <= kWidestWindow && axis.stride <= axis.kernel && axis.dilation == 1;
    };
    const Axis& z = conv.axes[0];
    if (std::max({z.input, z.output, z.kernel}) > 1 || z.pad > 0 ||
        !std::ranges::all_of(conv.axes, is_plain)) {
      return "it takes small windows without gaps, in up to two dimensions";
    }
    if (layer.inputs.size() > 1 || layer.output.dtype != layer.input().dtype ||
        layer.channels_first() || conv.output_channels % 2 != 0 || !frame_takes_epilogue(layer)) {
      return "it writes pairs of channels in the input's type, and reads no residual";
    }
    return unfit_expansion(*conv.prologue);
  }

  [[nodiscard]] bool takes_prologue(const Layer& layer) const override {
    return has_expansion(layer);
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    constexpr int64_t kMostColumns = 14;
    constexpr int64_t kMostRows = 20;  // measured: memory serves taller tiles worse
    const Convolution& conv = *layer.convolution();
    std::vector<Offer> offers;
    for (int64_t channels = 2; channels <= 4 && conv.output_channels % channels == 0;
         channels *= 2) {
      for (const int64_t columns : depthwise::even_parts(conv.axes[2].output, kMostColumns)) {
        for (const int64_t rows : depthwise::even_parts(conv.axes[1].output, kMostRows)) {
          if (const auto us = expanding_us(layer, {channels, columns, rows}, device))
            offers.push_back({{{"channels", channels}, {"pixels", columns}, {"rows", rows}}, *us});
        }
      }
    }
    return cheapest_first(std::move(offers));
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const ExpandingTile tile{tuning.at("channels"), tuning.at("pixels"), tuning.at("rows")};
    const Convolution& conv = *layer.convolution();
    const Layer& expansion = *conv.prologue;
    const Layer alone = after_prologue(layer);
    ConvolutionFrame frame(alone, device);
    Program program = depthwise::sized_program(frame, "nvidia/expand_depthwise.cl", 1, 1, device);
    const StepCode steps = EpiloguePlan(expansion).code();
    program.define("EXPANSION_STEPS", steps.text);
    program.define("EXPANSION_RESULT", steps.results.front());
    program.define({{"EXPANSION_IDLE_CLAMPS", steps.idle_clamps},
                    {"NARROW", layer.input().row_length()},
                    {"NARROW_PITCH", layer.input().pitch()},
                    {"NARROW_START", layer.input().view.offset},
                    {"WARPS", plain_work_group_size(device) / kWarpItems},
                    {"OWN", tile.channels},
                    {"COLUMNS", tile.columns},
                    {"ROWS", tile.rows}});
    define_ceiling(program, "EXPANSION_CEILING", expansion);
    define_ceiling(program, "OUTPUT_CEILING", layer);
    if (layer.input().reach() >= int64_t{1} << 30) program.define("INDEX", "long");

    Plan& plan = frame.plan();
    const PlacedEpilogue epilogue =
        frame.epilogue().place(plan, blocked_order(1, conv.output_channels, 1));
    plan.launches.push_back(
        launch_items(program, "expand_depthwise", expanding_items(conv, tile), device,
                     {kInput, plan.add_constant(expansion.convolution()->weights),
                      plan.add_constant(bias_and_taps(conv)), epilogue.constants, kOutput,
                      by_value(steps.argument), by_value(epilogue.argument)}));
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& nvidia_expand_depthwise() {
  static const NvidiaExpandDepthwise variant;
  return variant;
}

}  // namespace convrun
