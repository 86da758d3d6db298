#include "report/page/charts.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "report/columns.h"
#include "report/page/plot.h"
#include "report/phrases.h"

namespace convrun {
namespace {

constexpr double kFullWidth = 1160;
constexpr double kHalfWidth = 560;

Mark mark_for(const Record& record, size_t row, const std::string& what) {
  const LayerResult& layer = record.layers[row];
  return {row, layer.status() == Status::ok ? "mark" : "mark failed", layer.name + ": " + what};
}

PlotAxis axis_of_rows(const Record& record) {
  std::vector<std::string> names(record.layers.size());
  std::ranges::transform(record.layers, names.begin(), &LayerResult::name);
  return PlotAxis::ordinal(std::move(names));
}

std::string order_title(const Record& record) {
  return counted(std::ssize(record.layers), "row") + ", in the order that they ran";
}

// The least and the greatest of the values that it is shown.
struct Spread {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  [[nodiscard]] bool empty() const { return low > high; }
};

}  // namespace

std::string time_chart(const Record& record) {
  double longest = 0;
  for (const LayerResult& layer : record.layers) longest = std::max(longest, layer.timing.median);
  if (longest == 0) return {};
  const bool in_ms = longest >= 2000;
  const double unit = in_ms ? 1000 : 1;
  Plot plot(kFullWidth, 210, axis_of_rows(record), PlotAxis::linear(0, longest / unit));
  for (size_t row = 0; row < record.layers.size(); ++row) {
    const Timing& timing = record.layers[row].timing;
    if (timing.runs == 0) continue;
    plot.bar(static_cast<double>(row), timing.median / unit,
             mark_for(record, row, duration(timing.median)));
  }
  return plot.figure(formatted("Time for each {}", record.agenda.noun), order_title(record),
                     in_ms ? "milliseconds" : "microseconds",
                     "Point at a mark for its name, and click for its row.");
}

std::string accuracy_chart(const Record& record) {
  const Column sqnr = sqnr_column();
  Spread levels;
  levels.include(0);
  for (const LayerResult& layer : record.layers) {
    if (has_sqnr(layer) && std::isfinite(sqnr.value(layer))) levels.include(sqnr.value(layer));
  }
  if (std::ranges::none_of(record.layers, has_sqnr)) return {};
  // The top stays free for the exact ones.
  Plot plot(kHalfWidth, 300, axis_of_rows(record), PlotAxis::linear(levels.low, levels.high + 10));
  std::vector<std::pair<double, double>> path;
  for (size_t row = 0; row < record.layers.size(); ++row) {
    if (has_sqnr(record.layers[row])) path.emplace_back(row, sqnr.value(record.layers[row]));
  }
  plot.line(path, "trace");
  for (const auto& [place, value] : path) {
    const auto row = static_cast<size_t>(place);
    Mark mark = mark_for(record, row, sqnr.cell(record.layers[row]));
    if (value == HUGE_VAL) mark.style += " exact";
    plot.dot(place, value, mark);
  }
  return plot.figure("Signal over error", order_title(record), "SQNR, dB",
                     "Higher is better. Exact results are hollow, along the top.");
}

std::string roofline_chart(const Record& record) {
  Spread intensities;
  Spread rates;
  std::vector<size_t> rows;
  std::set<double> peaks;
  double bandwidth = 0;
  for (size_t row = 0; row < record.layers.size(); ++row) {
    const LayerResult& layer = record.layers[row];
    if (layer.gflops() <= 0 || layer.bytes <= 0) continue;
    rows.push_back(row);
    intensities.include(layer.operations / layer.bytes);
    rates.include(layer.gflops());
    if (!layer.roof) continue;
    peaks.insert(layer.roof->gflops);
    bandwidth = layer.roof->gbytes_per_second;
    rates.include(layer.roof->gflops * 1.1);
    intensities.include(layer.roof->gflops / bandwidth);
  }
  if (rates.empty()) return {};
  const PlotAxis x = PlotAxis::logarithmic(intensities.low, intensities.high);
  const PlotAxis y = PlotAxis::logarithmic(rates.low, rates.high);
  Plot plot(kHalfWidth, 300, x, y);
  std::vector<std::string> peak_texts;
  for (const double peak : peaks) {
    const double start = std::max(x.low(), y.low() / bandwidth);
    plot.line({{start, start * bandwidth}, {peak / bandwidth, peak}, {x.high(), peak}}, "roof");
    peak_texts.push_back(amount(peak));
  }
  for (const size_t row : rows) {
    const LayerResult& layer = record.layers[row];
    plot.dot(layer.operations / layer.bytes, layer.gflops(),
             mark_for(record, row, amount(layer.gflops()) + " GFLOP/s"));
  }
  return plot.figure("Roofline", "operations for each byte", "GFLOP/s",
                     peaks.empty() ? "The device's limits were not measured."
                                   : formatted("The roof, as measured: {} GB/s, and {} GFLOP/s.",
                                               amount(bandwidth), join(peak_texts, " or ")));
}

}  // namespace convrun
