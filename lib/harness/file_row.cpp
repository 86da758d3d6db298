#include "harness/file_row.h"

#include <algorithm>

namespace convrun {
namespace {

Timing sum_of(const Timing& a, const Timing& b) {
  if (a.runs == 0 || b.runs == 0) return a.runs == 0 ? b : a;
  return {std::min(a.runs, b.runs), a.median + b.median, a.min + b.min, a.max + b.max};
}

}  // namespace

FileRow::FileRow(const Path& file) {
  row_.name = file.filename();
  row_.source = file.string();
  row_.op = "network";
}

void FileRow::add(LayerResult layer, bool is_result) {
  if (row_.inputs.empty()) row_.inputs = layer.inputs;
  row_.is_dry_run = layer.is_dry_run;
  row_.operations += layer.operations;
  row_.bytes += layer.bytes;
  row_.compile_ms += layer.compile_ms;
  row_.transfer_ms += layer.transfer_ms;
  row_.timing = sum_of(row_.timing, layer.timing);
  for (const std::string& text : layer.notes) note(text);
  if (row_.heat_map_png.empty()) row_.heat_map_png = layer.heat_map_png;
  for (Comparison& comparison : layer.comparisons) {
    if (!is_result && comparison.passed()) continue;
    if (!is_result) comparison.causes.push_back("the layer " + layer.name);
    row_.comparisons.push_back(std::move(comparison));
  }
  if (!is_result) return;
  row_.tensor = layer.tensor;
  row_.follows_skip = layer.follows_skip;
  row_.output = layer.output;
  row_.output_file = layer.output_file;
  row_.updated_goldens = layer.updated_goldens;
  row_.top = layer.top;
}

void FileRow::note(const std::string& text) {
  if (std::ranges::count(row_.notes, text) == 0) row_.notes.push_back(text);
}

LayerResult FileRow::finish(const std::optional<Error>& error) && {
  row_.error = error;
  return std::move(row_);
}

}  // namespace convrun
