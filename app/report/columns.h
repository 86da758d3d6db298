#pragma once

// The columns that the table, the page and the Markdown report choose from.

#include <functional>
#include <string>
#include <vector>

#include "report/record.h"

namespace convrun {

struct Column {
  std::string title;
  size_t width = 0;  // on a terminal
  std::function<std::string(const LayerResult&)> cell;
  // What a column of numbers is sorted by. Null for text.
  std::function<double(const LayerResult&)> value = {};
};

// All that stand between a row's name and its status. With `total_us`, there is each layer's share
// of that time; it must outlive them.
std::vector<Column> columns_of(Columns kind, const double* total_us);

bool has_sqnr(const LayerResult& result);
// Of a row's worst comparison.
Column sqnr_column();

// The titles of columns_of(), the least useful first.
std::vector<std::string_view> dispensable_columns(Columns kind);

}  // namespace convrun
