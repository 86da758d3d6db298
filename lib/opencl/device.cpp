#include "opencl/device.h"

#include "core/error.h"
#include "opencl/api.h"
#include "opencl/programs.h"

namespace convrun {

struct DeviceMemory {
  cl::Buffer buffer;
  Buffer whole = nullptr;  // of a part
};

struct BoundLaunches {
  struct Call {
    cl::Kernel kernel;
    cl::NDRange items, group;
  };
  std::vector<Call> calls;
  // Kernels do not keep their arguments alive.
  std::map<BufferRef::Role, std::vector<Buffer>> buffers;
};

namespace {

cl::Context context_for(const cl::Device& device) {
  cl_int status = CL_SUCCESS;
  cl::Context context(device, nullptr, nullptr, nullptr, &status);
  check(status, "open");
  return context;
}

BoundLaunches::Call bind_launch(const Launch& launch, const cl::Program& program,
                                const BoundLaunches& bound) {
  // Kernels and drivers count them in 32 bits.
  if (launch.work_groups > INT32_MAX) {
    throw Error(formatted("{} needs {} work-groups, and the limit is 2^31", launch.kernel,
                          launch.work_groups),
                "Split the batch.", Fault::device);
  }
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, launch.kernel.c_str(), &status);
  check(status, "create " + launch.kernel);
  cl_uint index = 0;
  for (const Argument& argument : launch.arguments) {
    if (const auto* buffer = std::get_if<BufferRef>(&argument)) {
      status = kernel.setArg(index++, bound.buffers.at(buffer->role).at(buffer->index)->buffer);
    } else {
      status = kernel.setArg(index++, std::get<Bytes>(argument).size(),
                             std::get<Bytes>(argument).data());
    }
    check(status, "take an argument of " + launch.kernel);
  }
  return {kernel, cl::NDRange(launch.work_groups * launch.work_group_size),
          cl::NDRange(launch.work_group_size)};
}

}  // namespace

struct Device::State {
  State(const cl::Device& device, const Path& cache)
      : info(describe(device)),
        context(context_for(device)),
        programs(context, device, info, cache) {
    cl_int status = CL_SUCCESS;
    queue = cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "make a queue");
  }

  void enqueue(const BoundLaunches::Call& call, cl::Event* event) const {
    check(queue.enqueueNDRangeKernel(call.kernel, cl::NullRange, call.items, call.group, nullptr,
                                     event),
          "launch a kernel");
  }

  // NVIDIA's driver takes longer to accept a launch than a small layer takes to run. Behind a
  // kernel that waits meanwhile, the launches follow each other at the device's own pace.
  void wait_for_host(int64_t launches) {
    constexpr int64_t kMostQueued = 1000;
    constexpr int64_t kNanosecondsToQueue = 8000;  // the host takes 5,400 to 5,800 when it is idle
    if (info.nvidia_sm == 0 || launches < 2 || launches > kMostQueued) return;
    const Launch wait{{"nvidia/wait.cl", {}},
                      "wait_a_while",
                      1,
                      1,
                      {by_value((launches + 2) * kNanosecondsToQueue)}};
    enqueue(bind_launch(wait, programs.get(wait.program), {}), nullptr);
    check(queue.flush(), "launch a kernel");
  }

  DeviceInfo info;
  cl::Context context;
  Programs programs;
  cl::CommandQueue queue;
};

int64_t launch_count(const Executable& executable) { return std::ssize(executable->calls); }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> infos;
  for (const cl::Device& device : opencl_devices()) infos.push_back(describe(device));
  return infos;
}

Device::Device(size_t index, const Path& cache)
    : state_(std::make_unique<State>(opencl_devices().at(index), cache)) {}

Device::~Device() { state_->queue.finish(); }

const DeviceInfo& Device::info() const { return state_->info; }

Buffer Device::allocate(int64_t bytes) {
  if (bytes > info().max_buffer_bytes) {
    throw Error(formatted("a buffer of {} is needed, and {} takes at most {}", size_in_words(bytes),
                          info().name, size_in_words(info().max_buffer_bytes)),
                "Split the batch, or use another --device.", Fault::device);
  }
  cl_int status = CL_SUCCESS;
  // Otherwise PoCL allocates at the first use, and aborts if that fails.
  const cl_mem_flags place = info().type == DeviceType::cpu ? CL_MEM_ALLOC_HOST_PTR : 0;
  const cl::Buffer buffer(state_->context, CL_MEM_READ_WRITE | place, bytes, nullptr, &status);
  check(status, "allocate " + size_in_words(bytes));
  return std::make_shared<DeviceMemory>(DeviceMemory{buffer});
}

Buffer Device::part_of(const Buffer& whole, int64_t offset, int64_t bytes) {
  const cl_buffer_region region{static_cast<size_t>(offset), static_cast<size_t>(bytes)};
  cl_int status = CL_SUCCESS;
  const cl::Buffer part =
      cl::Buffer(whole->buffer)
          .createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
  check(status, "share a buffer");
  return std::make_shared<DeviceMemory>(DeviceMemory{part, whole});
}

void Device::write(const Buffer& buffer, std::span<const std::byte> bytes) {
  check(state_->queue.enqueueWriteBuffer(buffer->buffer, CL_TRUE, 0, bytes.size(), bytes.data()),
        "take a tensor");
}

Buffer Device::upload(std::span<const std::byte> bytes) {
  Buffer buffer = allocate(std::ssize(bytes));
  write(buffer, bytes);
  return buffer;
}

Buffer Device::duplicate(const Buffer& buffer) {
  const size_t bytes = buffer->buffer.getInfo<CL_MEM_SIZE>();
  Buffer copy = allocate(static_cast<int64_t>(bytes));
  check(state_->queue.enqueueCopyBuffer(buffer->buffer, copy->buffer, 0, 0, bytes),
        "copy a tensor");
  return copy;
}

void Device::download(const Buffer& buffer, std::span<std::byte> bytes) {
  check(state_->queue.enqueueReadBuffer(buffer->buffer, CL_TRUE, 0, bytes.size(), bytes.data()),
        "return a tensor");
}

void Device::compile(const Plan& plan) {
  for (const Launch& launch : plan.setup) state_->programs.get(launch.program);
  for (const Launch& launch : plan.launches) state_->programs.get(launch.program);
}

std::optional<int64_t> Device::exceeded_work_group_limit(const Plan& plan) const {
  std::optional<int64_t> least;
  for (const std::vector<Launch>* launches : {&plan.setup, &plan.launches}) {
    for (const Launch& launch : *launches) {
      const std::optional<int64_t> limit = state_->programs.work_group_limit(launch);
      if (limit && *limit < launch.work_group_size)
        least = std::min(*limit, least.value_or(*limit));
    }
  }
  return least;
}

Executable Device::bind(const Plan& plan, const Bindings& bindings) {
  using Role = BufferRef::Role;
  const auto bound = std::make_shared<BoundLaunches>();
  bound->buffers = {{Role::input, bindings.inputs},
                    {Role::output, bindings.outputs},
                    {Role::scratch, bindings.scratch}};
  for (const Tensor& constant : plan.constants)
    bound->buffers[Role::constant].push_back(upload(constant.bytes()));
  for (size_t i = bindings.scratch.size(); i < plan.scratch_bytes.size(); ++i)
    bound->buffers[Role::scratch].push_back(allocate(plan.scratch_bytes[i]));
  for (const Launch& launch : plan.setup) {
    state_->enqueue(bind_launch(launch, state_->programs.get(launch.program), *bound), nullptr);
  }
  check(state_->queue.finish(), "set a layer up");
  for (const Launch& launch : plan.launches) {
    bound->calls.push_back(bind_launch(launch, state_->programs.get(launch.program), *bound));
  }
  return bound;
}

double Device::run(std::span<const Executable> executables, int64_t count, int64_t first,
                   Pace pace) {
  // Only the two ends get an event: one on every launch would slow the launches.
  cl::Event start;
  cl::Event end;
  if (pace == Pace::device) state_->wait_for_host(count * launch_count(executables.front()));
  for (int64_t i = 0; i < count; ++i) {
    const auto& calls = executables[(first + i) % executables.size()]->calls;
    for (const BoundLaunches::Call& call : calls) {
      const bool is_last = i + 1 == count && &call == &calls.back();
      state_->enqueue(call, start() == nullptr ? &start : is_last ? &end : nullptr);
    }
  }
  check(state_->queue.finish(), "run a kernel");
  if (start() == nullptr) return 0;
  if (end() == nullptr) end = start;
  check(std::min(end.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_SUCCESS), "run a kernel");
  const cl_ulong nanoseconds = end.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                               start.getProfilingInfo<CL_PROFILING_COMMAND_START>();
  return static_cast<double>(nanoseconds) / 1000;
}

}  // namespace convrun
