#pragma once

// The subcommands. Each returns the exit status, or throws an Error.

#include <string>
#include <vector>

#include "harness/runner.h"
#include "io/stored_tensor.h"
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
  Path against, labels;
  int64_t top = 0;
  std::string repeated;  // see command_to_repeat()
};

// --dtype and --shape, for files that do not say.
struct RawFormat {
  std::string dtype, shape;
};

struct CompareArguments {
  Path actual, expected;
  GivenTolerance tolerance;
  RawFormat raw;
  ReportOptions report;
};

int run_command(const RunArguments& arguments);
// Takes one path, the flags of a model, and the folder as `output_dir`.
int import_command(const RunArguments& arguments);
int compare_command(const CompareArguments& arguments);
int compare_reports(const CompareArguments& arguments);
int inspect_tensors(const Path& path, const RawFormat& raw, bool json);
// Takes one path, and the flags of a model.
int inspect_layers(const RunArguments& arguments, bool json);
int devices_command(bool json);
int selftest_command(const BackendOptions& options, bool json);

// The layers that the paths hold, with the command line's changes. `open` is as in add_model().
Batch load_batch(const RunArguments& arguments,
                 const std::function<void(const std::string&)>& take_note,
                 OpenInput* open = nullptr);
// What the flags leave open comes from the other side, or else from the file's length.
TensorHint raw_hint(const RawFormat& raw, const Tensor& other_side, const Path& file = {});
ModelOptions model_options(const RunArguments& arguments);
// The value of --mean or --std: "127.5" or "124,116,104", with or without brackets.
std::vector<float> parse_normalization(const std::string& flag, const std::string& text);

}  // namespace convrun
