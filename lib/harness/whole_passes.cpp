#include "harness/whole_passes.h"

#include <map>

#include "harness/timing.h"

namespace convrun {
namespace {

void require_same_results(Executor& executor, Device& device, const Schedule& schedule) {
  const auto bytes_in = [&](size_t storage) {
    Bytes bytes(schedule.storages[storage].info.byte_size());
    device.download(executor.buffer(storage), bytes);
    return bytes;
  };
  std::map<size_t, Bytes> results;
  for (size_t storage = 0; storage < schedule.storages.size(); ++storage) {
    if (schedule.storages[storage].kind != Storage::Kind::kept) continue;
    Bytes spoilt = results[storage] = bytes_in(storage);
    for (std::byte& byte : spoilt) byte = ~byte;
    device.write(executor.buffer(storage), spoilt);
  }
  executor.run_passes(1);
  for (const auto& [storage, bytes] : results) {
    if (bytes_in(storage) == bytes) continue;
    throw Error("layers that share a launch give another result than they do one by one",
                "Use --kernel portable, and please report this.", Fault::device);
  }
}

}  // namespace

void time_whole_passes(Executor& executor, Device& device, const Schedule& schedule,
                       const BackendOptions& options, NetworkResult& result) {
  if (executor.join_links()) require_same_results(executor, device, schedule);
  const Train train = [&](int64_t count) { return executor.run_passes(count); };
  // Times from before and after a fall-back must not mix.
  do {
    result.launches = executor.launches();
    result.timing = options.purpose == Purpose::run ? time_briefly(train, train(1))
                                                    : time_thoroughly(train, options.bench_ms);
  } while (result.launches != executor.launches());
  if (executor.has_given_up()) {
    result.notes.emplace_back(
        "its layers could not share launches, since the device did not run all their work-groups "
        "at once, as when it is shared. They ran one by one, with the same result.");
  }
}

}  // namespace convrun
