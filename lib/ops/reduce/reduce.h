#pragma once

// The reduction: the input falls into groups along whole axes, and a function takes each group.

#include <variant>
#include <vector>

#include "core/shape.h"

namespace convrun {

// A tensor seen as [outer][major][middle][minor][inner]. The members of a group differ only along
// `major` and `minor`. Where one run of axes is reduced, it is `minor`.
struct Groups {
  int64_t outer = 1;
  int64_t major = 1;
  int64_t middle = 1;
  int64_t minor = 1;
  int64_t inner = 1;

  [[nodiscard]] int64_t count() const { return outer * middle * inner; }
  [[nodiscard]] int64_t members() const { return major * minor; }
  // In the tensor. Groups and members are both numbered in its order.
  [[nodiscard]] int64_t index_of(int64_t group, int64_t member) const;
};

// These give one output for each group.
struct Mean {};
enum class Total { sum, product, max, min };

// These give one for each member.
struct Softmax {
  float beta = 1;
};

using ReduceFunction = std::variant<Mean, Total, Softmax>;

struct Reduce {
  Groups groups;
  ReduceFunction function;

  // Null for other functions.
  template <typename Described>
  [[nodiscard]] const Described* as() const {
    return std::get_if<Described>(&function);
  }
};

}  // namespace convrun
