#include "runtime/executor.h"

#include <algorithm>

namespace convrun {
namespace {

// A buffer for each of the arena's blocks.
std::vector<Buffer> allocate_blocks(Device& device, const Arena& arena) {
  std::vector<Buffer> wholes;
  wholes.reserve(arena.buffer_bytes.size());
  for (const int64_t bytes : arena.buffer_bytes) wholes.push_back(device.allocate(bytes));
  std::vector<Buffer> blocks;
  blocks.reserve(arena.places.size());
  for (const auto& [buffer, offset, bytes] : arena.places) {
    blocks.push_back(offset == 0 ? wholes[buffer] : Device::part_of(wholes[buffer], offset, bytes));
  }
  return blocks;
}

}  // namespace

Executor::Executor(Device& device, const Schedule& schedule, MemoryMap map)
    : device_(device),
      schedule_(schedule),
      map_(std::move(map)),
      scratch_(allocate_blocks(device, map_.scratch)),
      bound_(schedule.steps.size()) {
  const std::vector<Buffer> transients = allocate_blocks(device, map_.tensors);
  auto next = transients.begin();
  for (const Storage& storage : schedule.storages) {
    buffers_.push_back(storage.kind == Storage::Kind::transient ? *next++
                       : storage.kind == Storage::Kind::kept
                           ? device.allocate(storage.info.byte_size())
                           : nullptr);
  }
}

Bindings Executor::bindings_of(size_t step) const {
  Bindings bindings;
  for (const size_t storage : schedule_.steps[step].inputs)
    bindings.inputs.push_back(buffers_[storage]);
  for (const size_t storage : schedule_.steps[step].outputs)
    bindings.outputs.push_back(buffers_[storage]);
  return bindings;
}

const Executable& Executor::bind(size_t step, const Plan& plan) {
  Bindings bindings = bindings_of(step);
  size_t block = map_.first_scratch[step];
  const size_t end = step + 1 < bound_.size() ? map_.first_scratch[step + 1] : scratch_.size();
  for (const int64_t bytes : plan.scratch_bytes) {
    const bool fits = block < end && bytes <= map_.scratch.places[block].bytes;
    bindings.scratch.push_back(fits ? scratch_[block++] : device_.allocate(bytes));
    if (!fits) map_.bytes += bytes;
  }
  if (!plan.launches.empty()) links_[step] = chain::link_in(plan);
  return bound_[step] = device_.bind(plan, bindings);
}

bool Executor::join_links() {
  chains_.clear();
  for (const std::vector<size_t>& steps : chain::runs_of(links_)) {
    std::vector<Launch> launches;
    Bindings bindings;
    for (const size_t step : steps) {
      launches.push_back(links_[step].value());
      bindings.inputs.push_back(constant_of(bound_[step], chain::kPlacedLink));
    }
    chains_.push_back({steps, device_.bind(chain::joining_plan(launches), bindings)});
  }
  return !chains_.empty();
}

std::vector<Executable> Executor::pass() const {
  std::vector<Executable> pass = bound_;
  for (const auto& [steps, executable] : chains_) {
    for (const size_t step : steps) pass[step] = step == steps.front() ? executable : nullptr;
  }
  std::erase(pass, nullptr);
  return pass;
}

double Executor::run_passes(int64_t count) {
  const auto run = [&] {
    const std::vector<Executable> all = pass();
    return all.empty() ? 0 : device_.run(all, count * std::ssize(all), 0, Pace::host);
  };
  const auto gave_up = [&](const Chain& chain) {
    int32_t arrivals = 0;
    device_.download(constant_of(chain.executable, chain::kArrivals),
                     std::as_writable_bytes(std::span(&arrivals, 1)));
    return chain::has_given_up(arrivals);
  };
  const double microseconds = run();
  if (std::ranges::none_of(chains_, gave_up)) return microseconds;
  has_given_up_ = true;
  chains_.clear();
  return run();
}

int64_t Executor::launches() const {
  int64_t count = 0;
  for (const Executable& executable : pass()) count += launch_count(executable);
  return count;
}

}  // namespace convrun
