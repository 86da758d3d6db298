#pragma once

// The subcommands. Each returns the exit status, or throws an Error.

#include <string>
#include <vector>

#include "harness/runner.h"
#include "models/model.h"
#include "report/report.h"

namespace convrun {

// Of `run`, `bench` and `tune`.
struct RunArguments {
  std::vector<std::string> paths;
  std::vector<std::string> inputs, outputs, goldens, settings, sweeps;
  std::string rounding;
  ModelOptions model;  // its inputs and rounding come from the above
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
// Takes one path, the flags of a model, and the folder as `output_dir`.
int import_command(const RunArguments& arguments);
int compare_command(const CompareArguments& arguments);
int devices_command(bool json);
int selftest_command(const BackendOptions& options, bool json);

// The layers that the paths hold, with the command line's changes.
Batch load_batch(const RunArguments& arguments);
ModelOptions model_options(const RunArguments& arguments);
// The value of --mean or --std: "127.5" or "124,116,104", with or without brackets.
std::vector<float> parse_normalization(const std::string& flag, const std::string& text);

}  // namespace convrun
