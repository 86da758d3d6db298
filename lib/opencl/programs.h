#pragma once

#include <map>

#include "opencl/api.h"
#include "plan/plan.h"

namespace convrun {

// Builds each program once.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device)
      : context_(std::move(context)), device_(std::move(device)) {}

  const cl::Program& get(const Program& program);

 private:
  [[nodiscard]] cl::Program built(cl::Program program, const std::string& file) const;
  [[nodiscard]] cl::Program build(const Program& program) const;

  cl::Context context_;
  cl::Device device_;
  std::map<Program, cl::Program> built_;
};

}  // namespace convrun
