#include "variants/wgmma/problem.h"

#include <algorithm>
#include <numeric>

#include "core/integers.h"

namespace convrun::wgmma {
namespace {

enum AxisIndex : size_t { kX, kY, kZ, kImages };
using Axes = std::array<PassAxis, 4>;

PassAxis pointwise_axis(int64_t size) {
  const int32_t cells = wrap32(size);
  return {cells, cells, 1, 1, 1, 0, 0, 1, cells};
}

bool is_pointwise(const PassAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.pad == 0 && axis.input == axis.output;
}

Layout layout_of(const TensorInfo& info, int64_t channels, bool channels_first,
                 const std::array<int64_t, 3>& sizes) {
  const int64_t pixels = sizes[kX] * sizes[kY] * sizes[kZ];
  Layout layout{size_of(info.dtype), info.view.offset};
  int64_t stride = info.view.pitch != 0 ? info.view.pitch : channels;
  const int64_t image = stride * pixels;
  if (channels_first && channels > 1 && pixels > 1) {
    layout.channel_stride = pixels;
    stride = 1;
  }
  layout.strides = {stride, stride * sizes[kX], stride * sizes[kX] * sizes[kY], image};
  return layout;
}

// Of a tensor with the output's shape, as far as the pass's pixels go.
Layout result_layout(const TensorInfo& info, const Layer& layer, const Axes& axes) {
  Layout layout = layout_of(info, layer.convolution()->output_channels, layer.channels_first(),
                            {axes[kX].extent, axes[kY].extent, axes[kZ].extent});
  for (size_t i = 0; i < axes.size(); ++i) {
    layout.pass_starts[0] += axes[i].first * layout.strides[i];
    layout.strides[i] *= axes[i].step;
  }
  return layout;
}

// An axis of one tap that reads no padding is pointwise over every stride-th input.
void skip_unread_inputs(Axes& axes, Layout& input) {
  for (size_t i = 0; i < axes.size(); ++i) {
    PassAxis& axis = axes[i];
    if (axis.taps > 1 || axis.pad != 0 || span_of(axis, axis.output) > axis.input) continue;
    if (axis.output > 1) input.strides[i] *= axis.stride;
    axis = pointwise_axis(axis.output);
  }
}

// Moves the next axis into this one, where both are pointwise and every tensor runs on evenly.
void absorb_next(size_t inner, Axes& axes, Problem& problem) {
  const size_t outer = inner + 1;
  if (!is_pointwise(axes[inner]) || !is_pointwise(axes[outer]) || axes[outer].input == 1) return;
  const int64_t size = axes[inner].input;
  for (const Layout* layout : {&problem.input, &problem.output, &problem.operand}) {
    if (size > 1 && layout->strides[outer] != size * layout->strides[inner]) return;
  }
  for (Layout* layout : {&problem.input, &problem.output, &problem.operand}) {
    if (size == 1) layout->strides[inner] = layout->strides[outer];
    layout->strides[outer] = layout->strides[kImages];
  }
  axes[inner] = pointwise_axis(size * axes[outer].input);
  axes[outer] = pointwise_axis(1);
}

// Whether each group's channels of each pixel start on a piece, as boxes must.
bool suits_boxes(const Layout& layout, int64_t groups, int64_t group_channels) {
  const int64_t piece = kPieceBytes / layout.element_bytes;
  return layout.channel_stride == 1 &&
         layout.pixel_alignment(groups > 1 ? group_channels : piece) == piece;
}

// wgmma can transpose only 16-bit elements, and cannot start between pieces, as a tap would.
bool suits_plane_boxes(const Problem& problem) {
  const Geometry& g = problem.geometry;
  const int64_t piece = kPieceBytes / 2;
  return problem.form == Form::plain && problem.input.element_bytes == 2 && g.groups == 1 &&
         is_pointwise(g.x) && is_pointwise(g.y) && is_pointwise(g.z) &&
         g.x.input >= kPlaneBoxPixels && problem.input.row_alignment(piece) == piece;
}

Feed feed_for(const Problem& problem) {
  constexpr int kLongestBoxStep = 8;
  constexpr int64_t kLongestDenseRun = 124;  // a bit for each of its words, and for one more
  const Geometry& g = problem.geometry;
  const Layout& input = problem.input;
  const bool channels_last = input.channel_stride == 1;
  if (problem.form == Form::thin_input) {
    const bool taps_touch =
        g.x.taps == 1 || (g.x.dilation == 1 && input.strides[kX] == g.group_inputs);
    const bool is_dense = channels_last && taps_touch && problem.needed_bytes() <= kLongestDenseRun;
    return is_dense && !problem.splits() ? Feed::dense_runs : Feed::runs;
  }
  if (!channels_last) return suits_plane_boxes(problem) ? Feed::plane_boxes : Feed::planes;
  const bool takes_boxes = !problem.splits() && suits_boxes(input, g.groups, g.group_inputs) &&
                           std::max({g.x.stride, g.y.stride, g.z.stride}) <= kLongestBoxStep;
  return takes_boxes ? Feed::boxes : Feed::pieces;
}

Store store_for(const Problem& problem, DType dtype) {
  const Geometry& g = problem.geometry;
  const Layout& output = problem.output;
  if (problem.form == Form::thin_output) return Store::folded;
  if (problem.splits() || output.element_bytes != problem.input.element_bytes) return Store::direct;
  if (dtype == DType::int16) return Store::direct;  // staging packs only floats and bytes
  if (output.channel_stride != 1) return Store::planes;
  // A box must not spill into the next group.
  const bool takes_boxes = suits_boxes(output, g.groups, g.group_outputs) &&
                           (g.groups == 1 || g.group_outputs % kBlockRows == 0);
  return takes_boxes ? Store::boxes : Store::pixels;
}

Problem problem_of(Form form, const Layer& layer, const Pass& pass, int64_t weight_planes) {
  const Convolution& conv = *layer.convolution();
  Problem problem;
  problem.form = form;
  problem.weight_planes = weight_planes;
  problem.terms = std::ssize(pass.taps) * conv.group_inputs();
  Geometry& g = problem.geometry = pass.geometry;
  Axes axes{g.x, g.y, g.z, pointwise_axis(conv.batch)};
  problem.input = layout_of(layer.input(), conv.input_channels, conv.input_channels_first,
                            {g.x.input, g.y.input, g.z.input});
  problem.output = result_layout(layer.output, layer, axes);
  if (layer.inputs.size() > 1) problem.operand = result_layout(layer.inputs[1], layer, axes);

  skip_unread_inputs(axes, problem.input);
  for (const size_t inner : {kZ, kY, kX, kY}) absorb_next(inner, axes, problem);
  g.x = axes[kX];
  g.y = axes[kY];
  g.z = axes[kZ];
  problem.images = axes[kImages].input;
  problem.repairs = problem.splits() || (is_float(layer.input().dtype) && conv.groups > 1);
  problem.feed = feed_for(problem);
  problem.store = store_for(problem, layer.output.dtype);
  return problem;
}

bool reads_alike(const PassAxis& a, const PassAxis& b) {
  return a.output == b.output && a.taps == b.taps && a.pad == b.pad;
}

bool can_share_launch(const Problem& a, const Problem& b) {
  return a.form != Form::thin_output && a.store == b.store &&
         a.output.strides == b.output.strides && reads_alike(a.geometry.x, b.geometry.x) &&
         reads_alike(a.geometry.y, b.geometry.y) && reads_alike(a.geometry.z, b.geometry.z);
}

bool tiles_input(const Axis& axis) {
  return axis.kernel > 1 && axis.kernel == axis.stride && axis.dilation == 1 && axis.pad == 0 &&
         axis.input == axis.output * axis.kernel;
}

}  // namespace

int64_t Layout::pixel_alignment(int64_t run) const {
  int64_t elements = std::gcd(std::gcd(kPieceBytes / element_bytes, run), offset);
  for (const int64_t stride : strides) elements = std::gcd(elements, stride);
  for (const int64_t start : pass_starts) elements = std::gcd(elements, start);
  return elements;
}

int64_t Layout::row_alignment(int64_t run) const {
  if (strides[kX] > 1) return 1;
  int64_t pixels = std::gcd(kPieceBytes / element_bytes, run);
  for (const int64_t stride : {offset, channel_stride, strides[kY], strides[kZ], strides[kImages]})
    pixels = std::gcd(pixels, stride);
  for (const int64_t start : pass_starts) pixels = std::gcd(pixels, start);
  return pixels;
}

bool Problem::stacks_chunks() const {
  const Geometry& g = geometry;
  return feed == Feed::boxes && images == 1 && g.x.taps * g.y.taps == 1 && !reads_padding(g) &&
         needed_bytes() % 128 == 0;
}

bool Problem::can_rewrite_patches() const {
  const Geometry& g = geometry;
  return form == Form::plain && feed == Feed::boxes && is_pointwise(g.x) && is_pointwise(g.y) &&
         is_pointwise(g.z) && int64_t{g.groups} * g.y.input * g.z.input * images == 1 && !repairs &&
         needed_bytes() % kPieceBytes == 0;
}

bool Problem::loads_operand_boxes() const {
  return store == Store::boxes && operand.element_bytes == output.element_bytes &&
         suits_boxes(operand, geometry.groups, geometry.group_outputs);
}

bool Problem::has_dense_output() const {
  const Geometry& g = geometry;
  return passes() * g.groups * g.y.output * g.z.output * images == 1 &&
         output.strides[kX] == g.group_outputs && output.pass_starts[0] == 0 &&
         output.offset * output.element_bytes % kPieceBytes == 0;
}

int64_t Problem::store_elements() const {
  // More pixels would meet in the banks of local memory. Tiles' widths are multiples of this.
  constexpr int64_t kMostPixels = 4;
  if (store == Store::planes)
    return output.row_alignment(std::gcd<int64_t>(geometry.x.output, kMostPixels));
  if (output.channel_stride != 1) return 1;
  // Copies of staged pixels take 16 at a time, so a pixel needs eight work-items.
  const int64_t most = store == Store::direct ? 2 : kBlockRows / 8;
  const int64_t elements = output.pixel_alignment(std::gcd<int64_t>(geometry.group_outputs, most));
  return store == Store::direct && operand.element_bytes != 0 ? operand.pixel_alignment(elements)
                                                              : elements;
}

std::vector<Problem> problems_of(Form form, const Layer& layer, const std::vector<Pass>& passes,
                                 int64_t weight_planes) {
  std::vector<Problem> problems;
  for (const Pass& pass : passes) {
    const Problem problem = problem_of(form, layer, pass, weight_planes);
    if (problems.empty() || !can_share_launch(problems.back(), problem)) {
      problems.push_back(problem);
      continue;
    }
    problems.back().output.pass_starts.push_back(problem.output.pass_starts[0]);
    problems.back().operand.pass_starts.push_back(problem.operand.pass_starts[0]);
  }
  return problems;
}

Layer with_joined_windows(Layer layer) {
  auto& conv = std::get<Convolution>(layer.operation);
  auto& [z, y, x] = conv.axes;
  if (conv.kind != ConvolutionKind::ordinary || conv.groups > 1 || conv.input_channels_first ||
      layer.input().view.pitch != 0 || !tiles_input(x)) {
    return layer;
  }
  // The weights keep their order.
  conv.input_channels *= x.kernel;
  x = {x.output, x.output};
  // Each row of windows becomes a plane, which leaves no stride.
  if (z.input * z.output * z.kernel == 1 && z.pad == 0 && tiles_input(y)) {
    z = {y.output, y.output};
    y = {y.kernel, 1, y.kernel};
  }
  return layer;
}

bool reads_padding(const Geometry& geometry) {
  const auto axes = {geometry.z, geometry.y, geometry.x};
  return std::any_of(axes.begin(), axes.end(), [](const PassAxis& axis) {
    return axis.pad > 0 || span_of(axis, axis.output) - axis.pad > axis.input;
  });
}

}  // namespace convrun::wgmma
