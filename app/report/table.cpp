#include "report/table.h"

#include <algorithm>

#include "report/phrases.h"
#include "report/summary.h"
#include "report/terminal.h"
#include "report/text_width.h"

namespace convrun {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kStatusWidth = std::string_view("ok, not compared").size();

Colour colour_of(const LayerResult& result) {
  if (result.status() != Status::ok) return Colour::red;
  return result.evidence() == Evidence::compared ? Colour::green : Colour::yellow;
}

Colour colour_of(Verdict verdict) {
  if (verdict == Verdict::failed) return Colour::red;
  return verdict == Verdict::passed ? Colour::green : Colour::yellow;
}

}  // namespace

Table::Table(const Agenda& agenda, size_t width) : agenda_(agenda), width_(width) {
  const size_t widest = std::min<size_t>(48, width / 5 * 2);
  for (const std::string& name : agenda.names)
    name_width_ = std::max(name_width_, std::min(display_width(printable(name)), widest));
}

void Table::show_shares(double total_us) {
  if (total_us > 0) total_us_ = total_us;
}

void Table::start() {
  columns_ = columns_of(agenda_.columns, total_us_ > 0 ? &total_us_ : nullptr);
  if (agenda_.noun == "file")
    std::erase_if(columns_, [](const Column& column) { return column.title == "kernel"; });
  for (const std::string_view title : dispensable_columns(agenda_.columns)) {
    size_t needed = name_width_ + kGap + kStatusWidth;
    for (const Column& column : columns_) needed += column.width + kGap;
    if (needed <= width_) break;
    std::erase_if(columns_, [&](const Column& column) { return column.title == title; });
  }
  std::vector<std::string> titles(columns_.size());
  std::ranges::transform(columns_, titles.begin(), &Column::title);
  if (agenda_.device) print_paragraph(heading_of(agenda_));
  print_line(coloured(row(std::string(agenda_.noun), titles) + "status", Colour::faint));
  has_started_ = true;
}

std::string Table::row(const std::string& name, const std::vector<std::string>& cells) const {
  std::string line;
  size_t end = 0;  // of the column; a cell that overflows takes from the next ones' padding
  const auto append = [&](const std::string& cell, size_t width, bool is_number) {
    end += width;
    const size_t used = display_width(line) + display_width(cell);
    const std::string padding(end > used ? end - used : 0, ' ');
    line += (is_number ? padding + cell : cell + padding) + std::string(kGap, ' ');
    end += kGap;
  };
  append(name, name_width_, false);
  for (size_t i = 0; i < columns_.size(); ++i)
    append(cells[i], columns_[i].width, columns_[i].value != nullptr);
  return line;
}

void Table::print(const LayerResult& result) {
  if (!has_started_) start();
  std::string name = printable(result.name);
  std::vector<std::string> cells;
  cells.reserve(columns_.size());
  for (const Column& column : columns_) cells.push_back(column.cell(result));
  std::string status = status_in_words(result);
  const auto fits = [&] { return display_width(row(name, cells)) + status.size() <= width_; };
  if (!fits()) status = status_in_words(result, /*tells_of_random_data=*/false);
  if (!fits() && display_width(name) > name_width_) {
    print_paragraph(name);
    name.clear();
  }
  for (size_t i = 0; i < cells.size() && !fits(); ++i)
    cells[i] = shortened(cells[i], columns_[i].width);
  print_line(row(name, cells) + coloured(status, colour_of(result)));
  for (const std::string& line : details_of(result)) print_paragraph("  " + line);
}

void Table::print_ending(const Record& record) const {
  for (const NetworkResult& network : record.networks) {
    print_paragraph(
        formatted("{}  {}", line_for(network), status_in_words(network.status, network.evidence)));
  }
  if (const Listing ranking = ranking_of(record); !ranking.rows.empty()) {
    print_line("");
    ranking.print();
  }
  for (const std::string& line : unpaired_lines(record)) print_paragraph(line);
  for (const std::string& line : summary_lines(record)) print_paragraph(line);
  if (!record.rerun.empty()) {
    print_line("to run it alone:");
    for (const std::string& line : wrapped_command("  " + record.rerun, width_)) print_line(line);
  }
  // A lone layer that could not be read has only its message.
  if (!has_started_ && agenda_.names.size() < 2 && verdict_of(record) == Verdict::failed) return;
  for (const std::string& line : wrapped(verdict_line(record), width_))
    print_line(coloured(line, colour_of(verdict_of(record))));
}

}  // namespace convrun
