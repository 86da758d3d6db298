#include <algorithm>
#include <cmath>
#include <set>

#include "core/integers.h"
#include "variants/common/convolution_frame.h"
#include "variants/common/cost.h"
#include "variants/common/program.h"

namespace convrun {
namespace {

struct SlidingTile {
  int64_t lanes, columns, rows, ahead;
};

int64_t item_count(const Convolution& conv, const SlidingTile& window) {
  return conv.batch * ceil_div(conv.axes[1].output, window.rows) *
         ceil_div(conv.axes[2].output, window.columns) * (conv.groups / window.lanes);
}

// Clock cycles on a compute unit of 128 lanes and 64 Ki registers, or nothing if it would spill.
std::optional<double> sliding_cycles(const Layer& layer, const SlidingTile& window,
                                     const DeviceInfo& device) {
  const Convolution& conv = *layer.convolution();
  const Axis& y = conv.axes[1];
  const Axis& x = conv.axes[2];
  const int64_t element = size_of(layer.input().dtype);
  const bool is_integer = element == 1;
  const int64_t width = span_of(x, window.columns);
  const int64_t open_rows = ceil_div(span_of(y, 1), y.stride);
  const int64_t turns = window.rows + open_rows - 1;
  const int64_t cells = width * y.stride;  // of a turn, as are the outputs
  const int64_t outputs = window.columns * window.lanes;
  const int64_t registers =
      window.lanes * (conv.taps() + open_rows * window.columns + cells + (is_integer ? 4 : 1)) +
      window.ahead * cells * ceil_div(window.lanes * element, 4) + 16;
  if (registers > 220) return std::nullopt;

  const int64_t conversions = element == 4 ? 0 : window.lanes * (is_integer ? 3 : 1);
  const auto issue =
      static_cast<double>(turns * (outputs * conv.taps() + cells * (3 + conversions) + 10) +
                          window.rows * outputs * (is_integer ? 11 : 2) + 2 * conv.taps() + 80);
  // Warps on each of the unit's four schedulers.
  const double warps = std::ceil(static_cast<double>(item_count(conv, window)) / 128 /
                                 static_cast<double>(device.compute_units));
  const double resident =
      std::min(std::floor(512.0 / static_cast<double>(round_up(registers, 8))), warps);
  const auto moved =
      static_cast<double>((turns * cells * window.lanes + 2 * window.rows * outputs) * element);
  const double busy = warps * std::max(issue, moved * 128 / 48);
  const double waiting = std::ceil(warps / resident) * 700 *
                         (1 + static_cast<double>(turns) / static_cast<double>(window.ahead));
  return std::hypot(busy, waiting);
}

std::set<int64_t> row_choices(int64_t height) {
  std::set<int64_t> rows;
  for (const int64_t most : {1, 2, 4, 8, 14, 20, 28, 56}) rows.insert(even_part(height, most));
  return rows;
}

void define_axis(Program& program, const Axis& axis, const std::string& letter,
                 const std::string& size) {
  program.define("INPUT_" + size, axis.input);
  program.define("OUTPUT_" + size, axis.output);
  program.define("TAPS_" + letter, axis.kernel);
  program.define("STRIDE_" + letter, axis.stride);
  program.define("DILATION_" + letter, axis.dilation);
}

class PortableDepthwiseWindow : public FramedVariant {
 public:
  [[nodiscard]] std::string_view name() const override { return "portable_depthwise_window"; }

  [[nodiscard]] Objection misfit(const Layer& layer) const override {
    if (Objection objection = needs_convolution(layer)) return objection;
    const Convolution& conv = *layer.convolution();
    const Axis& z = conv.axes[0];
    if (conv.group_inputs() > 1 || conv.group_outputs() > 1) {
      return "it needs one input and one output channel in each group";
    }
    if (conv.kind == ConvolutionKind::transposed || std::max({z.input, z.output, z.kernel}) > 1 ||
        z.pad > 0) {
      return "it takes forward 1-D and 2-D layers only";
    }
    if (std::max(span_of(conv.axes[1], 2), span_of(conv.axes[2], 2)) > 24)
      return "the window is too wide";
    if (conv.taps() > 256) return "it takes up to 256 taps";
    if (layer.output.size() > INT32_MAX) return "the output has 2^31 elements or more";
    return {};
  }

  [[nodiscard]] std::vector<Offer> offers(const Layer& layer,
                                          const DeviceInfo& device) const override {
    const Convolution& conv = *layer.convolution();
    std::vector<Offer> offers;
    for (const int64_t lanes : {1, 2, 4, 8}) {
      // NVIDIA's compiler moves pairs of bytes one by one.
      const int64_t bytes = lanes * size_of(layer.input().dtype);
      if (conv.groups % lanes != 0 || bytes > 16 || (bytes == 2 && lanes == 2)) continue;
      for (const int64_t columns : {1, 2, 4, 7}) {
        for (const int64_t rows : row_choices(conv.axes[1].output)) {
          for (const int64_t ahead : {1, 2, 4}) {
            const auto cycles = sliding_cycles(layer, {lanes, columns, rows, ahead}, device);
            if (!cycles) continue;
            offers.push_back(
                {{{"channels", lanes}, {"pixels", columns}, {"rows", rows}, {"ahead", ahead}},
                 framed_us(layer, device, {}, 1, gpu_cycles_us(*cycles, device))});
          }
        }
      }
    }
    return cheapest_first(std::move(offers));
  }

  // The vectors of a wider type than the input's need more than a view's alignment.
  [[nodiscard]] bool takes_views(const Layer& layer) const override {
    const int widest = std::max(size_of(layer.output.dtype), size_of(layer.inputs.back().dtype));
    return widest <= size_of(layer.input().dtype) && frame_takes_views(layer);
  }

  [[nodiscard]] Plan plan(const Layer& layer, const DeviceInfo& device,
                          const Tuning& tuning) const override {
    const SlidingTile window{tuning.at("channels"), tuning.at("pixels"), tuning.at("rows"),
                             tuning.at("ahead")};
    const Convolution& conv = *layer.convolution();
    ConvolutionFrame frame(layer, device);
    Program program = frame.program("portable/depthwise_window.cl", window.lanes);
    frame.epilogue().specialise(program);
    program.define("COLUMNS", window.columns);
    program.define("ROWS", window.rows);
    program.define("AHEAD", window.ahead);
    program.define("ITEMS", plain_work_group_size(device));
    program.define("IMAGES", conv.batch);
    program.define("CHANNELS", conv.groups);
    define_axis(program, conv.axes[1], "Y", "HEIGHT");
    define_axis(program, conv.axes[2], "X", "WIDTH");

    const Pass& pass = frame.passes().front();
    const Geometry& g = pass.geometry;
    program.define({{"INPUT_PITCH", g.input_pitch / window.lanes},
                    {"INPUT_START", g.input_start / window.lanes},
                    {"OUTPUT_PITCH", g.output_pitch / window.lanes},
                    {"OUTPUT_START", g.output_start / window.lanes},
                    {"OPERAND_PITCH", g.operand_pitch / window.lanes},
                    {"OPERAND_START", g.operand_start / window.lanes}});
    Tensor weights(DType::float32, {conv.taps(), conv.groups});
    for (int64_t i = 0; i < weights.size(); ++i) {
      weights.set(i, frame.weight(i % conv.groups, pass.taps[i / conv.groups], 0));
    }
    Plan& plan = frame.plan();
    const PlacedEpilogue epilogue = frame.epilogue().place(plan, blocked_order(1, conv.groups, 1));
    plan.launches.push_back(
        launch_items(program, "convolve_depthwise", item_count(conv, window), device,
                     frame.arguments(plan.add_constant(weights), epilogue, pass.geometry)));
    return std::move(frame).finish();
  }
};

}  // namespace

const Variant& portable_depthwise_window() {
  static const PortableDepthwiseWindow variant;
  return variant;
}

}  // namespace convrun
