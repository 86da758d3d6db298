// Preloaded into the program, this stands between it and OpenCL, and commits the fault that
// DRIVER_FAULT names.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>

#define REAL(function) reinterpret_cast<decltype(&(function))>(::dlsym(RTLD_NEXT, #function))

namespace {

int launches = 0;
cl_event second_launch = nullptr;

bool commits(std::string_view fault) {
  const char* named = std::getenv("DRIVER_FAULT");
  return named != nullptr && named == fault;
}

template <typename Value>
cl_int answer(const Value& value, void* to, size_t* size) {
  if (to != nullptr) std::memcpy(to, &value, sizeof value);
  if (size != nullptr) *size = sizeof value;
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-*): OpenCL's headers name these and their parameters
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t room, void* to,
                       size_t* size) {
  if (key == CL_DEVICE_PROFILE && commits("embedded")) return answer("EMBEDDED_PROFILE", to, size);
  if (key == CL_DEVICE_SINGLE_FP_CONFIG && commits("truncates"))
    return answer(cl_device_fp_config{CL_FP_ROUND_TO_ZERO | CL_FP_INF_NAN}, to, size);
  if (key == CL_DEVICE_TYPE && commits("slow_gpu"))
    return answer(cl_device_type{CL_DEVICE_TYPE_GPU}, to, size);
  if (key == CL_DEVICE_NAME && commits("cuts_loops")) return answer("llvmpipe", to, size);
  if (key == CL_DRIVER_VERSION && commits("cuts_loops")) return answer("22.3.6", to, size);
  return REAL(clGetDeviceInfo)(device, key, room, to, size);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  if (commits("exits")) std::exit(1);
  if (commits("aborts")) std::abort();
  if (commits("crashes")) __builtin_trap();
  if (commits("throws")) throw std::bad_alloc();
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offset, const size_t* items, const size_t* group,
                              cl_uint waits, const cl_event* awaited, cl_event* event) {
  if (commits("slow_gpu")) std::fprintf(stderr, "launch of %zu\n", *items / *group);
  if (commits("cuts_loops")) items = group;
  const cl_int status = REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group,
                                                     waits, awaited, event);
  if (++launches == 2 && event != nullptr) second_launch = *event;
  return status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info key, size_t room, void* to, size_t* size) {
  if (key == CL_EVENT_COMMAND_EXECUTION_STATUS && event == second_launch && commits("terminates"))
    return answer(cl_int{CL_OUT_OF_RESOURCES}, to, size);
  return REAL(clGetEventInfo)(event, key, room, to, size);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info key, size_t room, void* to,
                               size_t* size) {
  if (commits("untimed")) return CL_PROFILING_INFO_NOT_AVAILABLE;
  if (commits("slow_gpu"))
    return answer(cl_ulong{key == CL_PROFILING_COMMAND_END ? 1'000'000'000U : 0U}, to, size);
  return REAL(clGetEventProfilingInfo)(event, key, room, to, size);
}
// NOLINTEND(readability-*)
