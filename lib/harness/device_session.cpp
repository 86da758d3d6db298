#include "harness/device_session.h"

#include <algorithm>
#include <utility>

#include "core/integers.h"
#include "core/stopwatch.h"
#include "harness/cut_loops.h"
#include "harness/kernel_folder.h"
#include "harness/output_guard.h"
#include "harness/timing.h"
#include "harness/tuner.h"
#include "harness/whole_passes.h"
#include "runtime/fallback.h"
#include "runtime/linking.h"
#include "variants/adapter.h"
#include "variants/chain/plans.h"

namespace convrun {
namespace {

void record(const Choice& choice, LayerResult& result) {
  result.kernel = choice.variant->name();
  result.tuning = to_string(choice.tuning);
  result.reason = choice.reason;
}

// No built-in kernel may take over, and the driver is not to blame.
Error as_fault_of_edit(const Error& error) {
  constexpr std::string_view kBeforeLog = "its log: ";
  const std::string_view message = error.what();
  const size_t log = message.find(kBeforeLog);
  if (log == std::string_view::npos) return Error("the edited kernel failed", error.what());
  return Error("the edited kernel does not compile",
               std::string(message.substr(log + kBeforeLog.size())));
}

}  // namespace

DeviceSession::DeviceSession(Workbench& bench, const Schedule& schedule, Residents& residents,
                             int64_t scratch_allowance)
    : bench_(bench),
      device_(bench.device),
      planned_for_(device_.info()),
      schedule_(schedule),
      residents_(residents) {
  planned_for_.scratch_allowance = scratch_allowance;
}

// A stored winner goes first, unless --kernel rules it out.
std::vector<Choice> DeviceSession::choices_for(const Layer& layer) const {
  std::vector<Choice> choices = choose_kernels(layer, planned_for_, bench_.options.kernel);
  if (bench_.options.purpose == Purpose::tune) return choices;
  if (const auto stored = bench_.store.find(layer, choices))
    choices.insert(choices.begin(), *stored);
  return choices;
}

void DeviceSession::take_edited_kernels(const Layer& layer, Planned& planned,
                                        LayerResult& result) const {
  const Path& folder = bench_.options.kernels_from;
  if (folder.empty()) return;
  std::optional<EditedPlan> edited =
      edited_plan(folder, result.stem, layer, planned_for_, planned.choices);
  if (!edited) return;
  result.edited_kernel = kernel_files_of(folder, result.stem).front();
  planned.choices = {edited->choice};
  planned.first = std::move(edited->plan);
}

void DeviceSession::dump(const Layer& layer, const Choice& choice, const Plan& plan,
                         LayerResult& result) const {
  const Path& folder = bench_.options.dump_kernels;
  if (!folder.empty() && !result.stem.empty())
    result.dumped_kernel = dump_kernels(folder, result.stem, layer, choice, plan);
}

void DeviceSession::choose(size_t step, LayerResult& result) {
  if (!schedule_.steps[step].is_free) {
    const Layer& layer = schedule_.steps[step].layer;
    if (steps_.empty()) choose_steps();
    Planned planned = steps_[step];
    if (planned.error) throw Error(*planned.error);
    take_edited_kernels(layer, planned, result);
    const Choice& first = planned.choices.front();
    if (!bench_.options.dump_kernels.empty())
      dump(layer, first, adapted_plan(*first.variant, layer, planned_for_, first.tuning), result);
    return record(first, result);
  }
  result.kernel = "view";
  result.reason = "the output is complete where it lies";
}

void DeviceSession::choose_steps() {
  steps_.resize(schedule_.steps.size());
  std::vector<std::vector<Choice>> choices(steps_.size());
  for (size_t step = 0; step < steps_.size(); ++step) {
    try {
      if (!schedule_.steps[step].is_free) choices[step] = choices_for(schedule_.steps[step].layer);
    } catch (const std::exception&) {
      steps_[step].error = current_error();
    }
  }
  // Links share their program, and a layer's kernel can be edited only where it is its own.
  const bool may_link = bench_.options.dump_kernels.empty() && bench_.options.kernels_from.empty();
  std::vector<std::optional<Plan>> links(steps_.size());
  if (may_link) links = link_steps(schedule_, choices, planned_for_);
  for (size_t step = 0; step < steps_.size(); ++step) {
    steps_[step].choices = std::move(choices[step]);
    steps_[step].first = std::move(links[step]);
  }
}

MemoryMap DeviceSession::plan_steps() {
  if (steps_.empty()) choose_steps();
  std::vector<std::vector<int64_t>> scratch;
  for (size_t step = 0; step < steps_.size(); ++step) {
    Planned& planned = steps_[step];
    try {
      if (!planned.choices.empty() && !planned.first && bench_.options.purpose != Purpose::tune) {
        const Choice& first = planned.choices.front();
        planned.first =
            adapted_plan(*first.variant, schedule_.steps[step].layer, planned_for_, first.tuning);
      }
    } catch (const std::exception&) {
      planned.error = current_error();
    }
    scratch.push_back(planned.first ? planned.first->scratch_bytes : std::vector<int64_t>());
  }
  return map_memory(schedule_, scratch, planned_for_);
}

void DeviceSession::place_tensors(size_t step) {
  std::vector<size_t> givens = schedule_.steps[step].inputs;
  std::erase_if(givens, [&](size_t storage) { return !schedule_.storages[storage].is_given(); });
  for (const size_t storage : givens) {
    Resident& given = *residents_[storage];
    if (!given.device) given.device = device_.upload(given.host.bytes());
    if (device_.info().shares_host_memory) given.host = {};  // it would be there twice
  }
  // Only now, so that it can take the room that the host's copies had.
  if (!executor_) executor_.emplace(device_, schedule_, *map_);
  for (const size_t storage : givens) executor_->buffer(storage) = residents_[storage]->device;
  for (const size_t storage : schedule_.steps[step].outputs) {
    if (schedule_.storages[storage].kind != Storage::Kind::kept) continue;
    residents_[storage] = std::make_shared<Resident>(
        Resident{schedule_.storages[storage].info, {}, executor_->buffer(storage)});
  }
}

void DeviceSession::run(size_t step, const std::function<Expectation()>& expect,
                        LayerResult& result) {
  if (!map_) map_ = plan_steps();
  Planned planned = std::move(steps_[step]);
  if (planned.error) throw Error(*planned.error);
  const Stopwatch transfer;
  place_tensors(step);
  result.transfer_ms += transfer.milliseconds();
  if (schedule_.steps[step].is_free) return choose(step, result);

  const Layer& layer = schedule_.steps[step].layer;
  const Purpose purpose = bench_.options.purpose;
  if (purpose == Purpose::tune && !planned.first)
    planned.choices = {tune(step, planned.choices, expect(), result)};
  take_edited_kernels(layer, planned, result);
  if (bench_.options.strict) planned.choices.resize(1);
  const Attempts attempts{
      [&](const Choice& choice, const Plan& plan) {
        record(choice, result);
        dump(layer, choice, plan, result);
        try {
          launch(step, plan, expect != nullptr, result);
        } catch (const Error& error) {
          if (result.edited_kernel.empty()) throw;
          throw as_fault_of_edit(error);
        }
        if (!expect || !result.edited_kernel.empty() || !cuts_long_loops(device_.info())) return;
        require_whole_loops(device_, result.kernel, executor_->bindings_of(step).outputs.front(),
                            layer.output, expect());
      },
      [&](const Plan& plan) { return device_.exceeded_work_group_limit(plan); },
      [&](const std::string& warning) { result.notes.push_back("warning: " + warning); }};
  run_first_that_works(layer, planned_for_, planned.choices, attempts, std::move(planned.first));
  if (expect && (purpose != Purpose::run || bench_.options.measures_roof)) rate(layer, result);
}

void DeviceSession::feed(size_t storage, const Tensor& elements) {
  Resident& input = *residents_[storage];
  input.host = elements;
  if (input.device) device_.write(input.device, elements.bytes());
}

void DeviceSession::run_again(size_t step, LayerResult& result) {
  place_tensors(step);
  if (schedule_.steps[step].is_free) return;
  const double microseconds = device_.run({&executor_->bound(step), 1});
  result.timing = {1, microseconds, microseconds, microseconds};
}

Tensor DeviceSession::fetch(size_t storage, LayerResult& result) {
  const std::shared_ptr<Resident>& resident = residents_[storage];
  if (resident && !resident->host.empty()) return resident->host;
  const Stopwatch transfer;
  const TensorInfo& info = schedule_.storages[storage].info;
  Tensor tensor(info.dtype, info.shape);
  device_.download(resident ? resident->device : executor_->buffer(storage),
                   tensor.writable_bytes());
  if (resident) resident->host = tensor;
  result.transfer_ms += transfer.milliseconds();
  return tensor;
}

void DeviceSession::describe(NetworkResult& result) {
  if (!map_) map_ = plan_steps();
  result.device_bytes = executor_ ? executor_->bytes() : map_->bytes;
  result.launches = executor_ ? executor_->launches() : planned_launches();
}

int64_t DeviceSession::planned_launches() const {
  int64_t launches = 0;
  chain::StepLinks links;
  for (size_t step = 0; step < steps_.size(); ++step) {
    const std::optional<Plan>& plan = steps_[step].first;
    if (!plan) continue;
    launches += std::ssize(plan->launches);
    links[step] = chain::link_in(*plan);
  }
  for (const std::vector<size_t>& run : chain::runs_of(links)) launches -= std::ssize(run) - 1;
  return launches;
}

void DeviceSession::time_passes(NetworkResult& result) {
  time_whole_passes(*executor_, device_, schedule_, bench_.options, result);
}

Choice DeviceSession::tune(size_t step, const std::vector<Choice>& choices,
                           const Expectation& expected, LayerResult& result) {
  const Layer& layer = schedule_.steps[step].layer;
  const TuningTask task{layer,
                        planned_for_,
                        executor_->bindings_of(step).inputs,
                        expected,
                        bench_.options.tune_seconds,
                        bench_.options.on_progress};
  const TuningOutcome outcome = tune_layer(device_, task, choices);
  if (bench_.options.strict && !outcome.rejections.empty())
    throw Error("a candidate failed", outcome.rejections.front(), Fault::device).at("--strict");
  for (const std::string& rejection : outcome.rejections)
    result.notes.push_back("warning: " + rejection);
  const Path file = bench_.store.save(layer, outcome.winner, outcome.winner_us);
  result.notes.push_back(formatted(
      "tried {} of {}. {} ({}) takes {:.1f} us{}, and is stored in {}.", outcome.tried,
      counted(outcome.candidates, "candidate"), outcome.winner.variant->name(),
      to_string(outcome.winner.tuning), outcome.winner_us,
      outcome.default_us > 0 ? formatted(" against the default's {:.1f}", outcome.default_us) : "",
      file.string()));
  return outcome.winner;
}

void DeviceSession::rate(const Layer& layer, LayerResult& result) {
  try {
    const Roof roof = result.roof.emplace(bench_.roofline.roof_for(layer));
    const double floor_ns =
        std::max(byte_count(layer) / roof.gbytes_per_second, operation_count(layer) / roof.gflops);
    result.roofline_share = floor_ns / 1e3 / result.timing.median;
  } catch (const Error& error) {
    result.notes.push_back(
        formatted("warning: the roofline could not be measured: {}", error.what()));
  }
}

// Binds the plan to further copies of all its buffers, until together they dwarf any cache.
void DeviceSession::add_cold_copies(size_t step, const Plan& plan,
                                    std::vector<Executable>& executables, LayerResult& result) {
  constexpr int64_t kMostCopies = 2000;
  const DeviceInfo& device = device_.info();
  // NVIDIA's driver reports its first-level caches, not the second level's 50 MB or more.
  const int64_t least_cache = int64_t{device.type == DeviceType::cpu ? 32 : 128} << 20;
  const int64_t wanted =
      std::min(2 * std::max(device.cache_bytes, least_cache), device.global_bytes / 4);
  const int64_t copies =
      ceil_div(wanted, static_cast<int64_t>(byte_count(schedule_.steps[step].layer)));
  if (copies > kMostCopies) {
    result.notes.push_back(
        formatted("warning: {} copies of so small a layer may still fit the cache.", kMostCopies));
  }
  while (std::ssize(executables) < std::min(copies, kMostCopies)) {
    Bindings own = executor_->bindings_of(step);
    for (Buffer& input : own.inputs) input = device_.duplicate(input);
    for (Buffer& output : own.outputs) output = device_.duplicate(output);
    executables.push_back(device_.bind(plan, own));
  }
  device_.run(executables, std::ssize(executables));
}

void DeviceSession::launch(size_t step, const Plan& plan, bool is_timed, LayerResult& result) {
  const Stopwatch compile;
  device_.compile(plan);
  result.compile_ms += compile.milliseconds();

  const Stopwatch transfer;
  std::vector<Executable> executables{executor_->bind(step, plan)};
  result.transfer_ms += transfer.milliseconds();

  std::optional<OutputGuard> guard;
  if (is_timed && bench_.options.guards_outputs)
    guard.emplace(device_, *executor_, schedule_, step);

  // Drivers finish compiling at a kernel's first launch.
  const Stopwatch first_run;
  const double first_us = device_.run(executables);
  result.compile_ms += std::max(first_run.milliseconds() - first_us / 1000, 0.0);
  if (!is_timed) return;
  if (guard) guard->remember_first_run();

  const BackendOptions& options = bench_.options;
  if (options.cold) add_cold_copies(step, plan, executables, result);
  int64_t done = 0;
  const Train train = [&](int64_t count) {
    return device_.run(executables, count, std::exchange(done, done + count),
                       options.with_host ? Pace::host : Pace::device);
  };
  result.timing = options.purpose == Purpose::run ? time_briefly(train, first_us)
                                                  : time_thoroughly(train, options.bench_ms);
  if (guard) guard->require_same_result();
}

}  // namespace convrun
