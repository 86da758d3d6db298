#include "runtime/kernel_choice.h"

#include <algorithm>

#include "variants/adapter.h"

namespace convrun {
namespace {

constexpr std::string_view kPortable = "portable";

bool is_named(const std::string& request) { return !request.empty() && request != kPortable; }

double estimate_of(const Choice& choice) { return choice.offers.front().microseconds; }

std::string reason_for_first(const std::vector<Choice>& choices, const std::string& request) {
  if (is_named(request)) return "named by --kernel";
  const std::string rival =
      choices.size() == 1
          ? "and no other kernel serves the layer"
          : formatted("against {:.1f} for {}", estimate_of(choices[1]), choices[1].variant->name());
  return formatted("the cheapest {}plan: an estimated {:.1f} us, {}",
                   request.empty() ? "" : "portable ", estimate_of(choices[0]), rival);
}

}  // namespace

bool is_requested(const Variant& variant, const std::string& request) {
  return is_named(request) ? variant.name() == request : request.empty() || variant.is_portable();
}

void check_kernel_request(const std::string& request) {
  std::vector<std::string_view> names{kPortable};
  for (const Variant* variant : all_variants()) {
    if (is_requested(*variant, request)) return;
    names.push_back(variant->name());
  }
  throw Error("there is no such kernel", suggest(request, names)).at("--kernel", request);
}

std::vector<Choice> choose_kernels(const Layer& layer, const DeviceInfo& device,
                                   const std::string& request) {
  std::vector<Choice> choices;
  for (const Variant* variant : all_variants()) {
    if (!is_requested(*variant, request)) continue;
    Objection objection = variant->cannot_run_on(device);
    if (!objection) objection = adapted_objection(*variant, layer);
    const auto offers = objection ? std::vector<Offer>() : adapted_offers(*variant, layer, device);
    if (!offers.empty()) {
      choices.push_back({variant, offers.front().tuning, "no cheaper kernel is left", offers});
    } else if (is_named(request)) {
      throw Error("cannot serve this layer: " +
                      objection.value_or("no tile of it fits the layer and the device"),
                  "Leave --kernel out, or use portable.")
          .at("--kernel", request);
    }
  }
  if (choices.empty()) {
    throw Error("no kernel can serve this layer", "Use --device reference.", Fault::device);
  }
  std::stable_sort(choices.begin(), choices.end(), [](const Choice& a, const Choice& b) {
    return estimate_of(a) < estimate_of(b);
  });
  choices.front().reason = reason_for_first(choices, request);
  return choices;
}

}  // namespace convrun
