#include "harness/tensor_pairs.h"

#include <algorithm>
#include <map>
#include <set>

#include "harness/outline.h"

namespace convrun {
namespace {

struct Side {
  explicit Side(const Batch& entries) : batch(entries), rows(outline_rows(entries)) {}

  [[nodiscard]] bool has_tensor(size_t place) const {
    return !rows[place].error && !batch[place].tensor.empty() && !batch[place].follows_skip;
  }
  [[nodiscard]] const Shape& shape(size_t place) const { return rows[place].output->shape; }
  [[nodiscard]] Shape stored_shape(size_t place) const {
    Shape stored = shape(place);
    const std::vector<size_t>& order = batch[place].file_order;
    for (size_t axis = 0; axis < order.size(); ++axis) stored[order[axis]] = shape(place)[axis];
    return stored;
  }
  // Only one of the two forms may have such a layer.
  [[nodiscard]] bool only_converts(size_t place) const {
    const Entry& entry = batch[place];
    return entry.op == "quantize" || entry.op == "dequantize" || entry.tensor.empty();
  }
  // The layers whose values it reads. The model's inputs are none.
  [[nodiscard]] std::vector<size_t> sources_of(size_t place) const {
    std::vector<size_t> sources;
    std::set<size_t> pending(batch[place].producers.begin(), batch[place].producers.end());
    while (!pending.empty()) {
      const size_t last = pending.extract(std::prev(pending.end())).value();
      if (only_converts(last)) {
        pending.insert(batch[last].producers.begin(), batch[last].producers.end());
      } else {
        sources.push_back(last);
      }
    }
    return sources;
  }
  [[nodiscard]] std::string work_of(size_t place) const {
    return formatted("{} {} {}", batch[place].op, to_string(stored_shape(place)),
                     rows[place].operations);
  }

  const Batch& batch;
  std::vector<LayerResult> rows;
};

class Matcher {
 public:
  Matcher(const Batch& own, const Batch& other) : own_(own), other_(other), pairs_(own.size()) {}

  std::vector<std::optional<Counterpart>> match() && {
    match_names();
    const Groups own = groups_of(own_, [&](size_t place) { return pairs_[place].has_value(); });
    Groups other = groups_of(other_, [&](size_t place) { return taken_.contains(place); });
    for (size_t place = 0; place < pairs_.size(); ++place) {
      if (pairs_[place] || !own_.has_tensor(place)) continue;
      const std::string work = own_.work_of(place);
      if (own_.only_converts(place)) {
        follow_conversion(place);
      } else if (!match_by_sources(place, other[work]) &&
                 own.at(work).size() == other[work].size()) {
        const size_t turn = std::ranges::find(own.at(work), place) - own.at(work).begin();
        if (!taken_.contains(other[work][turn])) join_pair(place, other[work][turn], false);
      }
    }
    drop_unclamped();
    return std::move(pairs_);
  }

 private:
  using Groups = std::map<std::string, std::vector<size_t>>;

  template <typename Predicate>
  static Groups groups_of(const Side& side, const Predicate& is_paired) {
    Groups groups;
    for (size_t place = 0; place < side.batch.size(); ++place) {
      if (side.has_tensor(place) && !is_paired(place)) groups[side.work_of(place)].push_back(place);
    }
    return groups;
  }

  void join_pair(size_t own, size_t other, bool by_name) {
    const bool lie_alike = own_.stored_shape(own) == other_.stored_shape(other);
    const bool show_alike = own_.shape(own) == other_.shape(other);
    if (!lie_alike && !show_alike) return;
    pairs_[own] = Counterpart{other, by_name, by_name ? show_alike : !lie_alike};
    taken_.insert(other);
  }

  void match_names() {
    std::multimap<std::string_view, size_t> by_name;
    for (size_t place = 0; place < other_.batch.size(); ++place) {
      if (other_.has_tensor(place)) by_name.emplace(other_.batch[place].tensor, place);
    }
    for (size_t place = 0; place < pairs_.size(); ++place) {
      const std::string& name = own_.batch[place].tensor;
      const auto [first, end] = by_name.equal_range(name);
      // A model without names has its tensors' numbers, which say nothing.
      if (!own_.has_tensor(place) || name.starts_with("tensor ")) continue;
      const auto found = std::find_if(first, end, [&](const auto& entry) {
        return other_.shape(entry.second) == own_.shape(place) && !taken_.contains(entry.second);
      });
      if (found != end) join_pair(place, found->second, true);
    }
  }

  // A change of type stands for what its input stands for.
  void follow_conversion(size_t place) {
    const std::vector<size_t>& producers = own_.batch[place].producers;
    if (producers.size() == 1 && pairs_[producers.front()])
      join_pair(place, pairs_[producers.front()]->place, false);
  }

  // ONNX Runtime's quantizer leaves a ReLU to the QuantizeLinear after it, and gives the ReLU's
  // name to the floats before. Only the quantized tensor is then comparable.
  void drop_unclamped() {
    for (size_t place = 0; place < pairs_.size(); ++place) {
      const Entry& entry = own_.batch[place];
      if (!pairs_[place] || entry.op != "quantize" || entry.producers.empty()) continue;
      const LayerResult& row = own_.rows[place];
      const size_t source = entry.producers.front();
      if (is_float(row.inputs.front().dtype) && own_.batch[source].op != "activation" &&
          row.output->quantization.zero_point == range_of(row.output->dtype).low)
        pairs_[source].reset();
    }
  }

  bool match_by_sources(size_t place, const std::vector<size_t>& candidates) {
    std::set<size_t> wanted;
    for (const size_t source : own_.sources_of(place)) {
      if (!pairs_[source]) return false;
      wanted.insert(pairs_[source]->place);
    }
    const auto found = std::ranges::find_if(candidates, [&](size_t candidate) {
      if (taken_.contains(candidate)) return false;
      const std::vector<size_t> sources = other_.sources_of(candidate);
      return std::set<size_t>(sources.begin(), sources.end()) == wanted;
    });
    if (found != candidates.end()) join_pair(place, *found, false);
    return found != candidates.end();
  }

  Side own_, other_;
  std::vector<std::optional<Counterpart>> pairs_;
  std::set<size_t> taken_;
};

}  // namespace

std::vector<std::optional<Counterpart>> pair_tensors(const Batch& own, const Batch& other) {
  return Matcher(own, other).match();
}

}  // namespace convrun
