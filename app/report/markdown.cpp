#include <algorithm>

#include "report/columns.h"
#include "report/formats.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/summary.h"

namespace convrun {
namespace {

// GitHub drops a job's summary of over 1 MiB.
constexpr size_t kMostFailures = 100;
constexpr size_t kMostRows = 2000;

std::string item(const std::string& text) { return "- " + markdown_text(text) + "\n"; }

std::string failures_in_markdown(const Record& record) {
  std::string text;
  size_t count = 0;
  const auto add = [&](const LayerResult& result) {
    if (result.status() == Status::ok || ++count > kMostFailures) return;
    text += formatted("\n#### {}: {}\n\n", markdown_text(result.name),
                      kStatusNames.of(result.status()));
    for (const std::string& line : failure_lines(result))
      text += item(line.substr(line.find_first_not_of(' ')));
  };
  std::ranges::for_each(record.other_failures(), add);
  std::ranges::for_each(record.layers, add);
  if (count > kMostFailures) text += formatted("\nAnd {} more.\n", count - kMostFailures);
  return count == 0 ? "" : "\n### Failures\n" + text;
}

std::string top_in_markdown(const LayerResult& row) {
  std::vector<std::string> items;
  items.reserve(row.top.size());
  for (const Score& score : row.top)
    items.push_back(
        formatted("{} {} ({:.4g})", score.index, markdown_text(score.label), score.score));
  return join(items, "; ");
}

std::string table_in_markdown(const Record& record) {
  if (record.layers.empty()) return {};
  std::vector<Column> columns = columns_of(record.agenda.columns, nullptr);
  std::erase_if(columns, [](const Column& column) {
    return column.title == "input" || column.title == "compile" || column.title == "transfer";
  });
  columns.insert(columns.begin(), {std::string(record.agenda.noun), 0,
                                   [](const LayerResult& row) { return markdown_text(row.name); }});
  if (std::ranges::any_of(record.layers, has_sqnr)) columns.push_back(sqnr_column());
  if (std::ranges::any_of(record.layers, [](const LayerResult& row) { return !row.top.empty(); }))
    columns.push_back({"top", 0, top_in_markdown});
  columns.push_back({"status", 0, [](const LayerResult& row) {
                       return row.status() == Status::ok ? status_in_words(row)
                                                         : "**" + status_in_words(row) + "**";
                     }});
  const auto line = [&](const std::function<std::string(const Column&)>& cell) {
    std::vector<std::string> cells(columns.size());
    std::ranges::transform(columns, cells.begin(), cell);
    return markdown_row(cells);
  };
  std::string text = "\n### Results\n\n" + line(&Column::title) +
                     line([](const Column& column) { return column.value ? "---:" : "---"; });
  const size_t shown = std::min(record.layers.size(), kMostRows);
  for (const LayerResult& layer : std::span(record.layers).first(shown))
    text += line([&](const Column& column) { return column.cell(layer); });
  if (shown < record.layers.size())
    text += formatted("\nAnd {} more.\n", record.layers.size() - shown);
  return text;
}

}  // namespace

std::string as_markdown(const Record& record) {
  std::string text = formatted("{}## convrun {}\n\n", kMarkdownStart, verdict_line(record));
  if (!record.agenda.subject.empty()) text += item("of " + record.agenda.subject);
  if (record.agenda.device) text += item("on " + heading_of(record.agenda));
  for (const NetworkResult& network : record.networks) text += item(line_for(network));
  for (const std::string& line : summary_lines(record)) text += item(line);
  for (const std::string& line : unpaired_lines(record)) text += item(line);
  for (const std::string& line : warning_lines(record)) text += item(line);
  if (!record.rerun.empty()) text += "\nTo run it alone:\n\n    " + printable(record.rerun) + "\n";
  text += failures_in_markdown(record);
  if (const Listing ranking = ranking_of(record); !ranking.rows.empty())
    text += "\n### Against the other model\n\n" + ranking.in_markdown();
  return text + table_in_markdown(record);
}

}  // namespace convrun
