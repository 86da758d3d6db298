#pragma once

// The subcommands. Each returns the exit status, or throws an Error.

#include <string>
#include <vector>

#include "engine/runner.h"
#include "report/report.h"

namespace convrun {

// Of `run`, `bench` and `tune`.
struct RunArguments {
  std::vector<std::string> paths;
  std::vector<std::string> inputs, settings, sweeps;
  std::string rounding;
  Selection selection;
  BackendOptions backend;
  RunOptions run;
  bool fail_fast = false;
  ReportOptions report;
  Path baseline;
  std::optional<double> max_slowdown;  // in percent
};

struct CompareArguments {
  Path actual, expected;
  GivenTolerance tolerance;
  Path diff_image;
  std::string dtype, shape;  // of raw files
  ReportOptions report;
};

int run_command(const RunArguments& arguments);
int compare_command(const CompareArguments& arguments);
int devices_command(bool json);

// The layers that the paths hold, with the command line's changes.
Graph load_graph(const RunArguments& arguments);

}  // namespace convrun
