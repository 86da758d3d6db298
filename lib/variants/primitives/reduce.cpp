#include "variants/primitives/reduce.h"

#include "numerics/average_rule.h"
#include "variants/primitives/levels.h"
#include "variants/primitives/primitives.h"
#include "variants/primitives/teams.h"

namespace convrun::primitives {
namespace {

Plan plan_function(const Mean& /*mean*/, const Groups& groups, const Layer& layer,
                   const DeviceInfo& device) {
  return plan_folding(kMeanFolding, groups, {}, layer, device);
}

Plan plan_function(Total total, const Groups& groups, const Layer& layer,
                   const DeviceInfo& device) {
  static const Names<Total> folds{{"FOLD_SUM", Total::sum},
                                  {"FOLD_PRODUCT", Total::product},
                                  {"FOLD_LARGEST", Total::max},
                                  {"FOLD_LEAST", Total::min}};
  return plan_folding({folds.of(total), "finish_total"}, groups, {}, layer, device);
}

Plan plan_function(const Softmax& softmax, const Groups& groups, const Layer& layer,
                   const DeviceInfo& device) {
  return plan_softmax(softmax, groups, layer, device);
}

}  // namespace

Plan plan_folding(const Folding& folding, const Groups& groups, const Activation& clamp,
                  const Layer& layer, const DeviceInfo& device) {
  const bool averages_bytes = folding == kMeanFolding && is_8bit(layer.output.dtype);
  const bool long_sums = averages_bytes && needs_long_sums(groups.members());
  const TeamJob job = team_job(groups, layer, 1, long_sums, device);
  const TeamShape shape = choose_teams(job, device);
  Program program = team_program("reduce", job, shape, layer, device);
  program.define("FOLD", std::string(folding.fold));
  program.define("FINISH", std::string(folding.finish));
  program.define("LONG_SUMS", long_sums ? 1 : 0);
  if (averages_bytes && AverageRule(layer).strays()) program.define("AVERAGE_STRAYS", 1);

  // The input stands in for a buffer that the kernel leaves alone.
  Plan plan;
  const BufferRef thresholds =
      averages_bytes ? plan.add_constant(average_thresholds(layer, {groups.members()}, long_sums))
                     : kInput;
  // Scratch would not keep its zeros from one launch to the next.
  const BufferRef board =
      shape.parts > 1
          ? plan.add_constant(Bytes(job.slots.count * (4 + shape.parts * job.total_bytes)))
          : kInput;
  plan.launches.push_back(launch_teams(program, "reduce", job, shape, levels_of(layer, clamp),
                                       {kInput, board, thresholds, kOutput}));
  return plan;
}

bool follows_views(const Reduce& reduce, const Layer& layer) {
  // An output for each member lies where its input does, counted from the offset.
  const bool keeps_members = layer.output.size() == layer.input().size();
  return has_even_runs(layer.input(), reduce.groups.inner) &&
         has_even_runs(layer.output, reduce.groups.inner) &&
         (!keeps_members || run_pitch(layer.input(), reduce.groups.inner) ==
                                run_pitch(layer.output, reduce.groups.inner));
}

Plan plan_of(const Reduce& reduce, const Layer& layer, const DeviceInfo& device) {
  return std::visit(
      [&](const auto& function) { return plan_function(function, reduce.groups, layer, device); },
      reduce.function);
}

}  // namespace convrun::primitives
