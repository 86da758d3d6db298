#pragma once

#include <numeric>
#include <vector>

namespace convrun {

// The numbers below a count, in sets that can be joined.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : leaders_(count) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  // One member that stands for the whole set.
  size_t leader_of(size_t member) {
    while (leaders_[member] != member) member = leaders_[member] = leaders_[leaders_[member]];
    return member;
  }
  void join(size_t first, size_t second) { leaders_[leader_of(first)] = leader_of(second); }

 private:
  std::vector<size_t> leaders_;
};

}  // namespace convrun
