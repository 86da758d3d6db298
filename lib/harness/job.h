#pragma once

// Layers that run as one graph: a layer alone, or a whole network.

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "harness/backend.h"
#include "harness/outputs.h"

namespace convrun {

// A layer that has been loaded.
struct Member {
  // Null for one of the entry's producers, which come in order.
  struct Operand {
    std::shared_ptr<Resident> resident;
    Tensor constant;  // its elements again, if they are part of the network
  };

  size_t place = 0;  // in the batch
  const Entry* entry = nullptr;
  LoadedLayer loaded;  // without its operands
  std::vector<Operand> operands;
  Destinations destinations;
  bool is_selected = false;
  bool is_kept = false;
};

// By the place of the layer that gave each.
using EarlierOutputs = std::map<size_t, std::shared_ptr<Resident>>;

class Job {
 public:
  // The members are in order, and must outlive it. Producers that are none of them are in
  // `earlier`.
  Job(std::vector<const Member*> members, const EarlierOutputs& earlier, bool fuses,
      Backend& backend);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  [[nodiscard]] size_t step_count() const { return schedule_.steps.size(); }
  // In order. The step is named after the last.
  [[nodiscard]] std::vector<const Member*> covered_by(size_t step) const;
  // Those of them whose tensors need the step. The others are views and constants that it reads,
  // or have ceased to exist.
  [[nodiscard]] std::vector<const Member*> given_by(size_t step) const;
  [[nodiscard]] const Layer& layer_of(size_t step) const { return schedule_.steps[step].layer; }
  Session& session() { return *session_; }

  void run(size_t step, LayerResult& result);
  // See Session::feed(). `input` is one of the members' operands.
  void feed(const std::shared_ptr<Resident>& input, const Tensor& elements);
  // Right after the step has run: the tensors that it gives, to their files and comparisons.
  void deliver(size_t step, Outputs& outputs, LayerResult& result);
  // The output of a job's only member, once it has run.
  [[nodiscard]] std::shared_ptr<Resident> output() const;

 private:
  [[nodiscard]] std::vector<NodeId> covers(size_t step) const;
  [[nodiscard]] std::set<NodeId> layers_behind(size_t step) const;
  // In the layer's own layout.
  Tensor fetch(ValueId id, LayerResult& result);
  // The reference runs the step's layers as they were before any pass, on the step's own inputs.
  Expectation expect(size_t step, NodeId wanted, std::optional<Rounding> rounding,
                     LayerResult& result);

  std::vector<const Member*> members_;  // by the id that each had as a node
  std::vector<std::vector<ValueId>> inputs_of_;
  std::vector<ValueId> output_of_;
  std::map<ValueId, std::shared_ptr<Resident>> given_;
  Graph graph_;
  Schedule schedule_;
  Residents residents_;
  std::unique_ptr<Session> session_;
};

}  // namespace convrun
