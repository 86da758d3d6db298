#include "engine/kernel_choice.h"

namespace convrun {
namespace {

constexpr std::string_view kPortable = "portable";

bool is_named(const std::string& request) { return !request.empty() && request != kPortable; }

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
  std::vector<Choice> preferred;
  std::vector<Choice> others;
  std::vector<std::string> passed_over;
  for (const Variant* variant : all_variants()) {
    if (!is_requested(*variant, request)) continue;
    Objection objection = variant->cannot_run_on(device);
    if (!objection) objection = variant->cannot_serve(layer);
    const auto tunings = objection ? std::vector<Tuning>() : variant->candidates(layer, device);
    if (tunings.empty() && is_named(request)) {
      throw Error("cannot serve this layer: " +
                      objection.value_or("no tile of it fits the layer and the device"),
                  "Leave --kernel out, or use portable.")
          .at("--kernel", request);
    }
    if (tunings.empty()) continue;
    if (is_named(request)) return {{variant, tunings.front(), "named by --kernel"}};
    if (const Objection drawback = variant->drawback(layer, device)) {
      others.push_back({variant, tunings.front(), "no better kernel is left"});
      passed_over.push_back(formatted("; not {}, as {}", variant->name(), *drawback));
    } else {
      preferred.push_back({variant, tunings.front(),
                           formatted("the fastest {}kind that serves this layer on this device{}",
                                     request.empty() ? "" : "portable ", join(passed_over, ""))});
    }
  }
  preferred.insert(preferred.end(), others.begin(), others.end());
  if (preferred.empty()) {
    throw Error("no kernel can serve this layer", "Use --device reference.", Fault::device);
  }
  return preferred;
}

}  // namespace convrun
