#include "runtime/linking.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "variants/adapter.h"
#include "variants/chain/plans.h"
#include "variants/common/cost.h"

namespace convrun {
namespace {

// What NVIDIA's driver takes to accept a convolution's launch, while the device works on.
constexpr double kHostLaunchUs = 7;

// The cheapest for the device, if each launch cost it `toll_us` more.
std::vector<bool> cheapest_links(const std::vector<StepTimes>& steps, double start_us,
                                 double toll_us) {
  // By whether the last step is a link: the least cost, and whether the step before it then is.
  std::array<double, 2> cost{0, HUGE_VAL};
  std::vector<std::array<bool, 2>> follows_link;
  for (const StepTimes& step : steps) {
    const double started = cost[0] + start_us + toll_us;
    follows_link.push_back({cost[1] < cost[0], cost[1] < started});
    cost = {std::min(cost[0], cost[1]) + step.alone + toll_us,
            std::min(started, cost[1]) + step.as_link.value_or(HUGE_VAL)};
  }
  std::vector<bool> links(steps.size());
  bool is_link = cost[1] < cost[0];
  for (size_t i = steps.size(); i-- > 0; is_link = follows_link[i][is_link ? 1 : 0])
    links[i] = is_link;
  return links;
}

double pass_us(const std::vector<StepTimes>& steps, const std::vector<bool>& links,
               double start_us) {
  double device = 0;
  double host = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool launches = !links[i] || i == 0 || !links[i - 1];
    device += !links[i] ? steps[i].alone : steps[i].as_link.value() + (launches ? start_us : 0);
    host += launches ? kHostLaunchUs : 0;
  }
  return std::max(device, host);
}

bool is_chain(const Choice& choice) { return choice.variant->name() == chain::kVariantName; }

// Of the kernels that `request` allows. Infinite where none serves the layer.
double least_us(const Layer& layer, const DeviceInfo& device, const std::string& request) {
  double least = HUGE_VAL;
  for (const Variant* variant : all_variants()) {
    if (!is_requested(*variant, request) || variant->cannot_run_on(device) ||
        adapted_objection(*variant, layer))
      continue;
    const std::vector<Offer> offers = adapted_offers(*variant, layer, device);
    if (!offers.empty()) least = std::min(least, offers.front().microseconds);
  }
  return least;
}

}  // namespace

std::vector<bool> quickest_links(const std::vector<StepTimes>& steps, double start_us) {
  std::vector<bool> best = cheapest_links(steps, start_us, 0);
  for (const double share : {0.125, 0.25, 0.5, 1.0}) {
    std::vector<bool> links = cheapest_links(steps, start_us, share * kHostLaunchUs);
    if (pass_us(steps, links, start_us) < pass_us(steps, best, start_us)) best = std::move(links);
  }
  return best;
}

std::vector<std::optional<Plan>> link_steps(const Schedule& schedule,
                                            std::vector<std::vector<Choice>>& choices,
                                            const DeviceInfo& device) {
  const double start_us = launches_us(1, device);
  std::vector<size_t> steps;
  std::vector<StepTimes> times;
  for (size_t step = 0; step < choices.size(); ++step) {
    if (choices[step].empty()) continue;
    steps.push_back(step);
    times.push_back({choices[step].front().offers.front().microseconds, {}});
    const auto link = std::ranges::find_if(choices[step], is_chain);
    if (link != choices[step].end() && !link->variant->cannot_serve(schedule.steps[step].layer))
      times.back().as_link = link->offers.front().microseconds - start_us;
  }

  const std::vector<bool> links = quickest_links(times, start_us);
  std::vector<size_t> linked;
  std::vector<chain::TunedLayer> layers;
  for (size_t i = 0; i < steps.size(); ++i) {
    const bool is_alone = (i == 0 || !links[i - 1]) && (i + 1 == steps.size() || !links[i + 1]);
    if (!links[i] || is_alone) continue;
    std::vector<Choice>& own = choices[steps[i]];
    const auto link = std::ranges::find_if(own, is_chain);
    link->reason =
        formatted("it shares a launch with its neighbours, and adds an estimated {:.1f} us",
                  times[i].as_link.value());
    std::rotate(own.begin(), link, link + 1);
    linked.push_back(steps[i]);
    layers.push_back({&schedule.steps[steps[i]].layer, own.front().tuning});
  }
  std::vector<std::optional<Plan>> plans(choices.size());
  auto step = linked.begin();
  for (Plan& plan : chain::link_plans(layers, device)) plans[*step++] = std::move(plan);
  return plans;
}

bool beats_its_parts(const Layer& layer, const DeviceInfo& device, const std::string& request) {
  const double whole = least_us(layer, device, request);
  if (std::isinf(whole)) return false;
  if (!request.empty()) return true;  // it names the one kernel that takes the layer
  double as_launches = 0;
  double as_links = 0;
  for (const Layer& part : {prologue_of(layer), after_prologue(layer)}) {
    as_launches += least_us(part, device, "");
    as_links += least_us(part, device, std::string(chain::kVariantName)) - launches_us(1, device);
  }
  // Among links, it would also cut the chain in two, so it must win clearly.
  return whole < as_launches && whole + launches_us(2, device) < as_links;
}

}  // namespace convrun
