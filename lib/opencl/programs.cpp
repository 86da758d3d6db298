#include "opencl/programs.h"

#include "core/error.h"
#include "plan/sm_90a.h"

namespace convrun {

const cl::Program& Programs::get(const Program& program) {
  auto found = built_.find(program);
  if (found == built_.end()) found = built_.emplace(program, build(program)).first;
  return found->second;
}

cl::Program Programs::built(cl::Program program, const std::string& file) const {
  // Without -w, PoCL prints a count of warnings to standard error. With -cl-std, NVIDIA refuses
  // variadic macros; the default is OpenCL C 1.2 anyway.
  const cl_int status = program.build({device_}, "-w");
  if (status == CL_SUCCESS) return program;
  constexpr size_t kLongestLog = 2000;
  const std::string log =
      program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_).substr(0, kLongestLog);
  throw Error(
      formatted("the driver could not build {}: OpenCL error {}", file, status),
      "Try another --kernel or --device, and report its log: " + join(split(log, '\n'), " | "),
      Fault::device);
}

cl::Program Programs::build(const Program& program) const {
  cl_int status = CL_SUCCESS;
  const cl::Program from_source(context_, source_of(program), false, &status);
  check(status, "take a program");
  cl::Program result = built(from_source, program.file);
  if (!program.needs_sm_90a) return result;

  const cl::Program::Binaries binaries = result.getInfo<CL_PROGRAM_BINARIES>(&status);
  check(status, "give a program's binary");
  const std::string ptx = retarget_to_sm_90a({binaries.at(0).begin(), binaries.at(0).end()});
  const cl::Program from_ptx(context_, {device_}, {{ptx.begin(), ptx.end()}}, nullptr, &status);
  check(status, "take a program for sm_90a");
  return built(from_ptx, program.file);
}

}  // namespace convrun
