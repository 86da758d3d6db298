#include "harness/tuner.h"

#include <algorithm>
#include <map>

#include "compare/comparison.h"
#include "core/stopwatch.h"
#include "harness/timing.h"
#include "runtime/views.h"
#include "variants/adapter.h"

namespace convrun {
namespace {

// Each variant's default comes early, and the first variant gets most of the turns after that.
std::vector<Choice> in_order_of_promise(const std::vector<Choice>& choices) {
  std::multimap<size_t, Choice> by_turn;
  size_t spacing = 1;
  for (const Choice& choice : choices) {
    size_t turn = spacing;
    for (const Offer& offer : choice.offers) {
      by_turn.emplace(turn, Choice{choice.variant, offer.tuning, "the fastest that tune found"});
      turn += spacing;
    }
    ++spacing;
  }
  std::vector<Choice> ordered;
  ordered.reserve(by_turn.size());
  for (auto& entry : by_turn) ordered.push_back(std::move(entry.second));
  return ordered;
}

// The candidate's time. If that is below `to_beat`, its output has been checked.
double try_candidate(Device& device, const TuningTask& task, const Choice& choice, double to_beat) {
  constexpr double kBudgetMs = 10;
  const Layer& layer = task.layer;
  // Every byte differs from the right one, so an element that is never written shows.
  Tensor wrong(layer.output.dtype, layer.output.shape);
  const auto right = task.expected.tensor.bytes();
  std::transform(right.begin(), right.end(), wrong.writable_bytes().begin(),
                 [](std::byte byte) { return ~byte; });
  Tensor storage(layer.output.dtype, {layer.output.reach()});
  write_view(storage, layer.output, wrong);
  Bindings bindings{task.inputs, {device.upload(storage.bytes())}};
  for (const TensorInfo& side : layer.side_outputs)
    bindings.outputs.push_back(device.allocate(side.reach() * size_of(side.dtype)));
  const std::vector<Executable> executables{
      device.bind(adapted_plan(*choice.variant, layer, task.device, choice.tuning), bindings)};
  const Train train = [&](int64_t count) { return device.run(executables, count); };
  train(1);
  const double quick = train(2) / 2;
  const double microseconds =
      quick > 2 * to_beat ? quick : time_thoroughly(train, kBudgetMs).median;
  if (microseconds >= to_beat) return microseconds;

  const Comparison comparison =
      compare_buffer(device, bindings.outputs.front(), layer.output, task.expected);
  if (comparison.passed()) return microseconds;
  throw Error(formatted("{} of its outputs are wrong", comparison.differing), "Please report this.",
              Fault::device);
}

}  // namespace

TuningOutcome tune_layer(Device& device, const TuningTask& task,
                         const std::vector<Choice>& choices) {
  // Closer than this, a win is likely noise. Further, the variant's other tunings will not catch
  // up.
  constexpr double kClearWin = 0.99;
  constexpr double kHopeless = 3;
  const Stopwatch stopwatch;
  const std::vector<Choice> candidates = in_order_of_promise(choices);
  TuningOutcome outcome;
  outcome.candidates = std::ssize(candidates);
  outcome.winner_us = HUGE_VAL;
  std::map<const Variant*, double> best_of_variant;
  for (const Choice& candidate : candidates) {
    const bool has_winner = outcome.winner.variant != nullptr;
    if (has_winner && stopwatch.milliseconds() >= 1000 * task.budget_seconds) break;
    const auto best = best_of_variant.find(candidate.variant);
    if (best != best_of_variant.end() && best->second > kHopeless * outcome.winner_us) continue;
    if (task.on_progress) task.on_progress(outcome.tried, outcome.candidates);
    try {
      const bool is_default = outcome.tried++ == 0;
      const double microseconds =
          try_candidate(device, task, candidate, kClearWin * outcome.winner_us);
      if (is_default) outcome.default_us = microseconds;
      double& own_best = best_of_variant.emplace(candidate.variant, microseconds).first->second;
      own_best = std::min(own_best, microseconds);
      if (microseconds >= kClearWin * outcome.winner_us) continue;
      outcome.winner = candidate;
      outcome.winner_us = microseconds;
    } catch (const Error& error) {
      outcome.rejections.push_back(formatted("{} ({}) is rejected: {}", candidate.variant->name(),
                                             to_string(candidate.tuning), error.what()));
    }
  }
  if (outcome.winner.variant != nullptr) return outcome;
  throw Error("no candidate gave the right output", outcome.rejections.front(), Fault::device);
}

}  // namespace convrun
