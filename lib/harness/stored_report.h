#pragma once

// The times in an earlier JSON report.

#include <string>
#include <vector>

#include "harness/result.h"
#include "io/files.h"

namespace convrun {

struct StoredRow {
  std::string name;
  // How many layers it covers, then its output and its first input: with their types, and without.
  std::string tensors, shapes;
  Timing timing;
  bool is_right = true;            // it neither differed nor failed
  bool is_unchecked_edit = false;  // its kernel was the user's, and its output was not compared
};

struct StoredReport {
  std::string device;
  std::vector<StoredRow> layers, networks;  // those that were timed
};

// Errors name the file.
StoredReport read_stored_report(const Path& path);

// How StoredRow::tensors starts. A fused step compares only with one of as many layers.
std::string fusion_of(size_t layers);

}  // namespace convrun
