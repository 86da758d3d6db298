#include "core/parallel.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace convrun {

void parallel_for(int64_t count, int64_t item_cost,
                  const std::function<void(int64_t, int64_t)>& work) {
  constexpr int64_t kCostWorthAThread = 1'000'000;
  static const int64_t cores = std::max(1U, std::thread::hardware_concurrency());
  const int64_t items_worth_a_thread = kCostWorthAThread / std::max<int64_t>(item_cost, 1) + 1;
  const int64_t parts = std::clamp<int64_t>(count / items_worth_a_thread, 1, cores);
  std::vector<std::future<void>> others;
  for (int64_t part = 1; part < parts; ++part) {
    // Where no thread can be started, the part is done in get().
    others.push_back(std::async(std::launch::async | std::launch::deferred, work,
                                count * part / parts, count * (part + 1) / parts));
  }
  work(0, count / parts);
  for (auto& other : others) other.get();
}

}  // namespace convrun
