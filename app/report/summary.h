#pragma once

// What every report says of a run as a whole.

#include <map>
#include <string>
#include <vector>

#include "report/listing.h"
#include "report/record.h"

namespace convrun {

// Of layers: a fused step counts as all that it covers.
struct Counts {
  std::map<Status, int64_t> by_status;
  std::map<Evidence, int64_t> by_evidence;  // of those without an error
  int64_t not_run = 0;
  double total_us = 0;
};

Counts counts_of(const Record& record);

enum class Verdict { passed, unchecked, failed };
inline const Names<Verdict> kVerdictNames{
    {"passed", Verdict::passed}, {"unchecked", Verdict::unchecked}, {"failed", Verdict::failed}};

Verdict verdict_of(const Record& record);
// "passed: 3 of 68 layers compared, and none differs"
std::string verdict_line(const Record& record);

// The device and its driver. Empty without one.
std::string heading_of(const Agenda& agenda);
// "network resnet: 68 layers in 54 launches, 3.1 MiB, 12.0 ms a pass"
std::string line_for(const NetworkResult& network);
// Under --against: the paired tensors, the worst first; and what could not be paired.
Listing ranking_of(const Record& record);
std::vector<std::string> unpaired_lines(const Record& record);

// The first few of the layers' and the networks' warnings.
std::vector<std::string> warning_lines(const Record& record);

// The counts, the slowest layers, the least accurate and the first that differs. A run of one layer
// has none.
std::vector<std::string> summary_lines(const Record& record);

}  // namespace convrun
