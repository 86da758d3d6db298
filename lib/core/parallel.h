#pragma once

#include <cstdint>
#include <functional>

namespace convrun {

// Calls work(begin, end) on parts of [0, count), on as many cores as the job is worth.
// `item_cost` is a rough count of operations for one item.
void parallel_for(int64_t count, int64_t item_cost,
                  const std::function<void(int64_t, int64_t)>& work);

}  // namespace convrun
