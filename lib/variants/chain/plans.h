#pragma once

// The host's half of kernels/nvidia/chain/chain.cl. A link's plan runs it alone, and a joining plan
// runs several such in one launch, with the same result.

#include <span>
#include <vector>

#include "variants/variant.h"

namespace convrun::chain {

inline constexpr std::string_view kVariantName = "nvidia_chain";

// Constants that the runtime reaches for: a link's place, and a joining plan's count of arrivals.
inline constexpr size_t kPlacedLink = 0;
inline constexpr size_t kArrivals = 0;

struct TunedLayer {
  const Layer* layer = nullptr;
  Tuning tuning;
};

// Those of one type share a program.
std::vector<Plan> link_plans(const std::vector<TunedLayer>& layers, const DeviceInfo& device);

// Its launch, if the plan is a link's.
std::optional<Launch> link_in(const Plan& plan);

// The runs of two or more neighbouring links of one program, each of which can be one launch. The
// map has each step that launches anything, with its link_in().
using StepLinks = std::map<size_t, std::optional<Launch>>;
std::vector<std::vector<size_t>> runs_of(const StepLinks& steps);

// Of these links' launches, which share a program. Its inputs are their kPlacedLink.
Plan joining_plan(std::span<const Launch> links);

// Whether a joined launch has stopped waiting, which spoils its results and all later ones.
bool has_given_up(int32_t arrivals);

}  // namespace convrun::chain
