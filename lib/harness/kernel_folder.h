#pragma once

// A folder of kernels for the user to edit. A layer has <stem>.cl, <stem>.2.cl and so on for its
// programs, and <stem>.launches.json.

#include <optional>

#include "io/files.h"
#include "runtime/kernel_choice.h"

namespace convrun {

// Refuses to replace files that were edited. Returns the first program's path.
Path dump_kernels(const Path& folder, const std::string& stem, const Layer& layer,
                  const Choice& choice, const Plan& plan);

// The files that edited_plan() would read.
std::vector<Path> kernel_files_of(const Path& folder, const std::string& stem);

struct EditedPlan {
  Choice choice;  // the one that was dumped, whose arguments the files take
  Plan plan;
};

// Nothing where the folder has no program for this layer.
std::optional<EditedPlan> edited_plan(const Path& folder, const std::string& stem,
                                      const Layer& layer, const DeviceInfo& device,
                                      const std::vector<Choice>& choices);

}  // namespace convrun
