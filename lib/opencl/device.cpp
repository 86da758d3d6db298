#include "opencl/device.h"

#include "core/error.h"
#include "opencl/api.h"
#include "opencl/programs.h"
#include "opencl/train.h"

namespace convrun {

struct DeviceMemory {
  cl::Buffer buffer;
  Buffer whole = nullptr;  // of a part
};

struct BoundLaunches {
  std::vector<KernelCall> calls;
  // Kernels do not keep their arguments alive.
  std::map<BufferRef::Role, std::vector<Buffer>> buffers;
};

namespace {

cl::Context context_for(const cl::Device& device) {
  check_arithmetic(device);
  cl_int status = CL_SUCCESS;
  cl::Context context(device, nullptr, nullptr, nullptr, &status);
  check(status, "open");
  return context;
}

cl::Kernel bound_kernel(const Launch& launch, const cl::Program& program,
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
  return kernel;
}

}  // namespace

struct Device::State {
  State(const cl::Device& device, const Path& cache)
      : info(describe(device)),
        cuts_launches(may_have_watchdog(device, info)),
        context(context_for(device)),
        programs(context, device, info, cache, cuts_launches) {
    cl_int status = CL_SUCCESS;
    queue = cl::CommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "make a queue");
  }

  // NVIDIA's own kernels count on all their work-groups being in one launch.
  KernelCall call_of(const Launch& launch, const BoundLaunches& bound) {
    const bool is_whole = !cuts_launches || launch.program.file.starts_with("nvidia/");
    return {bound_kernel(launch, programs.get(launch.program), bound), launch.work_groups,
            launch.work_group_size, is_whole ? launch.work_groups : 0};
  }

  // An event on every launch would slow NVIDIA's driver, where a fault fails all later commands.
  [[nodiscard]] LaunchTrain train() const { return {queue, info.nvidia_sm == 0 || cuts_launches}; }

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
    check(queue.enqueueNDRangeKernel(call_of(wait, {}).kernel, cl::NullRange, 1, 1),
          "launch a kernel");
    check(queue.flush(), "launch a kernel");
  }

  DeviceInfo info;
  bool cuts_launches;
  cl::Context context;
  Programs programs;
  cl::CommandQueue queue;
};

int64_t launch_count(const Executable& executable) { return std::ssize(executable->calls); }

Buffer constant_of(const Executable& executable, size_t index) {
  return executable->buffers.at(BufferRef::Role::constant).at(index);
}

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
  cl::Event done;
  check(state_->queue.enqueueWriteBuffer(buffer->buffer, CL_TRUE, 0, bytes.size(), bytes.data(),
                                         nullptr, &done),
        "take a tensor");
  check_event(done, "take a tensor");
}

Buffer Device::upload(std::span<const std::byte> bytes) {
  Buffer buffer = allocate(std::ssize(bytes));
  write(buffer, bytes);
  return buffer;
}

Buffer Device::duplicate(const Buffer& buffer) {
  const size_t bytes = buffer->buffer.getInfo<CL_MEM_SIZE>();
  Buffer copy = allocate(static_cast<int64_t>(bytes));
  cl::Event done;
  check(state_->queue.enqueueCopyBuffer(buffer->buffer, copy->buffer, 0, 0, bytes, nullptr, &done),
        "copy a tensor");
  check(done.wait(), "copy a tensor");
  return copy;
}

void Device::download(const Buffer& buffer, std::span<std::byte> bytes) {
  cl::Event done;
  check(state_->queue.enqueueReadBuffer(buffer->buffer, CL_TRUE, 0, bytes.size(), bytes.data(),
                                        nullptr, &done),
        "return a tensor");
  check_event(done, "return a tensor");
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
  LaunchTrain setup = state_->train();
  for (const Launch& launch : plan.setup) setup.add(state_->call_of(launch, *bound), true);
  setup.finish();
  for (const Launch& launch : plan.launches)
    bound->calls.push_back(state_->call_of(launch, *bound));
  return bound;
}

double Device::run(std::span<const Executable> executables, int64_t count, int64_t first,
                   Pace pace) {
  if (pace == Pace::device) state_->wait_for_host(count * launch_count(executables.front()));
  LaunchTrain train = state_->train();
  for (int64_t i = 0; i < count; ++i) {
    const auto& calls = executables[(first + i) % executables.size()]->calls;
    for (const KernelCall& call : calls) train.add(call, i + 1 == count && &call == &calls.back());
  }
  return train.finish();
}

}  // namespace convrun
