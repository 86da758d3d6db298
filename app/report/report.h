#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/result.h"
#include "io/file_claims.h"
#include "plan/device_info.h"
#include "report/table.h"

namespace convrun {

struct ReportOptions {
  bool json = false;
  Path csv, junit;
};

void claim_reports(const ReportOptions& options, FileClaims& claims);

// Shows each layer as it ends, and writes the other forms at the end. A model's layers wait for its
// last, since each shows its share of their time.
class Report {
 public:
  // `names` are those of the layers to come.
  Report(ReportOptions options, Columns columns, std::optional<DeviceInfo> device,
         std::vector<std::string> names);

  // The JSON report then has `networks`, even if there is none.
  void list_networks() { networks_.emplace(); }

  void add(LayerResult result);
  void add(NetworkResult result);
  // Returns the exit status.
  int finish();

 private:
  void show_next() const;
  void print_rows();
  void name_first_mismatch() const;

  ReportOptions options_;
  std::optional<DeviceInfo> device_;
  std::vector<std::string> names_;
  Table table_;
  std::vector<LayerResult> results_;
  std::optional<std::vector<NetworkResult>> networks_;
  size_t layers_done_ = 0;
  size_t printed_ = 0;  // of the results
  std::set<std::string> said_;
};

}  // namespace convrun
