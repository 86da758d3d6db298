#include <resolv.h>

#include <algorithm>
#include <cmath>

#include "report/columns.h"
#include "report/formats.h"
#include "report/markup.h"
#include "report/page/assets.h"
#include "report/page/charts.h"
#include "report/phrases.h"
#include "report/summary.h"

namespace convrun {
namespace {

std::string base64(std::string_view bytes) {
  std::string text(4 * (bytes.size() / 3 + 2), '\0');
  text.resize(b64_ntop(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                       text.data(), text.size()));
  return text;
}

std::string header_in_html(const Record& record) {
  std::string text = formatted(
      "<header class=\"{}\"><h1>{}</h1>\n<p><b>{}</b></p><p class=\"device\">convrun {}{}</p>\n",
      kVerdictNames.of(verdict_of(record)), xml_text(verdict_line(record)),
      xml_text(record.agenda.subject), CONVRUN_VERSION,
      record.agenda.device ? " on " + xml_text(heading_of(record.agenda)) : "");
  for (const NetworkResult& network : record.networks)
    text += formatted("<p>{}</p>\n", xml_text(line_for(network)));
  for (const std::string& line : summary_lines(record))
    text += formatted("<p>{}</p>\n", xml_text(line));
  for (const std::string& line : unpaired_lines(record))
    text += formatted("<p>{}</p>\n", xml_text(line));
  if (!record.rerun.empty())
    text += formatted("<p>to run it alone:</p><pre>{}</pre>\n", xml_text(record.rerun));
  for (const std::string& line : warning_lines(record))
    text += formatted("<p class=\"unchecked\">{}</p>\n", xml_text(line));
  return text + "</header>\n";
}

std::string failures_in_html(const Record& record) {
  constexpr int64_t kOpenAtFirst = 3;
  std::string text;
  int64_t count = 0;
  const auto add = [&](const LayerResult& result) {
    if (result.status() == Status::ok) return;
    std::vector<std::string> lines = failure_lines(result);
    for (std::string& line : lines) line = xml_text(line);
    const std::string picture =
        result.heat_map_png.empty()
            ? ""
            : formatted(R"(<img alt="heat map of the errors" src="data:image/png;base64,{}">)",
                        base64(result.heat_map_png));
    text += formatted(
        "<details{}><summary><b>{}</b> <span class=\"failed\">{}</span></summary>"
        "<div>{}<pre>{}</pre></div></details>\n",
        ++count <= kOpenAtFirst ? " open" : "", xml_text(result.name),
        kStatusNames.of(result.status()), picture, join(lines, "\n"));
  };
  std::ranges::for_each(record.other_failures(), add);
  std::ranges::for_each(record.layers, add);
  if (count == 0) return {};
  return formatted("<h2>{}</h2><div class=\"failures\">\n{}</div>\n", counted(count, "failure"),
                   text);
}

std::string ranking_in_html(const Record& record) {
  const Listing ranking = ranking_of(record);
  return ranking.rows.empty() ? "" : "<h2>Against the other model</h2>" + ranking.in_html();
}

std::string cell_in_html(const Column& column, const LayerResult& layer) {
  const std::string text = xml_text(column.cell(layer));
  if (!column.value) return formatted("<td>{}</td>", text);
  constexpr double kBeyondAll = 1e300;
  const double value = text == "-" ? NAN : std::clamp(column.value(layer), -kBeyondAll, kBeyondAll);
  return formatted(R"(<td data-value="{:.6g}">{}</td>)", value, text);
}

std::string row_in_html(size_t row, const LayerResult& layer, const std::vector<Column>& columns) {
  std::string text = formatted(R"(<tr id="row{}"><td>{})", row, xml_text(layer.name));
  for (const std::string& line : remarks_on(layer))
    text += formatted("<small>{}</small>", xml_text(line));
  text += "</td>";
  for (const Column& column : columns) text += cell_in_html(column, layer);
  const Verdict verdict = layer.status() != Status::ok             ? Verdict::failed
                          : layer.evidence() == Evidence::compared ? Verdict::passed
                                                                   : Verdict::unchecked;
  return text + formatted("<td class=\"{}\">{}</td></tr>\n", kVerdictNames.of(verdict),
                          status_in_words(layer));
}

std::string table_in_html(const Record& record) {
  if (record.layers.empty()) return {};
  std::vector<Column> columns = columns_of(record.agenda.columns, nullptr);
  std::erase_if(columns, [](const Column& column) {
    return column.title == "compile" || column.title == "transfer" || column.title == "runs";
  });
  if (std::ranges::any_of(record.layers, has_sqnr)) columns.push_back(sqnr_column());
  const auto heading = [](std::string_view title, bool is_number) {
    return formatted("<th{}><button>{}</button></th>", is_number ? " class=\"number\"" : "", title);
  };
  std::string text =
      R"(<h2>Results</h2><input type="search" placeholder="Filter" aria-label="Filter the rows">)"
      R"(<div class="rows"><table><thead><tr>)" +
      heading(record.agenda.noun, false);
  for (const Column& column : columns) text += heading(column.title, column.value != nullptr);
  text += heading("status", false) + "</tr></thead><tbody>\n";
  for (size_t row = 0; row < record.layers.size(); ++row)
    text += row_in_html(row, record.layers[row], columns);
  return text + "</tbody></table></div>\n";
}

}  // namespace

std::string as_html(const Record& record) {
  return formatted(R"html(<!DOCTYPE html>
<html lang="en"><head><meta name="generator" content="convrun">
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>convrun: {}</title><style>{}</style></head><body>
{}{}{}<div class="pair">{}{}</div>
{}<script>{}</script></body></html>
)html",
                   kVerdictNames.of(verdict_of(record)), kPageStyle, header_in_html(record),
                   failures_in_html(record), time_chart(record), accuracy_chart(record),
                   roofline_chart(record), ranking_in_html(record) + table_in_html(record),
                   kPageScript);
}

}  // namespace convrun
