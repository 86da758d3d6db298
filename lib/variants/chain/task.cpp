#include "variants/chain/task.h"

#include <algorithm>

#include "core/integers.h"
#include "ops/convolution/epilogue.h"

namespace convrun::chain {
namespace {

// Keeps the channels apart, and adds -0 to each, which changes nothing.
Task weightless_task(const Layer& layer, Work work, int64_t images, int64_t channels) {
  Convolution conv;
  conv.batch = images;
  conv.input_channels = conv.output_channels = channels;
  conv.bias = Tensor(DType::float32, {channels});
  for (int64_t c = 0; c < channels; ++c) conv.bias.set(c, -0.0);
  return {work, LARGEST, Layer(static_cast<const Signature&>(layer), conv)};
}

Convolution& conv_of(Task& task) { return std::get<Convolution>(task.layer.operation); }

Task mean_task(const Layer& layer, int64_t images, int64_t pixels, int64_t channels) {
  Task task = weightless_task(layer, Work::mean, images, channels);
  conv_of(task).axes[1].input = pixels;
  return task;
}

std::optional<Task> pool_task(const Layer& layer, const Window& window) {
  const auto is_whole = [](const PoolAxis& axis) {
    return axis.kernel == axis.input && axis.output == 1 && axis.pad == 0 && axis.dilation == 1;
  };
  const bool is_average = window.reduction == Reduction::average;
  Task task = weightless_task(layer, Work::window, window.outer, window.inner);
  if (is_average) task.fold = AVERAGE;
  for (size_t i = 0; i < window.axes.size(); ++i) {
    conv_of(task).axes[i] = static_cast<const Axis&>(window.axes[i]);
    task.counted[i] = window.axes[i].counted;
  }
  if (is_average && std::ranges::all_of(window.axes, is_whole))
    task = mean_task(layer, window.outer, task.conv().input_pixels(), window.inner);
  conv_of(task).activation = window.clamp;
  return task;
}

std::optional<Task> map_task(const Layer& layer, const Map& map) {
  Signature by_last_axis = static_cast<const Signature&>(layer);
  by_last_axis.channel_axis = std::max<size_t>(layer.output.shape.size(), 1) - 1;
  if (map.steps.empty() || !fits_an_epilogue(layer, by_last_axis)) return std::nullopt;
  const int64_t channels = layer.output.row_length();
  const bool is_norm = row_means_in(map) > 0;
  if (is_norm && channels % LINK_LANES != 0) return std::nullopt;
  Task task = weightless_task(layer, is_norm ? Work::norm : Work::window, 1, channels);
  task.layer.channel_axis = by_last_axis.channel_axis;
  Convolution& conv = conv_of(task);
  conv.axes[1].input = conv.axes[1].output = layer.output.size() / channels;
  conv.epilogue = map;
  conv.result = layer.input();
  return task;
}

std::optional<Task> convolution_task(const Layer& layer, const Convolution& given) {
  const Tensor& slope = given.activation.slope;
  if (given.kind == ConvolutionKind::transposed ||
      (given.input_channels_first && given.input_pixels() > 1) ||
      (layer.channels_first() && given.output_pixels() > 1) ||
      (!slope.empty() && slope.size() != slope.shape()[layer.channel_axis])) {
    return std::nullopt;
  }
  const std::optional<Prologue> prologue = prologue_form(layer);
  const bool is_depthwise =
      given.groups > 1 && given.group_inputs() == 1 && given.group_outputs() == 1;
  if (!prologue || (is_depthwise && prologue != NO_PROLOGUE)) return std::nullopt;
  Task task{Work::product, WEIGHTED_SUM, around_prologue(layer), *prologue};
  Convolution& conv = conv_of(task);
  if (is_depthwise) {
    task.work = Work::window;
    conv.groups = 1;
  } else if (task.is_pointwise() && prologue != PROLOGUE_GATE) {
    // Tiles can then span images.
    const int64_t pixels = conv.batch * conv.output_pixels();
    conv.batch = 1;
    conv.axes = {Axis(), Axis{pixels, pixels}, Axis()};
  }
  return task;
}

std::optional<Task> any_task(const Layer& layer) {
  if (layer.convolution() != nullptr) return convolution_task(layer, *layer.convolution());
  if (layer.window() != nullptr) return pool_task(layer, *layer.window());
  if (layer.map() != nullptr) return map_task(layer, *layer.map());
  if (layer.reduce() == nullptr || layer.reduce()->as<Mean>() == nullptr) return std::nullopt;
  const Groups& groups = layer.reduce()->groups;
  if (groups.major > 1) return std::nullopt;
  return mean_task(layer, groups.outer * groups.middle, groups.minor, groups.inner);
}

// The kernel's places are 32-bit, and its divisions exact only for small numbers.
bool is_small(const Task& task) {
  const Convolution& conv = task.conv();
  auto cells = static_cast<double>(conv.batch * pitch_of(task.layer.input(), conv.input_channels));
  for (const Axis& axis : conv.axes)
    cells *= static_cast<double>(axis.input + std::abs(axis.pad) + span_of(axis, axis.output));
  constexpr int64_t kMostPieces = 1 << 15;
  return cells < 0x1p33 && task.pieces() < kMostPieces && task.layer.output.reach() < 1 << 28 &&
         conv.output_pixels() * conv.axes[2].output < 1 << 29 &&
         std::ranges::all_of(task.layer.inputs,
                             [](const TensorInfo& input) { return input.reach() < 1 << 28; });
}

}  // namespace

int64_t Task::tap_pieces() const { return ceil_div(conv().group_inputs(), kPiece); }
int64_t Task::chunks() const { return ceil_div(pieces(), kChunk); }

bool Task::is_pointwise() const {
  return std::ranges::all_of(conv().axes, [](const Axis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.output == axis.input;
  });
}

bool Task::is_ragged() const {
  return prologue == PROLOGUE_PICK ||
         conv().group_inputs() % (work == Work::product ? kPiece : int64_t{LINK_LANES}) != 0;
}

std::optional<Task> task_of(const Layer& layer) {
  const auto has_its_type = [&](const TensorInfo& tensor) {
    return tensor.dtype == layer.output.dtype;
  };
  if (!is_16bit_float(layer.output.dtype) || !has_its_type(layer.input())) return std::nullopt;
  std::optional<Task> task = any_task(layer);
  if (!task || !std::ranges::all_of(task->layer.inputs, has_its_type)) return std::nullopt;
  const Convolution& conv = task->conv();
  const auto has_pixel_rows = [](const TensorInfo& tensor, int64_t channels) {
    return tensor.view.pitch == 0 || tensor.row_length() == channels;
  };
  const auto gives_floats = [](const MapStep& step) { return is_float(step.output.dtype); };
  const Axis& depth = conv.axes[0];
  const bool fits = depth.input == 1 && depth.output == 1 && depth.kernel == 1 && depth.pad == 0 &&
                    (task->work != Work::window || conv.taps() <= LINK_MOST_TAPS) &&
                    std::ranges::all_of(conv.epilogue.steps, gives_floats) &&
                    has_pixel_rows(task->layer.input(), conv.input_channels) &&
                    has_pixel_rows(task->layer.output, conv.output_channels) &&
                    (task->layer.inputs.size() == 1 ||
                     has_pixel_rows(task->layer.inputs[1], conv.output_channels)) &&
                    is_small(*task);
  return fits ? task : std::nullopt;
}

}  // namespace convrun::chain
