#include "report/listing.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "report/markup.h"
#include "report/terminal.h"
#include "report/text_width.h"

namespace convrun {

void Listing::print() const {
  constexpr size_t kSpace = 2;
  std::vector<std::string> titles(headings.size());
  std::ranges::transform(headings, titles.begin(), &Heading::title);
  std::vector<size_t> widths(titles.size());
  const auto measure = [&](const std::vector<std::string>& cells) {
    for (size_t i = 0; i < cells.size(); ++i)
      widths[i] = std::max(widths[i], display_width(printable(cells[i])));
  };
  measure(titles);
  std::ranges::for_each(rows, measure);
  const size_t room = output_width() - kSpace * (widths.size() - 1);
  for (size_t sum = std::reduce(widths.begin(), widths.end()); sum > room; --sum)
    --*std::ranges::max_element(widths);

  const auto line_of = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string cell = shortened(printable(cells[i]), widths[i]);
      const std::string padding(widths[i] - display_width(cell), ' ');
      line += (headings[i].is_number ? padding + cell : cell + padding) + std::string(kSpace, ' ');
    }
    return line.substr(0, line.find_last_not_of(' ') + 1);
  };
  print_line(coloured(line_of(titles), Colour::faint));
  for (const std::vector<std::string>& row : rows) print_line(line_of(row));
}

std::string Listing::in_markdown() const {
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const Heading& heading : headings) {
    titles.push_back(markdown_text(heading.title));
    rules.emplace_back(heading.is_number ? "---:" : "---");
  }
  std::string text = markdown_row(titles) + markdown_row(rules);
  for (std::vector<std::string> row : rows) {
    for (std::string& cell : row) cell = markdown_text(cell);
    text += markdown_row(row);
  }
  return text;
}

std::string Listing::in_html() const {
  const auto style = [&](size_t i) { return headings[i].is_number ? " class=\"number\"" : ""; };
  std::string text = "<div class=\"listing\"><table><tr>";
  for (size_t i = 0; i < headings.size(); ++i)
    text += formatted("<th{}>{}</th>", style(i), xml_text(headings[i].title));
  for (const std::vector<std::string>& row : rows) {
    text += "</tr>\n<tr>";
    for (size_t i = 0; i < row.size(); ++i)
      text += formatted("<td{}>{}</td>", style(i), xml_text(row[i]));
  }
  return text + "</tr></table></div>\n";
}

}  // namespace convrun
