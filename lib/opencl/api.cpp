#include "opencl/api.h"

#include <charconv>
#include <csignal>
#include <map>

#include "core/error.h"
#include "opencl/drivers.h"
#include "opencl/pocl.h"

namespace convrun {
namespace {

// From cl_nv_device_attribute_query.
constexpr cl_device_info kNvidiaMajor = 0x4000;
constexpr cl_device_info kNvidiaMinor = 0x4001;
constexpr cl_device_info kNvidiaTimeout = 0x4005;

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  const size_t last = text.find_last_not_of(std::string_view(" \0", 2));
  return first == std::string::npos ? "" : text.substr(first, last + 1 - first);
}

int nvidia_sm_of(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") ==
      std::string::npos) {
    return 0;
  }
  cl_uint major = 0;
  cl_uint minor = 0;
  device.getInfo(kNvidiaMajor, &major);
  device.getInfo(kNvidiaMinor, &minor);
  return static_cast<int>(10 * major + minor);
}

// PoCL 3 compiles for the nearest CPU that it knows, which never has VNNI. So the host is asked.
X86Dots x86_dots_of_host() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vl"))
    return X86Dots::avx512_vnni;
  if (__builtin_cpu_supports("avx2")) return X86Dots::avx2;
#endif
  return X86Dots::none;
}

// PoCL starts LLVM, whose handler of SIGABRT would hide the program's own.
class AbortHandlerKeeper {
 public:
  AbortHandlerKeeper() { ::sigaction(SIGABRT, nullptr, &kept_); }
  ~AbortHandlerKeeper() { ::sigaction(SIGABRT, &kept_, nullptr); }
  AbortHandlerKeeper(const AbortHandlerKeeper&) = delete;
  AbortHandlerKeeper& operator=(const AbortHandlerKeeper&) = delete;

 private:
  struct sigaction kept_ {};
};

}  // namespace

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  static const std::map<cl_int, std::string_view> meanings{
      {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of device memory"},
      {CL_OUT_OF_RESOURCES, "out of resources, or a fault on the device"},
      {CL_OUT_OF_HOST_MEMORY, "out of host memory"},
      {CL_INVALID_WORK_GROUP_SIZE, "the work-group is too large"},
      {CL_INVALID_BUFFER_SIZE, "the buffer is too large"}};
  const auto meaning = meanings.find(status);
  throw Error(formatted("the device failed to {}: OpenCL error {}{}", action, status,
                        meaning == meanings.end() ? "" : formatted(" ({})", meaning->second)),
              driver_remedy("Try a smaller layer, another --kernel or another --device."),
              Fault::device);
}

std::vector<cl::Device> opencl_devices() {
  configure_pocl();
  drivers_are_loaded = true;
  const AbortHandlerKeeper keeper;
  std::vector<cl::Platform> platforms;
  if (cl::Platform::get(&platforms) != CL_SUCCESS || platforms.empty()) {
    if (const std::vector<std::string> failures = drivers_that_fail(); !failures.empty()) {
      throw Error("there is no OpenCL device: " + join(failures, "; "),
                  driver_remedy("Install it again, or what it lacks; or use --device reference."),
                  Fault::device);
    }
    throw Error("there is no OpenCL device, since no driver is installed",
                "Install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU; or use --device "
                "reference.",
                Fault::device);
  }
  std::vector<cl::Device> devices;
  std::vector<std::string> drivers;
  for (const cl::Platform& platform : platforms) {
    drivers.push_back(trimmed(platform.getInfo<CL_PLATFORM_NAME>()));
    std::vector<cl::Device> own;
    if (platform.getDevices(CL_DEVICE_TYPE_ALL, &own) != CL_SUCCESS) continue;
    devices.insert(devices.end(), own.begin(), own.end());
  }
  if (!devices.empty()) return devices;
  std::vector<std::string> reasons = drivers_that_fail();
  reasons.push_back(formatted("the drivers ({}) list none", join(drivers)));
  throw Error("there is no OpenCL device: " + join(reasons, "; "),
              driver_remedy("Check that this user, or this container, may use the GPU; or install "
                            "pocl-opencl-icd for the CPU; or use --device reference."),
              Fault::device);
}

DeviceInfo describe(const cl::Device& device) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  DeviceInfo info;
  info.name = trimmed(device.getInfo<CL_DEVICE_NAME>());
  info.platform =
      trimmed(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>());
  info.driver = trimmed(device.getInfo<CL_DRIVER_VERSION>());
  info.type = (type & CL_DEVICE_TYPE_GPU) != 0   ? DeviceType::gpu
              : (type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceType::cpu
                                                 : DeviceType::accelerator;
  cl_bool unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
  info.shares_host_memory = unified == CL_TRUE;
  info.compute_units = std::max(1U, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>());
  info.max_work_group =
      static_cast<int64_t>(std::min(device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                    device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0)));
  info.local_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
  info.global_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>());
  info.max_buffer_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>());
  info.cache_bytes = static_cast<int64_t>(device.getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
  // The driver counts bits. Kernels load vectors of up to 64 bytes.
  info.buffer_alignment = std::max(device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8, 64U);
  info.extensions = trimmed(device.getInfo<CL_DEVICE_EXTENSIONS>());
  info.float_lanes = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>();
  if (info.type == DeviceType::cpu && info.platform == "Portable Computing Language")
    info.x86_dots = x86_dots_of_host();
  // Only NVIDIA's own compiler takes inline PTX.
  if (info.platform.starts_with("NVIDIA")) info.nvidia_sm = nvidia_sm_of(device);
  if (info.platform == "rusticl" || info.name.starts_with("llvmpipe"))
    std::from_chars(info.driver.data(), info.driver.data() + info.driver.size(), info.mesa_release);
  return info;
}

void check_arithmetic(const cl::Device& device) {
  const cl_device_fp_config floats = device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>();
  std::vector<std::string> lacks;
  if (trimmed(device.getInfo<CL_DEVICE_PROFILE>()) == "EMBEDDED_PROFILE" &&
      device.getInfo<CL_DEVICE_EXTENSIONS>().find("cles_khr_int64") == std::string::npos) {
    lacks.emplace_back("64-bit integers");
  }
  if ((floats & CL_FP_ROUND_TO_NEAREST) == 0) lacks.emplace_back("rounding to the nearest float");
  if ((floats & CL_FP_INF_NAN) == 0) lacks.emplace_back("infinities and NaN");
  if (lacks.empty()) return;
  throw Error(formatted("{} lacks what every kernel needs: {}",
                        trimmed(device.getInfo<CL_DEVICE_NAME>()), join(lacks)),
              "Use another --device.", Fault::device);
}

// Only NVIDIA's driver tells.
bool may_have_watchdog(const cl::Device& device, const DeviceInfo& info) {
  cl_bool has_timeout = info.type == DeviceType::gpu ? CL_TRUE : CL_FALSE;
  if (info.nvidia_sm > 0) device.getInfo(kNvidiaTimeout, &has_timeout);
  return has_timeout == CL_TRUE;
}

}  // namespace convrun
