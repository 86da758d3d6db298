#include "opencl/programs.h"

#include "core/error.h"
#include "opencl/drivers.h"
#include "plan/sm_90a.h"

namespace convrun {
namespace {

std::string usual_options(const DeviceInfo& device, bool in_slices) {
  std::string options = "-w";  // or PoCL prints a count of warnings to standard error
  if (in_slices) options += " -DIN_SLICES";
  constexpr int kFirstSoundMesa = 26;  // see kernels/common/types.cl
  if (device.is_mesa_before(kFirstSoundMesa)) options += " -DDROPS_STORES";
  return options;
}

// The default is OpenCL C 1.2. With -cl-std, NVIDIA refuses variadic macros.
std::string options_for(const std::string& source, const std::string& usual) {
  // Drivers declare that extension's functions only for OpenCL C 3.0.
  return source.find("#define DOT_KHR ") == std::string::npos ? usual : usual + " -cl-std=CL3.0";
}

// A compiler that runs out of memory throws through its driver, which keeps its locks. Any further
// call would hang, even a release, so the process ends here.
template <typename Call>
auto in_compiler(const Call& call) noexcept {
  return call();
}

// Empty where the driver gives none.
std::string binary_of(const cl::Program& program) {
  cl_int status = CL_SUCCESS;
  const cl::Program::Binaries binaries =
      in_compiler([&] { return program.getInfo<CL_PROGRAM_BINARIES>(&status); });
  if (status != CL_SUCCESS || binaries.empty()) return {};
  return {binaries.front().begin(), binaries.front().end()};
}

}  // namespace

// NVIDIA's driver has a cache of its own, and its binaries are only PTX.
Programs::Programs(cl::Context context, cl::Device device, const DeviceInfo& info,
                   const Path& cache, bool in_slices)
    : context_(std::move(context)),
      device_(std::move(device)),
      options_(usual_options(info, in_slices)),
      builder_(formatted("{}\n{}\n{}\n{}\n{}\n", info.name, device_.getInfo<CL_DEVICE_VERSION>(),
                         info.platform, info.driver, options_)),
      cache_(info.nvidia_sm > 0 ? Path() : cache) {}

const cl::Program& Programs::get(const Program& program) {
  auto found = built_.find(program);
  if (found == built_.end()) found = built_.emplace(program, build(program)).first;
  return found->second;
}

std::optional<int64_t> Programs::work_group_limit(const Launch& launch) const {
  const auto found = built_.find(launch.program);
  if (found == built_.end()) return std::nullopt;
  size_t limit = 0;
  const cl::Kernel kernel(found->second, launch.kernel.c_str());
  if (kernel() != nullptr) kernel.getWorkGroupInfo(device_, CL_KERNEL_WORK_GROUP_SIZE, &limit);
  if (limit == 0) return std::nullopt;
  return static_cast<int64_t>(limit);
}

cl::Program Programs::built(cl::Program program, const std::string& file,
                            const std::string& options) const {
  const cl_int status = in_compiler([&] { return program.build({device_}, options.c_str()); });
  if (status == CL_SUCCESS) return program;
  constexpr size_t kLongestLog = 2000;
  const std::string log =
      program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_).substr(0, kLongestLog);
  throw Error(formatted("the driver could not build {}: OpenCL error {}", file, status),
              driver_remedy("See that the disk with its cache has room. Try another --kernel or "
                            "--device, and report its log: ") +
                  join(split(log, '\n'), " | "),
              Fault::device);
}

cl::Program Programs::from_binary(const std::string& binary, const std::string& file) const {
  cl_int status = CL_SUCCESS;
  const cl::Program program(context_, {device_}, {{binary.begin(), binary.end()}}, nullptr,
                            &status);
  check(status, "take the binary of " + file);
  return built(program, file, options_);
}

std::optional<cl::Program> Programs::from_cache(const std::string& key,
                                                const std::string& file) const {
  const std::optional<std::string> binary = cache_.find(key);
  if (!binary) return std::nullopt;
  try {
    return from_binary(*binary, file);
  } catch (const Error&) {
    return std::nullopt;  // a driver may change without changing its version
  }
}

cl::Program Programs::build(const Program& program) const {
  const std::string source = source_of(program);
  const std::string key = builder_ + source;
  if (!program.needs_sm_90a) {
    if (std::optional<cl::Program> cached = from_cache(key, program.file)) return *cached;
  }
  cl_int status = CL_SUCCESS;
  const cl::Program from_source(context_, source, false, &status);
  check(status, "take a program");
  cl::Program result = built(from_source, program.file, options_for(source, options_));
  if (program.needs_sm_90a) return from_binary(retarget_to_sm_90a(binary_of(result)), program.file);

  const std::string binary = cache_.is_writable() ? binary_of(result) : "";
  if (!binary.empty()) cache_.save(key, binary);
  return result;
}

}  // namespace convrun
