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
constexpr int64_t kUsualBatch = 4;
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
constexpr int64_t kLineBytes = 128;
constexpr double kSharedLineCost = 1.15;
constexpr double kHostLaunchUs = 5.5;

// A CPU's core is worth waking for so many steps.
constexpr int64_t kCoreSteps = 1 << 14;

int64_t power_above(int64_t value) { return static_cast<int64_t>(std::bit_ceil<uint64_t>(value)); }
int bits_of(int64_t power) { return std::countr_zero<uint64_t>(power); }

int64_t work_groups_of(const TeamShape& shape, int64_t slots) {
  return ceil_div(slots, shape.items / shape.down);
}

// Whole batches, which also start on a line of memory.
int64_t part_steps(const Slots& slots, const TeamShape& shape, int64_t parts) {
  return round_up(ceil_div(slots.steps, parts), shape.down * shape.batch);
}

// Registers hold a batch, and the one ahead.
int64_t resident_groups(const TeamShape& shape) {
  return std::max<int64_t>(kResidentItems * kUsualBatch / (shape.items * shape.batch), 1);
}

// Of two times that mostly overlap.
double overlapped(double a, double b) { return std::pow(std::pow(a, 4) + std::pow(b, 4), 0.25); }

double team_us(const TeamJob& job, const TeamShape& shape, const DeviceInfo& device) {
  const int64_t per_unit =
      ceil_div(work_groups_of(shape, job.slots.count) * shape.parts, device.compute_units);
  const int64_t waves = ceil_div(per_unit, resident_groups(shape));
  const int64_t steps = round_up(ceil_div(job.slots.steps, shape.parts * shape.down), shape.batch);
  const int64_t joins = job.folds * bits_of(shape.down);
  const double waiting =
      real(waves) * (real(ceil_div(steps, shape.batch)) * kLoadCycles + real(joins) * kJoinCycles);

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
  // Memory is slower where more than two work-groups share each of its lines.
  const int64_t line = std::min(job.slots.columns.value * job.vector_bytes, kLineBytes);
  const double memory_us =
      traffic_us(real(job.slots.count * job.slots.steps * job.vector_bytes), device) *
      (2 * shape.across * job.vector_bytes < line ? kSharedLineCost : 1);
  const double us = overlapped(cycles_us(std::hypot(waiting, busy), device), memory_us);
  if (shape.parts == 1) return us;
  // A part is posted, then counted, and then each work-item takes its share of them.
  const double joining = real(2 + ceil_div(shape.parts, shape.down)) * kLoadCycles +
                         items * real(job.total_bytes) * kIssueCyclesPerJoin;
  return us + cycles_us(joining, device) +
         real(job.more_launches) * (kHostLaunchUs + launches_us(1, device));
}

// A lone fold ends soonest with half of the work-items that a unit could hold.
int64_t filling_parts(const TeamJob& job, const TeamShape& shape, const DeviceInfo& device) {
  // A softmax's parts meet at several barriers, so a unit needs others to turn to.
  if (job.folds > 1 && shape.items > kResidentItems / 4) return 1;
  const int64_t per_unit = (job.folds == 1 ? kResidentItems / 2 : kResidentItems) / shape.items;
  const int64_t filling = device.compute_units * per_unit / work_groups_of(shape, job.slots.count);
  return whole_parts(job.slots, shape, filling);
}

TeamShape lone_items(const TeamJob& job, const DeviceInfo& device) {
  TeamShape shape{plain_work_group_size(device)};
  const int64_t idle = device.compute_units / work_groups_of(shape, job.slots.count);
  const int64_t worth = std::min(job.slots.count, shape.items) * job.slots.steps / kCoreSteps;
  shape.parts = std::max<int64_t>(std::min(idle, worth), 1);
  return shape;
}

Teams teams_of(const TeamShape& shape, const Slots& slots) {
  return {divisor_of(work_groups_of(shape, slots.count)),
          part_steps(slots, shape, shape.parts),
          wrap32(shape.parts),
          bits_of(shape.across),
          bits_of(shape.down),
          0};
}

}  // namespace

TeamJob team_job(const Groups& groups, const Layer& layer, int64_t folds, bool long_sums,
                 const DeviceInfo& device) {
  const int64_t size = size_of(layer.input().dtype);
  TeamJob job;
  // Lanes that are all one group's share a total.
  const bool shares_total = groups.inner == 1 && folds == 1 && device.type != DeviceType::cpu;
  job.folds = folds;
  job.lanes =
      lanes_for(groups.inner > 1 ? groups.inner : groups.minor,
                std::min(kVectorBytes / size, shares_total ? kVectorBytes : kMostLanes), device);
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

int64_t whole_parts(const Slots& slots, const TeamShape& shape, int64_t wanted) {
  const int64_t parts = std::clamp<int64_t>(std::min(wanted, kMostParts), 1, slots.steps);
  return ceil_div(slots.steps, part_steps(slots, shape, parts));
}

TeamShape choose_teams(const TeamJob& job, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu) return lone_items(job, device);
  const auto most_items = static_cast<int64_t>(std::bit_floor<uint64_t>(
      std::min(device.max_work_group, device.local_bytes * 3 / 4 / (job.folds * job.total_bytes))));
  TeamShape best;
  double best_us = HUGE_VAL;
  // Each pair of a work-group's size and a batch is a program.
  for (const auto& [wanted, batch] : {std::pair<int64_t, int64_t>{256, kUsualBatch},
                                      {512, kUsualBatch},
                                      {512, 8},
                                      {1024, kUsualBatch}}) {
    if (batch > kUsualBatch && job.folds > 1) continue;
    const int64_t items = std::min(wanted, most_items);
    const int64_t widest = std::min({power_above(job.slots.columns.value), kWarpItems, items});
    for (int64_t across = widest; across >= 1; across /= 2) {
      for (int64_t down = 1; down <= std::min(items / across, power_above(job.slots.steps));
           down *= 2) {
        TeamShape shape{items, across, down, 1, batch};
        for (const int64_t parts : {int64_t{1}, filling_parts(job, shape, device)}) {
          shape.parts = parts;
          const double us = team_us(job, shape, device);
          if (us < best_us) std::tie(best, best_us) = std::pair(shape, us);
        }
      }
    }
  }
  return best;
}

Program team_program(const std::string& name, const TeamJob& job, const TeamShape& shape,
                     const Layer& layer, const DeviceInfo& device) {
  Program program = program_of(name, layer, job.lanes, device);
  program.define(
      {{"ALONG", job.is_along}, {"ONE_RUN", job.has_one_run}, {"IN_PARTS", shape.parts > 1}});
  program.define("BATCH", shape.batch);
  if (device.type != DeviceType::cpu) program.define("ITEMS", shape.items);
  return program;
}

Launch launch_teams(const Program& program, const std::string& kernel, const TeamJob& job,
                    const TeamShape& shape, const Levels& levels, std::vector<Argument> arguments) {
  const Teams teams = teams_of(shape, job.slots);
  arguments.insert(arguments.end(), {by_value(job.slots), by_value(teams), by_value(levels)});
  return {program, kernel, teams.work_groups.value * shape.parts, shape.items,
          std::move(arguments)};
}

}  // namespace convrun::primitives
