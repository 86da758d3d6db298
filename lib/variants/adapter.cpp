#include "variants/adapter.h"

#include <algorithm>

#include "variants/common/cost.h"
#include "variants/common/map_launch.h"
#include "variants/primitives/lookup.h"

namespace convrun {
namespace {

TensorInfo dense(TensorInfo tensor) {
  tensor.view = {};
  return tensor;
}

// Bits move as integers, which keeps those of a NaN.
Layer copy_between(TensorInfo from, TensorInfo to) {
  if (is_float(to.dtype))
    from.dtype = to.dtype = size_of(to.dtype) == 2 ? DType::int16 : DType::int32;
  return {Signature{{from}, to}, Map()};
}

// A layer, parted into what the variant computes and the maps around that.
struct Parts {
  Layer own;
  std::optional<Layer> first;  // the prologue
  std::vector<size_t> copied_inputs;
  std::optional<Layer> last;  // it reads the variant's output, and any other input of the layer
};

Parts parts_of(const Variant& variant, const Layer& layer) {
  Parts parts{layer, {}, {}, {}};
  Layer& own = parts.own;
  const Convolution* conv = layer.convolution();
  if (has_prologue(layer)) {
    if (variant.takes_prologue(layer)) return parts;
    parts.first = prologue_of(layer);
    own = after_prologue(layer);
  }
  if (conv != nullptr && !conv->epilogue.steps.empty() && !variant.takes_epilogue(own)) {
    own = before_epilogue(layer);
    parts.last = epilogue_of(layer);
  }
  const bool has_view =
      own.output.is_view() || std::ranges::any_of(own.inputs, &TensorInfo::is_view);
  if (!has_view || variant.takes_views(own)) return parts;
  for (size_t i = 0; i < own.inputs.size(); ++i) {
    if (own.inputs[i].is_view()) parts.copied_inputs.push_back(i);
    own.inputs[i].view = {};
  }
  if (own.output.is_view()) parts.last = copy_between(dense(own.output), own.output);
  own.output.view = {};
  return parts;
}

void redirect(Plan& plan, BufferRef from, BufferRef to) {
  for (std::vector<Launch>* launches : {&plan.setup, &plan.launches}) {
    for (Launch& launch : *launches) std::ranges::replace(launch.arguments, Argument(from), to);
  }
}

// The variant reads the result of this map or lookup in place of its input.
void run_first(Plan& plan, const Layer& first, const std::vector<BufferRef>& inputs,
               const DeviceInfo& device) {
  const BufferRef result = plan.add_scratch(first.output.byte_size());
  std::vector<Launch> later;
  redirect(plan, inputs.front(), result);
  plan.launches.swap(later);
  if (first.map() != nullptr) {
    add_map(plan, first, {inputs, {result}}, device);
  } else {
    primitives::add_lookup(plan, first, {inputs, {result}}, device);
  }
  plan.launches.insert(plan.launches.end(), later.begin(), later.end());
}

}  // namespace

Objection adapted_objection(const Variant& variant, const Layer& layer) {
  if (has_expansion(layer)) {
    if (!variant.takes_prologue(layer)) return "it cannot begin with another convolution";
    return variant.cannot_serve(layer);
  }
  // Only a layer of its kind may be asked about.
  if (Objection objection = variant.cannot_serve(before_epilogue(layer))) return objection;
  return variant.cannot_serve(parts_of(variant, layer).own);
}

std::vector<Offer> adapted_offers(const Variant& variant, const Layer& layer,
                                  const DeviceInfo& device) {
  const Parts parts = parts_of(variant, layer);
  double around = parts.last ? moving_us(byte_count(*parts.last), device) : 0;
  if (parts.first) around += moving_us(byte_count(*parts.first), device);
  for (const size_t input : parts.copied_inputs)
    around += moving_us(2 * static_cast<double>(layer.inputs[input].byte_size()), device);
  std::vector<Offer> offers = variant.offers(parts.own, device);
  for (Offer& offer : offers) offer.microseconds += around;
  return offers;
}

Plan adapted_plan(const Variant& variant, const Layer& layer, const DeviceInfo& device,
                  const Tuning& tuning) {
  const Parts parts = parts_of(variant, layer);
  Plan plan = variant.plan(parts.own, device, tuning);
  LayerBuffers buffers = own_buffers(layer);
  for (const size_t input : parts.copied_inputs) {
    const TensorInfo& view = layer.inputs[input];
    run_first(plan, copy_between(view, dense(view)), {buffers.inputs[input]}, device);
  }
  if (parts.first) run_first(plan, *parts.first, prologue_inputs(layer, buffers.inputs), device);
  if (parts.last) {
    buffers.inputs.front() = plan.add_scratch(parts.own.output.byte_size());
    buffers.inputs.resize(parts.last->inputs.size());
    redirect(plan, kOutput, buffers.inputs.front());
    add_map(plan, *parts.last, buffers, device);
  }
  return plan;
}

}  // namespace convrun
