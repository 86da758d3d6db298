#include "report/columns.h"

#include <algorithm>
#include <cmath>

#include "models/model.h"
#include "report/phrases.h"

namespace convrun {
namespace {

using Result = const LayerResult&;

// It is empty for a layer that did not run, and where the value is not above 0.
Column measured(const std::string& title, size_t width, std::string (*show)(double),
                const std::function<double(Result)>& value) {
  return {title, width,
          [=](Result r) { return r.timing.runs > 0 && value(r) > 0 ? show(value(r)) : "-"; },
          value};
}

std::string whole_number(double value) { return formatted("{:.0f}", value); }
std::string whole_percent(double share) { return formatted("{:.0f}%", 100 * share); }
std::string fine_percent(double share) { return formatted("{:.1f}%", 100 * share); }

std::vector<Column> rate_columns(Columns kind) {
  const Column bandwidth = measured("GB/s", 6, amount, &LayerResult::gbytes_per_second);
  if (kind == Columns::timing) {
    return {measured("GFLOP/s", 8, amount, &LayerResult::gflops), bandwidth,
            measured("compile", 9, duration, [](Result r) { return r.compile_ms * 1000; }),
            measured("transfer", 9, duration, [](Result r) { return r.transfer_ms * 1000; })};
  }
  return {measured("min", 9, duration, [](Result r) { return r.timing.min; }),
          measured("max", 9, duration, [](Result r) { return r.timing.max; }),
          measured("runs", 6, whole_number,
                   [](Result r) { return static_cast<double>(r.timing.runs); }),
          measured("TFLOP/s", 8, amount, [](Result r) { return r.gflops() / 1000; }),
          bandwidth,
          measured("roofline", 8, whole_percent,
                   [](Result r) { return r.roofline_share.value_or(0); })};
}

}  // namespace

std::vector<Column> columns_of(Columns kind, const double* total_us) {
  const auto output = [](Result r) { return r.output ? to_string(*r.output) : "-"; };
  if (kind == Columns::comparison) return {{"shape", 24, output}};
  std::vector<Column> columns{
      {"input", 22, [](Result r) { return r.inputs.empty() ? "-" : to_string(r.inputs[0]); }},
      {"output", 22, output},
      {"kernel", 25, [](Result r) { return r.kernel.empty() ? "-" : r.kernel; }}};
  if (kind == Columns::plan) return columns;
  columns.push_back(measured(kind == Columns::timing ? "time" : "median", 9, duration,
                             [](Result r) { return r.timing.median; }));
  if (total_us != nullptr) {
    columns.push_back(measured("share", 6, fine_percent, [total_us](Result r) {
      return is_model_file(r.source) ? r.timing.median / *total_us : 0;
    }));
  }
  for (Column& column : rate_columns(kind)) columns.push_back(std::move(column));
  return columns;
}

bool has_sqnr(const LayerResult& result) {
  return std::ranges::any_of(result.comparisons, &Comparison::shapes_match);
}

Column sqnr_column() {
  const auto worst = [](Result r) {
    double least = HUGE_VAL;
    for (const Comparison& comparison : r.comparisons) {
      if (comparison.shapes_match()) least = std::min(least, comparison.sqnr_db);
    }
    return least;
  };
  return {"SQNR", 8, [=](Result r) { return has_sqnr(r) ? decibels(worst(r)) : "-"; }, worst};
}

std::vector<std::string_view> dispensable_columns(Columns kind) {
  if (kind == Columns::benchmark) {
    return {"runs",     "GB/s",   "input",   "max",   "min",
            "roofline", "output", "TFLOP/s", "share", "kernel"};
  }
  if (kind == Columns::plan) return {"input", "output"};
  return {"transfer", "compile", "GB/s", "input", "GFLOP/s", "kernel", "share", "output", "shape"};
}

}  // namespace convrun
