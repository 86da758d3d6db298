#include <cmath>
#include <functional>
#include <numeric>

#include "numerics/average_rule.h"
#include "numerics/binary_rule.h"
#include "numerics/int16_rules.h"
#include "numerics/softmax_rule.h"
#include "ops/reduce/total.h"
#include "ops/reference_loops.h"
#include "ops/reference_parts.h"

namespace convrun::reference {
namespace {

using Values = std::vector<double>;

// The stored values of one group.
struct Members {
  const Tensor& input;
  const Groups& groups;
  int64_t group;

  [[nodiscard]] int64_t size() const { return groups.members(); }
  double operator[](int64_t member) const { return input.at(groups.index_of(group, member)); }

  template <typename Join>
  [[nodiscard]] double folded(double start, const Join& join) const {
    for (int64_t i = 0; i < size(); ++i) start = join(start, (*this)[i]);
    return start;
  }
};

// Gives one stored value for the group, or one for each member.
using GroupFunction = std::function<Values(const Members&)>;

GroupFunction group_function(const Mean& /*mean*/, const Layer& layer) {
  if (is_float(layer.output.dtype)) {
    return [](const Members& members) {
      return Values{members.folded(0, std::plus()) / static_cast<double>(members.size())};
    };
  }
  const int64_t zero_point = layer.input().quantization.zero_point;
  return [zero_point, rule = AverageRule(layer)](const Members& members) {
    const double sum =
        members.folded(static_cast<double>(-zero_point * members.size()), std::plus());
    return Values{static_cast<double>(rule(sum, members.size()))};
  };
}

GroupFunction group_function(Total total, const Layer& /*layer*/) {
  return [arithmetic = arithmetic_of(total)](const Members& members) {
    double result = members[0];
    for (int64_t i = 1; i < members.size(); ++i) result = apply(arithmetic, result, members[i]);
    return Values{result};
  };
}

template <typename Rule>
GroupFunction by_distances(Rule given) {
  return [rule = std::move(given)](const Members& members) {
    const double largest = members.folded(-HUGE_VAL, larger);
    std::vector<int64_t> distances(members.size());
    for (int64_t i = 0; i < members.size(); ++i) distances[i] = std::llround(largest - members[i]);
    const std::vector<int64_t> stored = rule(distances);
    return Values(stored.begin(), stored.end());
  };
}

GroupFunction group_function(const Softmax& softmax, const Layer& layer) {
  if (is_float(layer.output.dtype)) {
    return [softmax](const Members& members) {
      const double largest = members.folded(-HUGE_VAL, larger);
      Values powers(members.size());
      for (int64_t i = 0; i < members.size(); ++i) {
        powers[i] = std::exp((members[i] - largest) * softmax.beta);
      }
      const double sum = std::accumulate(powers.begin(), powers.end(), 0.0);
      for (double& power : powers) power /= sum;
      return powers;
    };
  }
  return is_8bit(layer.output.dtype) ? by_distances(SoftmaxRule(layer))
                                     : by_distances(Int16Softmax(layer));
}

}  // namespace

Tensor compute(const Reduce& reduce, const Layer& layer, const Inputs& inputs) {
  const GroupFunction apply = std::visit(
      [&](const auto& function) { return group_function(function, layer); }, reduce.function);
  const Groups& groups = reduce.groups;
  Tensor output(layer.output.dtype, layer.output.shape);
  parallel_for(groups.count(), 30 * groups.members(), [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const Values results = apply({inputs[0], groups, group});
      for (int64_t i = 0; i < std::ssize(results); ++i) {
        output.set(output.size() == groups.count() ? group : groups.index_of(group, i), results[i]);
      }
    }
  });
  return output;
}

}  // namespace convrun::reference
