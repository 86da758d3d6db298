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
  bool may_split = false;  // into parts, which a second launch joins
};

struct TeamShape {
  int64_t items = 1;  // of a work-group
  int64_t across = 1;
  int64_t down = 1;
  int64_t parts = 1;
};

TeamJob team_job(const Groups& groups, const Layer& layer, bool long_sums,
                 const DeviceInfo& device);

// The fastest, by a model of the device.
TeamShape choose_teams(const TeamJob& job, const DeviceInfo& device);

// For the second launch, in work-groups of the first one's size.
TeamShape joining_teams(const TeamShape& first, const DeviceInfo& device);

Teams teams_of(const TeamShape& shape, int64_t slots, int64_t steps);

Program team_program(const std::string& name, const TeamJob& job, const TeamShape& shape,
                     const Layer& layer, const DeviceInfo& device);

}  // namespace convrun::primitives
