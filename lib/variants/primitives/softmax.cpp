#include <bit>
#include <numbers>

#include "core/integers.h"
#include "numerics/softmax_rule.h"
#include "variants/common/cost.h"
#include "variants/common/streaming.h"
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

// What each work-item of softmax_held.cl holds of a row.
struct Holding {
  int64_t batch, kept;  // vectors in registers, and in local memory

  [[nodiscard]] int64_t parts(const Slots& slots) const {
    return ceil_div(slots.steps, (batch + kept) * MOST_HELD_PARTS);
  }
};

// The least with which all rows are held at once, or else the most.
std::optional<Holding> row_holding(const TeamJob& job, const DeviceInfo& device) {
  // The kernel is wrong on Mesa 22, and right on Mesa 25.
  if (device.is_mesa_before(25) || job.vector_bytes != kVectorBytes ||
      device.max_work_group < MOST_HELD_PARTS)
    return std::nullopt;
  // Work-groups that can be expected to run together. Intel's GPUs count far smaller units.
  const int64_t together =
      device.nvidia_sm > 0 ? 2 * device.compute_units : device.compute_units / 8;
  std::optional<Holding> best;
  for (const Holding holding : {Holding{4, 0}, {8, 0}, {8, 8}}) {
    const int64_t parts = holding.parts(job.slots);
    if (parts > std::min<int64_t>(together, MOST_HELD_PARTS) ||
        (holding.kept + 1) * MOST_HELD_PARTS * kVectorBytes > device.local_bytes)
      continue;
    best = holding;
    if (parts * job.slots.count <= 2 * together) break;
  }
  return best;
}

class SoftmaxPlanner {
 public:
  SoftmaxPlanner(const Softmax& softmax, const Groups& groups, const Layer& layer,
                 const DeviceInfo& device)
      : groups_(groups), layer_(layer), device_(device), is_bytes_(is_8bit(layer.output.dtype)) {
    // Finite, so that the largest member's exponent is 0.
    terms_.exponent_scale =
        std::min(softmax.beta * std::numbers::log2e_v<float>, std::numeric_limits<float>::max());
    if (!is_bytes_) return;
    const SoftmaxRule rule(layer);
    is_fixed_point_ = rule.is_fixed_point();
    long_sums_ = !is_fixed_point_ || groups.members() >= kLongSumMembers;
    terms_.gain = rule.gain();
    std::vector<uint32_t> table(rule.powers().rbegin(), rule.powers().rend());
    for (uint32_t& power : table) power += is_fixed_point_ ? 2048 : 0;
    powers_ = plan_.add_constant(table);
  }

  Plan plan() && {
    TeamJob job = team_job(groups_, layer_, 2, long_sums_, device_);
    job.more_launches = is_bytes_ ? 2 : 1;
    const bool has_rows = device_.type != DeviceType::cpu && groups_.inner == 1 &&
                          job.has_one_run && groups_.middle == 1 &&
                          job.slots.minor_step == job.lanes;
    if (const std::optional<int64_t> team = has_rows ? row_team(job, device_) : std::nullopt) {
      add_rows(job, *team);
    } else if (const std::optional<Holding> holding =
                   has_rows && !is_bytes_ ? row_holding(job, device_) : std::nullopt) {
      add_held(job, *holding);
    } else if (const TeamShape shape = choose_teams(job, device_);
               has_rows && is_bytes_ && shape.parts > 1) {
      add_counts();
    } else {
      add_teams(job, shape);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] Program with_rule(Program program) const {
    program.define({{"LONG_SUMS", long_sums_}, {"FIXED_POINT", is_fixed_point_}});
    return program;
  }

  void add_rows(const TeamJob& job, int64_t team) {
    const int64_t items = std::max(team, kRowGroupItems);
    Program program = with_rule(program_of("softmax_rows", layer_, job.lanes, device_));
    program.define({{"ITEMS", items}, {"TEAM", team}, {"BATCH", ceil_div(job.slots.steps, team)}});
    plan_.launches.push_back({std::move(program),
                              "softmax_rows",
                              ceil_div(job.slots.count * team, items),
                              items,
                              {kInput, powers_, kOutput, by_value(job.slots),
                               by_value(levels_of(layer_)), by_value(terms_)}});
  }

  void add_held(const TeamJob& job, const Holding& holding) {
    Program program = program_of("softmax_held", layer_, job.lanes, device_);
    program.define({{"ITEMS", MOST_HELD_PARTS},
                    {"BATCH", holding.batch},
                    {"KEPT", holding.kept},
                    {"STREAMS_OUTPUT", overflows_cache(layer_)}});
    const int64_t parts = holding.parts(job.slots);
    // Scratch would not keep its zeros from one run to the next.
    const BufferRef boards = plan_.add_constant(Bytes(job.slots.count * sizeof(MassBoard)));
    plan_.launches.push_back({std::move(program),
                              "softmax_held",
                              job.slots.count * parts,
                              MOST_HELD_PARTS,
                              {kInput, kOutput, boards, by_value(job.slots),
                               by_value(divisor_of(parts)), by_value(terms_)}});
  }

  void add_counts() {
    constexpr int64_t kCountersBytes = 256 * sizeof(uint32_t);
    const TeamJob job = team_job(groups_, layer_, 1, long_sums_, device_);
    const int64_t rows = job.slots.count;
    const auto items = static_cast<int64_t>(
        std::bit_floor<uint64_t>(std::min<int64_t>(device_.max_work_group, 256)));
    TeamShape shape{items, 1, items, 1, 4};
    shape.parts = whole_parts(job.slots, shape, filling_items(device_) / (items * rows));
    Program program = with_rule(team_program("softmax_counts", job, shape, layer_, device_));
    const uint64_t room = device_.local_bytes / kCountersBytes - 1;
    program.define("COPIES", std::min(static_cast<int64_t>(std::bit_floor(room)), kWarpItems));
    program.define("STREAMS_OUTPUT", overflows_cache(layer_) ? 1 : 0);
    // Scratch would not keep its zeros from one run to the next.
    const std::vector<Argument> buffers{
        kInput, powers_, kOutput, plan_.add_constant(Bytes(rows * sizeof(ByteCounts))),
        plan_.add_scratch(rows * shape.parts * int64_t{sizeof(int32_t)})};
    for (const char* kernel : {"softmax_count", "softmax_look_up"})
      add_launch(program, kernel, job, shape, buffers);
  }

  void add_teams(const TeamJob& job, TeamShape shape) {
    // A part of floats is crossed twice in one launch, so it should stay in registers.
    if (!is_bytes_ && shape.parts > 1 && device_.type != DeviceType::cpu) {
      const int64_t held = shape.batch * shape.down;
      shape.parts = std::max(shape.parts, std::min(ceil_div(job.slots.steps, held), held));
    }
    const Program program = with_rule(team_program("softmax", job, shape, layer_, device_));
    if (shape.parts == 1) {
      add_launch(program, "softmax", job, shape, {kInput, powers_, kOutput});
      return;
    }
    const int64_t bytes = shape.parts * job.slots.count * job.total_bytes;
    const std::vector<Argument> buffers{kInput, powers_, kOutput, plan_.add_scratch(bytes),
                                        plan_.add_scratch(bytes)};
    if (is_bytes_) add_launch(program, "softmax_largest", job, shape, buffers);
    add_launch(program, "softmax_sums", job, shape, buffers);
    add_launch(program, "softmax_shares", job, shape, buffers);
  }

  void add_launch(const Program& program, const std::string& kernel, const TeamJob& job,
                  const TeamShape& shape, const std::vector<Argument>& buffers) {
    plan_.launches.push_back(launch_teams(program, kernel, job, shape, levels_of(layer_), buffers));
    plan_.launches.back().arguments.push_back(by_value(terms_));
  }

  const Groups& groups_;
  const Layer& layer_;
  const DeviceInfo& device_;
  bool is_bytes_;
  bool is_fixed_point_ = false;
  bool long_sums_ = false;
  SoftmaxTerms terms_{};
  BufferRef powers_ = kInput;  // unread for floats
  Plan plan_;
};

}  // namespace

Plan plan_softmax(const Softmax& softmax, const Groups& groups, const Layer& layer,
                  const DeviceInfo& device) {
  return SoftmaxPlanner(softmax, groups, layer, device).plan();
}

}  // namespace convrun::primitives
