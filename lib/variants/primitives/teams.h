#pragma once

// How work-items share a reduction. kernels/primitives/arguments.h has the words for it.

#include "variants/primitives/vectors.h"

namespace convrun::primitives {

// What a reduction's kernel asks of its teams.
struct TeamJob {
  Slots slots{};
  int64_t lanes = 1;
  bool is_along = false;
  bool has_one_run = false;
  int64_t vector_bytes = 0;
  int64_t total_bytes = 0;  // of a slot's total, in local memory or between launches
  int64_t folds = 1;
  int64_t more_launches = 0;  // that it takes when its slots are cut into parts
};

struct TeamShape {
  int64_t items = 1;  // of a work-group
  int64_t across = 1;
  int64_t down = 1;
  int64_t parts = 1;
  int64_t batch = 1;  // the loads that a work-item has under way; a CPU overlaps them by itself
};

TeamJob team_job(const Groups& groups, const Layer& layer, int64_t folds, bool long_sums,
                 const DeviceInfo& device);

// Up to `wanted` parts of whole batches, of which none is empty.
int64_t whole_parts(const Slots& slots, const TeamShape& shape, int64_t wanted);

// The fastest, by a model of the device.
TeamShape choose_teams(const TeamJob& job, const DeviceInfo& device);

Program team_program(const std::string& name, const TeamJob& job, const TeamShape& shape,
                     const Layer& layer, const DeviceInfo& device);

// The slots, the teams and the levels follow the given arguments.
Launch launch_teams(const Program& program, const std::string& kernel, const TeamJob& job,
                    const TeamShape& shape, const Levels& levels, std::vector<Argument> arguments);

}  // namespace convrun::primitives
