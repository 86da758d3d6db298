#include "variants/primitives/moves.h"

#include <algorithm>

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun::primitives {

static_assert(static_cast<int>(Border::reflect) == BORDER_REFLECT &&
              static_cast<int>(Border::symmetric) == BORDER_SYMMETRIC &&
              static_cast<int>(Border::edge) == BORDER_EDGE);
static_assert(kMaxRank <= MOST_OUTER_AXES);

namespace {

Program moving_program(const std::string& name, const Move& move) {
  int64_t span = std::max(move.input_reach(), move.output_reach());
  for (const CopyAxis& axis : move.axes) span = std::max(span, std::abs(axis.before));
  return program_of(name, moved_as(move.dtype), kVectorBytes / size_of(move.dtype), span);
}

// An axis without padding joins the one outside it, where both tensors cross the two in one run.
std::vector<CopyAxis> fewest_axes(const std::vector<CopyAxis>& axes) {
  std::vector<CopyAxis> fewest;
  for (const CopyAxis& axis : axes) {
    const int64_t size = axis.size.value;
    if (fewest.empty() || axis.before != 0 || axis.extent != size ||
        fewest.back().from_step != size * axis.from_step ||
        fewest.back().to_step != size * axis.to_step) {
      fewest.push_back(axis);
      continue;
    }
    const CopyAxis outer = fewest.back();
    fewest.back() = {divisor_of(outer.size.value * size), axis.from_step, axis.to_step,
                     outer.before * size, outer.extent * size};
  }
  return fewest;
}

// For a GPU, whose other work-items would wait while one writes the ends of a row.
std::optional<Launch> ragged_launch(const Move& move, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu || move.border != Border::constant || move.table)
    return std::nullopt;
  const int64_t lanes = kVectorBytes / size_of(move.dtype);
  std::vector<CopyAxis> axes = fewest_axes(move.axes);
  CopyRows rows{};
  rows.elements = axes.back();
  axes.pop_back();
  rows.outer = outer_axes_of(move, axes);
  rows.length = rows.elements.size.value;
  for (const CopyAxis& axis : axes) rows.length *= axis.size.value;
  rows.items = ceil_div(rows.length, lanes);
  rows.input_reach = round_up(move.input_reach(), 4 / size_of(move.dtype));
  rows.fill = move.fill;

  const CopyAxis& row = rows.elements;
  const bool is_ragged = (row.size.value | row.before | row.extent) % lanes != 0;
  const bool is_dense = move.to % lanes == 0 && move.output_reach() == move.to + rows.length;
  if (!is_ragged || !is_dense || axes.empty() || row.from_step != 1 || row.size.value < lanes ||
      rows.input_reach > std::max(move.input_reach(), move.input_size))
    return std::nullopt;
  Program program = moving_program("ragged", move);
  program.define("OUTER_RANK", rows.outer.rank);
  return launch_items(program, "copy_ragged", rows.items, device,
                      {move.input, move.output, by_value(rows)});
}

}  // namespace

int64_t Move::input_reach() const {
  int64_t last = from;
  for (const CopyAxis& axis : axes) last += (axis.extent - 1) * std::max(axis.from_step, 0L);
  return last + 1;
}

int64_t Move::output_reach() const {
  int64_t last = to;
  for (const CopyAxis& axis : axes) last += (axis.size.value - 1) * axis.to_step;
  return last + 1;
}

CopyAxis plain_axis(int64_t size, int64_t from_step, int64_t to_step) {
  return {divisor_of(size), from_step, to_step, 0, size};
}

OuterAxes outer_axes_of(const Move& move, const std::vector<CopyAxis>& axes) {
  OuterAxes outer{{}, move.from, move.to, std::ssize(axes)};
  std::reverse_copy(axes.begin(), axes.end(), outer.axes);
  return outer;
}

void add_rows(Plan& plan, const Move& move, const DeviceInfo& device) {
  if (std::optional<Launch> launch = ragged_launch(move, device)) {
    plan.launches.push_back(std::move(*launch));
    return;
  }
  const int64_t lanes = kVectorBytes / size_of(move.dtype);
  std::vector<CopyAxis> outer = move.axes;
  CopyRows rows{};
  rows.length = 1;
  for (CopyAxis* axis : {&rows.elements, &rows.cells}) {
    const bool extends_row = !outer.empty() && outer.back().to_step == rows.length;
    *axis = extends_row ? outer.back() : plain_axis(1, 0, 0);
    if (extends_row) outer.pop_back();
    rows.length *= axis->size.value;
  }
  rows.outer = outer_axes_of(move, outer);

  const auto is_aligned = [&](const CopyAxis& axis) { return axis.to_step % lanes == 0; };
  const bool starts_aligned = move.to % lanes == 0 && std::ranges::all_of(outer, is_aligned);
  rows.lane_mask = starts_aligned || rows.length < lanes ? 0 : wrap32(lanes - 1);
  rows.vectors = divisor_of(ceil_div(rows.length + rows.lane_mask, lanes));
  rows.items = rows.vectors.value;
  for (const CopyAxis& axis : outer) rows.items *= axis.size.value;
  rows.input_reach = move.input_reach();
  rows.border = static_cast<int>(move.border);
  rows.fill = move.fill;
  rows.looks_up = move.table ? 1 : 0;

  Program program = moving_program("copy", move);
  program.define("REPEATS", move.border == Border::constant ? 0 : 1);
  const BufferRef table =
      move.table ? plan.add_constant(bytes_of<uint8_t>(*move.table)) : move.input;
  plan.launches.push_back(launch_items(program, "copy_rows", rows.items, device,
                                       {move.input, table, move.output, by_value(rows)}));
}

}  // namespace convrun::primitives
