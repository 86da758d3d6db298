#pragma once

#include <string>
#include <vector>

#include "report/columns.h"

namespace convrun {

// The report for people: a row for each layer, and under it whatever needs saying.
class Table {
 public:
  // No line is wider than `width`. The agenda must outlive it.
  Table(const Agenda& agenda, size_t width);

  // Adds each layer's share of this time, if no row is printed yet or the rows have one already.
  void show_shares(double total_us);
  void print(const LayerResult& result);
  // The networks, the summary and the verdict.
  void print_ending(const Record& record) const;

 private:
  void start();
  [[nodiscard]] std::string row(const std::string& name,
                                const std::vector<std::string>& cells) const;

  const Agenda& agenda_;
  size_t width_;
  size_t name_width_ = 6;
  std::vector<Column> columns_;
  bool has_started_ = false;
  double total_us_ = 0;
};

}  // namespace convrun
