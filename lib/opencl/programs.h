#pragma once

#include <map>
#include <optional>

#include "opencl/api.h"
#include "opencl/program_cache.h"
#include "plan/plan.h"

namespace convrun {

// Builds each program once.
class Programs {
 public:
  // `in_slices` is for launches that may have a global offset.
  Programs(cl::Context context, cl::Device device, const DeviceInfo& info, const Path& cache,
           bool in_slices);

  const cl::Program& get(const Program& program);
  // The largest work-group that a launch's kernel takes. Unknown unless its program is built.
  [[nodiscard]] std::optional<int64_t> work_group_limit(const Launch& launch) const;

 private:
  [[nodiscard]] cl::Program built(cl::Program program, const std::string& file,
                                  const std::string& options) const;
  [[nodiscard]] cl::Program from_binary(const std::string& binary, const std::string& file) const;
  [[nodiscard]] std::optional<cl::Program> from_cache(const std::string& key,
                                                      const std::string& file) const;
  [[nodiscard]] cl::Program build(const Program& program) const;

  cl::Context context_;
  cl::Device device_;
  std::string options_;
  std::string builder_;  // the device, driver and options, as part of a key
  ProgramCache cache_;
  std::map<Program, cl::Program> built_;
};

}  // namespace convrun
