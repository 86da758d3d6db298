#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"
#include "plan/device_info.h"

namespace convrun {

enum class Columns { timing, benchmark, plan, comparison };

// The report for people: a row for each layer, and under it whatever needs saying.
class Table {
 public:
  Table(Columns columns, const std::optional<DeviceInfo>& device,
        const std::vector<std::string>& names);

  // Adds each layer's share of this time, if no row is printed yet or the rows have one already.
  void show_shares(double total_us);
  void print(const LayerResult& result);
  void print_summary(const std::vector<LayerResult>& results, int64_t planned) const;

  struct Column {
    std::string title;
    size_t width;
    bool is_number;
    std::function<std::string(const LayerResult&)> cell;
  };

 private:
  [[nodiscard]] std::string row(const std::vector<std::string>& cells) const;

  Columns kind_;
  std::string heading_;
  std::vector<Column> columns_;
  bool has_started_ = false;
  double total_us_ = 0;
};

// A network's line, which goes below the table.
std::string line_for(const NetworkResult& network);

}  // namespace convrun
