#include <bit>
#include <numbers>

#include "core/integers.h"
#include "numerics/softmax_rule.h"
#include "variants/primitives/levels.h"
#include "variants/primitives/reduce.h"
#include "variants/primitives/teams.h"

namespace convrun::primitives {
namespace {

// So many of TensorFlow Lite's rounded powers may pass 31 bits.
constexpr int64_t kLongSumMembers = 1 << 12;
constexpr int64_t kRowGroupItems = 64;
constexpr int64_t kWidestIdleTeam = 128;

// The size of the team in whose registers a row fits, for softmax_rows.cl.
std::optional<int64_t> row_team(const TeamJob& job, const DeviceInfo& device) {
  // Shorter runs of memory waste what a GPU fetches.
  constexpr int64_t kFewestInTeam = 4;
  // Bytes have more work for each row to spread.
  const int64_t held = job.vector_bytes == job.lanes && job.lanes >= 4 ? 64 : 32;
  const auto power_above = [](int64_t value) {
    return static_cast<int64_t>(std::bit_ceil<uint64_t>(value));
  };
  const int64_t steps = job.slots.steps;
  int64_t team = power_above(ceil_div(steps * job.lanes, held));
  while (team < steps && (team < kFewestInTeam || (team < kWidestIdleTeam &&
                                                   job.slots.count * team < filling_items(device))))
    team *= 2;
  const int64_t items = std::max(team, kRowGroupItems);
  // A compute unit has registers for so many members.
  constexpr int64_t kMostHeld = 1 << 14;
  if (steps * job.lanes > kMostHeld || items > device.max_work_group ||
      2 * items * job.total_bytes + 1024 > device.local_bytes)
    return std::nullopt;
  return team;
}

void add_rows_launch(Plan& plan, const TeamJob& job, int64_t team, Program program,
                     std::vector<Argument> arguments) {
  const int64_t items = std::max(team, kRowGroupItems);
  program.define({{"ITEMS", items}, {"TEAM", team}, {"BATCH", ceil_div(job.slots.steps, team)}});
  plan.launches.push_back({std::move(program), "softmax_rows",
                           ceil_div(job.slots.count * team, items), items, std::move(arguments)});
}

}  // namespace

Plan plan_softmax(const Softmax& softmax, const Groups& groups, const Layer& layer,
                  const DeviceInfo& device) {
  // Finite, so that the largest member's exponent is 0.
  SoftmaxTerms terms{
      0, std::min(softmax.beta * std::numbers::log2e_v<float>, std::numeric_limits<float>::max()),
      0};
  Plan plan;
  BufferRef powers = kInput;  // unread for floats
  const bool is_bytes = is_8bit(layer.output.dtype);
  bool is_fixed_point = false;
  if (is_bytes) {
    const SoftmaxRule rule(layer);
    is_fixed_point = rule.is_fixed_point();
    terms.gain = rule.gain();
    std::vector<uint32_t> table(rule.powers().rbegin(), rule.powers().rend());
    for (uint32_t& power : table) power += is_fixed_point ? 2048 : 0;
    powers = plan.add_constant(table);
  }
  const bool long_sums = is_bytes && (!is_fixed_point || groups.members() >= kLongSumMembers);
  const auto with_rule = [&](Program program) {
    program.define({{"LONG_SUMS", long_sums}, {"FIXED_POINT", is_fixed_point}});
    return program;
  };
  TeamJob job = team_job(groups, layer, 2, long_sums, device);
  job.more_launches = is_bytes ? 2 : 1;
  const Levels levels = levels_of(layer);

  const bool has_rows = device.type != DeviceType::cpu && groups.inner == 1 && job.has_one_run &&
                        groups.middle == 1 && job.slots.minor_step == job.lanes;
  if (const std::optional<int64_t> team = has_rows ? row_team(job, device) : std::nullopt) {
    add_rows_launch(
        plan, job, *team, with_rule(program_of("softmax_rows", layer, job.lanes, device)),
        {kInput, powers, kOutput, by_value(job.slots), by_value(levels), by_value(terms)});
    return plan;
  }

  TeamShape shape = choose_teams(job, device);
  // A part of floats is crossed twice in one launch, so it should stay in registers.
  if (!is_bytes && shape.parts > 1 && device.type != DeviceType::cpu) {
    shape.parts = std::max(
        shape.parts,
        std::min(ceil_div(job.slots.steps, shape.batch * shape.down), shape.batch * shape.down));
  }
  const Program program = with_rule(team_program("softmax", job, shape, layer, device));
  std::vector<std::string> kernels{"softmax"};
  std::vector<Argument> last_arguments{by_value(terms)};
  if (shape.parts > 1) {
    kernels = {"softmax_sums", "softmax_shares"};
    if (is_bytes) kernels.insert(kernels.begin(), "softmax_largest");
    const int64_t bytes = shape.parts * job.slots.count * job.total_bytes;
    last_arguments.insert(last_arguments.end(), {plan.add_scratch(bytes), plan.add_scratch(bytes)});
  }
  for (const std::string& kernel : kernels) {
    Launch launch = launch_teams(program, kernel, job, shape, levels, {kInput, powers, kOutput});
    launch.arguments.insert(launch.arguments.end(), last_arguments.begin(), last_arguments.end());
    plan.launches.push_back(std::move(launch));
  }
  return plan;
}

}  // namespace convrun::primitives
