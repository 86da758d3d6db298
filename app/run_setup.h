#pragma once

// What the kinds of run share: of layers, and of a folder of inputs.

#include "commands.h"
#include "harness/top_scores.h"

namespace convrun {

// The file of a flag that takes [NAME=]FILE.
void will_read_flag(const std::string& value, FileClaims& claims);
// Of the batch, and of the command line.
FileClaims inputs_of_run(const Batch& batch, const std::vector<std::string>& stems,
                         const RunArguments& arguments);
// A config or a model that cannot be read has not listed its files.
bool lists_all_inputs(const Batch& batch);

std::unique_ptr<Backend> open_backend_for(const RunArguments& arguments, BackendOptions options);
// Without the names.
Agenda agenda_for(const RunArguments& arguments, const DeviceInfo& device);

void warn_of_unused_goldens(const std::vector<std::string>& stems, const RunArguments& arguments,
                            const FileClaims& claims);

TopRequest top_request(const RunArguments& arguments);

// For `--input DIR`.
bool has_input_folder(const RunArguments& arguments);
void run_input_folder(const RunArguments& arguments, Report& report);

}  // namespace convrun
