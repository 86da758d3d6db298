#pragma once

#include <optional>

#include "harness/backend.h"
#include "harness/roofline.h"
#include "runtime/executor.h"
#include "runtime/kernel_choice.h"
#include "runtime/tuning_store.h"

namespace convrun {

// What all the sessions on a device share.
struct Workbench {
  BackendOptions options;
  Device& device;
  Roofline roofline;
  TuningStore store;
};

// Chooses each step's kernel, and hands its plan to an executor. On the way it times the step.
class DeviceSession : public Session {
 public:
  DeviceSession(Workbench& bench, const Schedule& schedule, Residents& residents,
                int64_t scratch_allowance);

  void choose(size_t step, LayerResult& result) override;
  void run(size_t step, const std::function<Expectation()>& expect, LayerResult& result) override;
  void feed(size_t storage, const Tensor& elements) override;
  void run_again(size_t step, LayerResult& result) override;
  Tensor fetch(size_t storage, LayerResult& result) override;
  void release() override { executor_.reset(); }
  void describe(NetworkResult& result) override;
  void time_passes(NetworkResult& result) override;

 private:
  // The arena's size depends on every step's first plan, so all are made before one runs.
  struct Planned {
    std::vector<Choice> choices;
    std::optional<Plan> first;
    std::optional<Error> error;
  };

  [[nodiscard]] std::vector<Choice> choices_for(const Layer& layer) const;
  void take_edited_kernels(const Layer& layer, Planned& planned, LayerResult& result) const;
  void dump(const Layer& layer, const Choice& choice, const Plan& plan, LayerResult& result) const;
  // It plans the links of chains, which are never tuned.
  void choose_steps();
  MemoryMap plan_steps();
  [[nodiscard]] int64_t planned_launches() const;
  void place_tensors(size_t step);
  Choice tune(size_t step, const std::vector<Choice>& choices, const Expectation& expected,
              LayerResult& result);
  void launch(size_t step, const Plan& plan, bool is_timed, LayerResult& result);
  void add_cold_copies(size_t step, const Plan& plan, std::vector<Executable>& executables,
                       LayerResult& result);
  void rate(const Layer& layer, LayerResult& result);

  Workbench& bench_;
  Device& device_;
  DeviceInfo planned_for_;
  const Schedule& schedule_;
  Residents& residents_;
  std::vector<Planned> steps_;
  std::optional<MemoryMap> map_;
  std::optional<Executor> executor_;
};

}  // namespace convrun
