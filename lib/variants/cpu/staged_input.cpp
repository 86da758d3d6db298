#include "variants/cpu/staged_input.h"

#include <algorithm>
#include <array>

#include "core/integers.h"
#include "cpu/arguments.h"

namespace convrun {
namespace {

constexpr std::array kAxes{&Geometry::z, &Geometry::y, &Geometry::x};

// The cells that the passes read before the input's first, and in all.
std::pair<int64_t, int64_t> padded_axis(const std::vector<Pass>& passes, PassAxis Geometry::*axis) {
  int64_t before = 0;
  int64_t end = (passes.front().geometry.*axis).input;
  for (const Pass& pass : passes) {
    const PassAxis& read = pass.geometry.*axis;
    before = std::max<int64_t>(before, read.pad);
    end = std::max(end, span_of(read, read.output) - read.pad);
  }
  return {before, before + end};
}

Geometry staging_geometry(const std::vector<Pass>& passes) {
  Geometry geometry = passes.front().geometry;
  for (const auto axis : kAxes) {
    const auto [before, cells] = padded_axis(passes, axis);
    (geometry.*axis).output = wrap32(cells);
    (geometry.*axis).stride = 1;
    (geometry.*axis).pad = wrap32(before);
  }
  return geometry;
}

// From a window's first row to its last.
int64_t rows_spanned(const Geometry& seen) {
  return (span_of(seen.z) - 1) * seen.y.input + span_of(seen.y);
}

// Whether each tap makes a run that is long enough, and has a bit in a mask.
bool repays_masks(const std::vector<Pass>& passes, Terms terms) {
  constexpr int64_t kFewestTerms = 8;
  return std::ranges::all_of(passes, [&](const Pass& pass) {
    const Geometry& of = pass.geometry;
    return of.group_inputs >= kFewestTerms * cells_in_term(terms) &&
           std::max({of.z.taps, of.y.taps, of.x.taps}) <= MARKED_TAPS;
  });
}

}  // namespace

StagedSize staged_size(const Layer& layer) {
  const std::vector<Pass> passes = passes_of(layer);
  const auto cells = [&](PassAxis Geometry::*axis) {
    return static_cast<double>(padded_axis(passes, axis).second);
  };
  const Convolution& conv = *layer.convolution();
  const double row = cells(&Geometry::x) * static_cast<double>(conv.input_channels);
  const double plane = cells(&Geometry::y) * row;
  return {static_cast<double>(conv.batch) * cells(&Geometry::z) * plane,
          static_cast<double>(span_of(conv.axes[0]) - 1) * plane +
              static_cast<double>(span_of(conv.axes[1])) * row};
}

StagedInput::StagedInput(ConvolutionFrame& frame, Program program, Terms terms, int64_t most_bytes)
    : frame_(frame),
      program_(std::move(program)),
      geometry_(staging_geometry(frame.passes())),
      rows_(frame.layer().convolution()->batch * geometry_.z.output * geometry_.y.output),
      row_length_(geometry_.x.output * frame.layer().convolution()->input_channels),
      most_rows_(rows_),
      buffer_(frame.input()) {
  const TensorInfo& input = frame.layer().input();
  if (rows_ * row_length_ >= 1 << 30) program_.define("INDEX", "long");
  // A term that reaches past its run could leave the tensor.
  const bool holds_terms =
      terms == Terms::four_bytes ? geometry_.group_inputs % 4 == 0 : input.dtype == DType::float32;
  const bool has_short_offsets =
      !input.is_view() || rows_ * geometry_.x.output < (1 << 30) / geometry_.input_pitch;
  const bool is_padded = rows_ * row_length_ != input.size();
  is_in_place_ =
      holds_terms && has_short_offsets && (!is_padded || repays_masks(frame.passes(), terms));
  meets_padding_ = is_in_place_ && is_padded;
  is_whole_in_buffer_ = is_in_place_;
  program_.define("FLIPS_INPUT", is_in_place_ && input.dtype == DType::int8 ? 1 : 0);
  if (is_in_place_) return;
  const int64_t row_bytes = row_length_ * size_of(cell_type(terms));
  int64_t wanted = most_bytes / row_bytes;
  for (const Pass& pass : frame.passes())
    wanted = std::max(wanted, 2 * rows_spanned(seen_by(pass)));
  most_rows_ = std::min(wanted, rows_);
  buffer_ = frame.plan().add_scratch(most_rows_ * row_bytes + (terms == Terms::one_float ? 0 : 4));
}

Geometry StagedInput::seen_by(const Pass& pass) const {
  Geometry seen = pass.geometry;
  if (is_in_place_) return seen;
  seen.input_pitch = seen.groups * seen.group_inputs;
  seen.input_start = 0;
  for (const auto axis : kAxes) {
    (seen.*axis).input = (geometry_.*axis).output;
    (seen.*axis).pad -= (geometry_.*axis).pad;
  }
  return seen;
}

std::vector<Slab> StagedInput::slabs_of(const Geometry& seen) const {
  if (most_rows_ == rows_) return {{0, seen.pixels, 0, rows_}};
  std::vector<Slab> slabs;
  for (int64_t row = 0; row < seen.pixels / seen.x.output; ++row) {
    const int64_t plane = row / seen.y.output;
    const int64_t z =
        plane / seen.z.output * seen.z.input + plane % seen.z.output * seen.z.stride - seen.z.pad;
    const int64_t first = z * seen.y.input + row % seen.y.output * seen.y.stride - seen.y.pad;
    const int64_t end = first + rows_spanned(seen);
    if (slabs.empty() || end - slabs.back().first_row > most_rows_) {
      slabs.push_back({row * seen.x.output, 0, first, 0});
    }
    slabs.back().end_pixel = (row + 1) * seen.x.output;
    slabs.back().end_row = end;
  }
  return slabs;
}

int64_t StagedInput::stage(const Slab& slab) {
  if (is_whole_in_buffer_) return 0;
  is_whole_in_buffer_ = most_rows_ == rows_;
  frame_.plan().launches.push_back(
      {program_,
       "stage_input",
       slab.end_row - slab.first_row,
       1,
       {frame_.input(), buffer_, by_value(geometry_), by_value(slab.first_row)}});
  return slab.first_row * row_length_;
}

}  // namespace convrun
