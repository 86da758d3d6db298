#include "report/table.h"

#include <algorithm>
#include <map>

#include "io/files.h"
#include "models/model.h"
#include "report/phrases.h"
#include "report/terminal.h"

namespace convrun {
namespace {

using Result = const LayerResult&;

size_t display_width(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80;
  });
}

// A column that is empty for a layer that did not run.
Table::Column measured(const std::string& title, size_t width,
                       std::function<std::string(Result)> cell) {
  return {title, width, true, [cell = std::move(cell)](Result r) {
            return r.timing.runs > 0 ? cell(r) : std::string("-");
          }};
}

std::string duration_if_any(double milliseconds) {
  return milliseconds > 0 ? duration(milliseconds * 1000) : "-";
}

std::vector<Table::Column> timing_columns(Columns kind) {
  if (kind == Columns::timing) {
    return {measured("time", 9, [](Result r) { return duration(r.timing.median); }),
            measured("GFLOP/s", 8, [](Result r) { return amount(r.gflops()); }),
            measured("GB/s", 6, [](Result r) { return amount(r.gbytes_per_second()); }),
            measured("compile", 9, [](Result r) { return duration_if_any(r.compile_ms); }),
            measured("transfer", 9, [](Result r) { return duration_if_any(r.transfer_ms); })};
  }
  return {measured("median", 9, [](Result r) { return duration(r.timing.median); }),
          measured("min", 9, [](Result r) { return duration(r.timing.min); }),
          measured("max", 9, [](Result r) { return duration(r.timing.max); }),
          measured("runs", 6, [](Result r) { return std::to_string(r.timing.runs); }),
          measured("TFLOP/s", 8, [](Result r) { return amount(r.gflops() / 1000); }),
          measured("GB/s", 6, [](Result r) { return amount(r.gbytes_per_second()); }),
          measured("roofline", 8, [](Result r) {
            return r.roofline_share ? formatted("{:.0f}%", 100 * *r.roofline_share) : "-";
          })};
}

std::vector<Table::Column> columns_of(Columns kind, size_t name_width) {
  std::vector<Table::Column> columns{{kind == Columns::comparison ? "tensor" : "layer", name_width,
                                      false, [](Result r) { return printable(r.name); }}};
  const auto output = [](Result r) { return r.output ? to_string(*r.output) : "-"; };
  if (kind == Columns::comparison) {
    columns.push_back({"shape", 24, false, output});
    return columns;
  }
  columns.push_back({"input", 22, false,
                     [](Result r) { return r.inputs.empty() ? "-" : to_string(r.inputs[0]); }});
  columns.push_back({"output", 22, false, output});
  columns.push_back(
      {"kernel", 25, false, [](Result r) { return r.kernel.empty() ? "-" : r.kernel; }});
  if (kind == Columns::plan) return columns;
  for (Table::Column& column : timing_columns(kind)) columns.push_back(std::move(column));
  return columns;
}

std::vector<std::string> details_of(Result result, Columns kind) {
  std::vector<std::string> lines;
  if (result.fused.size() > 1) lines.push_back("fuses " + join(result.fused));
  if (kind == Columns::plan && !result.kernel.empty()) {
    lines.push_back(
        formatted("{}{}{}", result.reason, result.tuning.empty() ? "" : "; ", result.tuning));
  }
  if (!result.output_file.empty())
    lines.push_back("wrote " + Path(result.output_file).lexically_normal().string());
  for (const std::string& change : result.updated_goldens) lines.push_back("updated " + change);
  for (std::string& line : findings(result)) lines.push_back(std::move(line));
  return lines;
}

}  // namespace

Table::Table(Columns columns, const std::optional<DeviceInfo>& device,
             const std::vector<std::string>& names)
    : kind_(columns) {
  constexpr size_t kWidestName = 48;
  size_t name_width = 6;
  for (const std::string& name : names) {
    name_width = std::max(name_width, std::min(display_width(printable(name)), kWidestName));
  }
  columns_ = columns_of(columns, name_width);
  if (!device) return;
  heading_ = device->type == DeviceType::reference
                 ? "reference (plain C++)"
                 : formatted("{} ({}, driver {})", device->name, kDeviceTypeNames.of(device->type),
                             device->driver);
}

std::string Table::row(const std::vector<std::string>& cells) const {
  std::string line;
  size_t end = 0;  // of the column; a cell that overflows takes from the next ones' padding
  for (size_t i = 0; i < columns_.size(); ++i) {
    end += columns_[i].width;
    const size_t used = display_width(line) + display_width(cells[i]);
    const std::string padding(end > used ? end - used : 0, ' ');
    line += (columns_[i].is_number ? padding + cells[i] : cells[i] + padding) + "  ";
    end += 2;
  }
  return line;
}

void Table::show_shares(double total_us) {
  if (total_us <= 0) return;
  if (!has_started_ && total_us_ == 0) {
    const auto time = std::ranges::find_if(columns_, &Column::is_number);
    columns_.insert(time + 1, measured("share", 6, [this](Result r) {
                      return is_model_file(r.source)
                                 ? formatted("{:.1f}%", 100 * r.timing.median / total_us_)
                                 : "-";
                    }));
  }
  total_us_ = total_us;
}

void Table::print(const LayerResult& result) {
  std::vector<std::string> titles;
  std::vector<std::string> cells;
  for (const Column& column : columns_) {
    titles.push_back(column.title);
    cells.push_back(column.cell(result));
  }
  if (!has_started_) {
    if (!heading_.empty()) print_line(printable(heading_));
    print_line(coloured(row(titles) + "status", Colour::faint));
    has_started_ = true;
  }
  const Status status = result.status();
  print_line(row(cells) +
             coloured(kStatusNames.of(status), status == Status::ok ? Colour::green : Colour::red) +
             (result.random_tensors.empty() ? "" : " (random data)"));
  for (const std::string& line : details_of(result, kind_)) print_line("  " + printable(line));
}

void Table::print_summary(const std::vector<LayerResult>& results, int64_t planned) const {
  if (planned < 2) return;
  std::map<Status, int64_t> counts;
  int64_t done = 0;
  double total_us = 0;
  for (const LayerResult& result : results) {
    counts[result.status()] += result.counted_layers;
    done += result.counted_layers;
    total_us += result.timing.median;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size() + 1);
  for (const auto& [status, count] : counts)
    parts.push_back(formatted("{} {}", count, kStatusNames.of(status)));
  if (done < planned) parts.push_back(formatted("{} not run", planned - done));
  print_line(
      formatted("{}: {}{}", counted(planned, kind_ == Columns::comparison ? "tensor" : "layer"),
                join(parts), total_us > 0 ? formatted("; {} in all", duration(total_us)) : ""));
}

std::string line_for(const NetworkResult& network) {
  std::string line =
      formatted("network {}: {}", printable(network.name), counted(network.layers, "layer"));
  if (network.launches > 0)
    line += formatted(" in {} launch{}", network.launches, network.launches == 1 ? "" : "es");
  if (network.device_bytes > 0)
    line += formatted(", {} MiB", amount(static_cast<double>(network.device_bytes) / 0x1p20));
  if (network.timing.runs > 0) line += formatted(", {} a pass", duration(network.timing.median));
  if (network.baseline_us) line += ", " + against_baseline(network.timing, *network.baseline_us);
  return line + "  " +
         coloured(kStatusNames.of(network.status),
                  network.status == Status::ok ? Colour::green : Colour::red);
}

}  // namespace convrun
