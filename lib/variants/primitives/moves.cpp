#include "variants/primitives/moves.h"

#include <algorithm>

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun::primitives {

static_assert(static_cast<int>(Border::reflect) == BORDER_REFLECT &&
              static_cast<int>(Border::symmetric) == BORDER_SYMMETRIC &&
              static_cast<int>(Border::edge) == BORDER_EDGE);
static_assert(kMaxRank <= MOST_OUTER_AXES);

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

  int64_t span = std::max(rows.input_reach, move.output_reach());
  for (const CopyAxis& axis : move.axes) span = std::max(span, std::abs(axis.before));
  Program program = program_of("copy", moved_as(move.dtype), lanes, span);
  program.define("REPEATS", move.border == Border::constant ? 0 : 1);
  const BufferRef table =
      move.table ? plan.add_constant(bytes_of<uint8_t>(*move.table)) : move.input;
  plan.launches.push_back(launch_items(program, "copy_rows", rows.items, device,
                                       {move.input, table, move.output, by_value(rows)}));
}

}  // namespace convrun::primitives
