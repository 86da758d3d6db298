#include "variants/primitives/reduce.h"

#include <numbers>

#include "numerics/softmax_rule.h"
#include "variants/primitives/levels.h"
#include "variants/primitives/primitives.h"
#include "variants/primitives/teams.h"

namespace convrun::primitives {
namespace {

// TensorFlow Lite's 8-bit softmax drops so many bits of each power before it sums them.
constexpr int kDroppedPowerBits = 12;

Launch launch_teams(const Program& program, const std::string& kernel, const TeamShape& shape,
                    const Slots& slots, int64_t steps, const Levels& levels,
                    std::vector<Argument> arguments) {
  const Teams teams = teams_of(shape, slots.count, steps);
  arguments.insert(arguments.end(), {by_value(slots), by_value(teams), by_value(levels)});
  return {program, kernel, teams.work_groups.value * shape.parts, shape.items,
          std::move(arguments)};
}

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
  // Finite, so that the largest member's exponent is 0.
  SoftmaxTerms terms{
      0, std::min(softmax.beta * std::numbers::log2e_v<float>, std::numeric_limits<float>::max()),
      0};
  Plan plan;
  BufferRef powers = kInput;  // unread for floats
  bool is_fixed_point = false;
  bool long_sums = false;
  if (is_8bit(layer.output.dtype)) {
    const SoftmaxRule rule(layer);
    is_fixed_point = rule.is_fixed_point();
    long_sums = !is_fixed_point || groups.members() >= 1 << kDroppedPowerBits;
    terms.gain = rule.gain();
    std::vector<int32_t> table;
    for (const int shift : {is_fixed_point ? kDroppedPowerBits : 0, 0}) {
      for (const int32_t power : rule.powers()) {
        table.push_back(static_cast<int32_t>(rounding_shift(power, shift)));
      }
    }
    powers = plan.add_constant(table);
  }
  TeamJob job = team_job(groups, layer, long_sums, device);
  job.folds = 2;
  const TeamShape shape = choose_teams(job, device);
  Program program = team_program("softmax", job, shape, layer, device);
  program.define({{"LONG_SUMS", long_sums}, {"FIXED_POINT", is_fixed_point}});
  plan.launches.push_back(launch_teams(program, "softmax", shape, job.slots, job.slots.steps,
                                       levels_of(layer), {kInput, powers, kOutput}));
  plan.launches.back().arguments.push_back(by_value(terms));
  return plan;
}

}  // namespace

Plan plan_folding(const Folding& folding, const Groups& groups, const Activation& clamp,
                  const Layer& layer, const DeviceInfo& device) {
  const bool averages_bytes = folding == kMeanFolding && is_8bit(layer.output.dtype);
  const bool long_sums = averages_bytes && needs_long_sums(groups.members());
  TeamJob job = team_job(groups, layer, long_sums, device);
  job.may_split = true;
  const TeamShape shape = choose_teams(job, device);
  Program program = team_program("reduce", job, shape, layer, device);
  program.define("FOLD", std::string(folding.fold));
  program.define("FINISH", std::string(folding.finish));
  program.define("LONG_SUMS", long_sums ? 1 : 0);

  // The input stands in for a buffer that the kernel leaves alone.
  Plan plan;
  const BufferRef thresholds =
      averages_bytes ? plan.add_constant(average_thresholds(layer, {groups.members()}, long_sums))
                     : kInput;
  const BufferRef partial =
      shape.parts > 1 ? plan.add_scratch(shape.parts * job.slots.count * job.total_bytes) : kInput;
  const Levels levels = levels_of(layer, clamp);
  plan.launches.push_back(launch_teams(program, "reduce", shape, job.slots, job.slots.steps, levels,
                                       {kInput, partial, thresholds, kOutput}));
  if (shape.parts > 1) {
    plan.launches.push_back(launch_teams(program, "join_parts", joining_teams(shape, device),
                                         job.slots, shape.parts, levels,
                                         {partial, thresholds, kOutput}));
  }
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
