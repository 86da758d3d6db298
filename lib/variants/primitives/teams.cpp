#include "variants/primitives/teams.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/integers.h"
#include "variants/common/cost.h"
#include "variants/common/program.h"

namespace convrun::primitives {
namespace {

// Totals take 4 or 8 bytes a lane, in registers and in local memory.
constexpr int64_t kMostLanes = 8;
constexpr int64_t kBatch = 4;
constexpr int64_t kMostParts = 1024;

// A GPU's compute unit, as an H100 has it.
constexpr int64_t kResidentItems = 1024;
constexpr double kLoadCycles = 700;        // until memory answers
constexpr double kJoinCycles = 80;         // for one level of a team's tree
constexpr double kPortBytesPerCycle = 64;  // from the shared cache
constexpr int64_t kNearCacheBytes = 192 << 10;
constexpr int64_t kRunOverheadBytes = 32;  // for each run of memory that a warp asks for
constexpr double kIssueCyclesPerStep = 0.4;
constexpr double kIssueCyclesPerJoin = 0.15;
constexpr double kHostLaunchUs = 5.5;

// A CPU's core is worth waking for so many steps.
constexpr int64_t kCoreSteps = 1 << 14;

int64_t power_above(int64_t value) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(value)); }
int bits_of(int64_t power) { return std::countr_zero<uint64_t>(power); }

int64_t work_groups_of(const TeamShape& shape, int64_t slots) {
  return ceil_div(slots, shape.items / shape.down);
}

double team_us(const TeamJob& job, const TeamShape& shape, const DeviceInfo& device) {
  const int64_t per_unit =
      ceil_div(work_groups_of(shape, job.slots.count) * shape.parts, device.compute_units);
  const int64_t waves = ceil_div(per_unit, std::max<int64_t>(kResidentItems / shape.items, 1));
  const int64_t steps = round_up(ceil_div(job.slots.steps, shape.parts * shape.down), kBatch);
  const int64_t joins = job.folds * bits_of(shape.down);
  const double waiting =
      real(waves) * (real(ceil_div(steps, kBatch)) * kLoadCycles + real(joins) * kJoinCycles);

  // Neighbouring steps touch where a slot's neighbours take all that is between them.
  const bool steps_touch = shape.across >= job.slots.columns.value;
  const int64_t run = shape.across * (steps_touch ? shape.down : 1) * job.vector_bytes;
  const double waste = 1 + real(kRunOverheadBytes) / real(run);
  const double items = real(per_unit * std::min(shape.items, job.slots.count * shape.down));
  // Later passes come from the unit's own cache, if that holds all its work-items' steps.
  const bool stays_near =
      std::min(per_unit * shape.items, kResidentItems) * steps * job.vector_bytes <=
      kNearCacheBytes;
  const int64_t reads = stays_near || job.folds == 1 ? 1 : job.folds + 1;
  const double step_cycles =
      std::max(real(reads * job.vector_bytes) * waste / kPortBytesPerCycle, kIssueCyclesPerStep);
  const double busy = items * (real(steps + 2) * step_cycles + real(joins) * kIssueCyclesPerJoin);
  const double memory_us =
      traffic_us(real(job.slots.count * job.slots.steps * job.vector_bytes), device);
  return std::hypot(cycles_us(std::hypot(waiting, busy), device), memory_us) +
         (shape.parts > 1 ? kHostLaunchUs + launches_us(1, device) : 0);
}

TeamShape lone_items(const TeamJob& job, const DeviceInfo& device) {
  TeamShape shape{plain_work_group_size(device)};
  const int64_t idle = device.compute_units / work_groups_of(shape, job.slots.count);
  const int64_t worth = std::min(job.slots.count, shape.items) * job.slots.steps / kCoreSteps;
  if (job.may_split) shape.parts = std::max<int64_t>(std::min(idle, worth), 1);
  return shape;
}

}  // namespace

TeamJob team_job(const Groups& groups, const Layer& layer, bool long_sums,
                 const DeviceInfo& device) {
  const int64_t size = size_of(layer.input().dtype);
  TeamJob job;
  job.lanes = lanes_for(groups.inner > 1 ? groups.inner : groups.minor,
                        std::min(kVectorBytes / size, kMostLanes), device);
  job.is_along = groups.inner == 1 && job.lanes > 1;
  job.has_one_run = groups.major == 1;
  job.vector_bytes = job.lanes * size;
  const int64_t along = job.is_along ? job.lanes : 1;
  job.total_bytes = job.lanes / along * (long_sums ? 8 : 4);

  const int64_t pitch = run_pitch(layer.input(), groups.inner);
  Slots& slots = job.slots;
  slots.columns = divisor_of(groups.inner * along / job.lanes);
  slots.middle = divisor_of(groups.middle);
  slots.minor = divisor_of(groups.minor / along);
  slots.count = groups.outer * groups.middle * slots.columns.value;
  slots.steps = groups.members() / along;
  slots.from = layer.input().view.offset;
  slots.to = layer.output.view.offset;
  slots.to_pitch = run_pitch(layer.output, groups.inner);
  slots.minor_step = pitch * along;
  slots.middle_step = pitch * groups.minor;
  slots.major_step = slots.middle_step * groups.middle;
  slots.outer_step = slots.major_step * groups.major;
  slots.members = groups.members();
  return job;
}

TeamShape choose_teams(const TeamJob& job, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu) return lone_items(job, device);
  const auto most_items = static_cast<int64_t>(std::bit_floor<uint64_t>(
      std::min(device.max_work_group, device.local_bytes * 3 / 4 / (job.folds * job.total_bytes))));
  TeamShape best;
  double best_us = HUGE_VAL;
  // Each size of work-group is a program.
  for (const int64_t wanted : {256, 1024}) {
    const int64_t items = std::min(wanted, most_items);
    const int64_t widest = std::min({power_above(job.slots.columns.value), kWarpItems, items});
    for (int64_t across = widest; across >= 1; across /= 2) {
      for (int64_t down = 1; down <= std::min(items / across, power_above(job.slots.steps));
           down *= 2) {
        const int64_t filling = device.compute_units *
                                std::max<int64_t>(kResidentItems / items, 1) /
                                work_groups_of({items, across, down}, job.slots.count);
        const int64_t parts = std::min({filling, job.slots.steps / down, kMostParts});
        for (const TeamShape shape :
             {TeamShape{items, across, down, 1},
              {items, across, down, job.may_split && parts > 1 ? parts : 1}}) {
          const double us = team_us(job, shape, device);
          if (us < best_us) std::tie(best, best_us) = std::pair(shape, us);
        }
      }
    }
  }
  return best;
}

TeamShape joining_teams(const TeamShape& first, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu) return {first.items};
  return {first.items, 1, std::min(first.items, power_above(first.parts))};
}

Teams teams_of(const TeamShape& shape, int64_t slots, int64_t steps) {
  return {divisor_of(work_groups_of(shape, slots)),
          ceil_div(steps, shape.parts),
          wrap32(shape.parts),
          bits_of(shape.across),
          bits_of(shape.down),
          0};
}

Program team_program(const std::string& name, const TeamJob& job, const TeamShape& shape,
                     const Layer& layer, const DeviceInfo& device) {
  Program program = program_of(name, layer.input().dtype, job.lanes, longest_reach(layer));
  program.define({{"ALONG", job.is_along}, {"ONE_RUN", job.has_one_run}});
  // A CPU overlaps its loads by itself.
  program.define("BATCH", device.type == DeviceType::cpu ? 1 : kBatch);
  if (device.type != DeviceType::cpu) program.define("ITEMS", shape.items);
  return program;
}

}  // namespace convrun::primitives
