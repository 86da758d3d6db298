#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "report/record.h"
#include "report/report_files.h"
#include "report/table.h"

namespace convrun {

// Shows each layer as it ends, and writes the other forms at the end. A model's layers wait for its
// last, since each shows its share of their time.
class Report {
 public:
  // Runs a command's work, and returns its exit status. What it throws is reported too.
  static int of(const ReportOptions& options, const std::function<void(Report&)>& work);

  // Once the inputs are known: see ReportFiles::claim().
  void claim_files(FileClaims& claims, bool lists_all_inputs) {
    files_.claim(claims, lists_all_inputs);
  }
  void start(Agenda agenda);
  void add(LayerResult result);
  void add(NetworkResult result);
  void add(const Error& error);

  Record& record() { return record_; }

 private:
  explicit Report(const ReportOptions& options) : options_(options), files_(options) {}

  void show_next() const;
  void print_rows();
  void apply_strictness();
  int finish();

  ReportOptions options_;
  ReportFiles files_;
  Record record_;
  std::optional<Table> table_;
  size_t layers_done_ = 0;
  size_t printed_ = 0;  // of the layers
  std::set<std::string> said_;
};

}  // namespace convrun
