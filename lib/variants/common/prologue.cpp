#include "variants/common/prologue.h"

#include <algorithm>

namespace convrun {
namespace {

struct Affine {
  Tensor factors, addends;  // either may be empty
  bool subtracts = false;
  bool ends_in_relu = false;
};

bool is_idle(const Activation& clamp) { return clamp.a == -kInfinity && clamp.b == kInfinity; }
bool is_relu(const Activation& clamp) {
  return clamp.is_clamp() && clamp.a == 0 && clamp.b == kInfinity;
}

// Takes a step that reads `value`, if it comes in the order of an affine prologue's.
bool add_step(Affine& affine, const MapStep& step, Source value, const Map& map) {
  if (affine.ends_in_relu || std::ranges::count(step.sources, value) != 1) return false;
  if (const auto* activation = step.as<Activation>())
    return affine.ends_in_relu = is_relu(*activation);
  const auto* binary = step.as<Binary>();
  if (binary == nullptr || !affine.addends.empty()) return false;
  const bool comes_first = step.sources[0] == value;
  const Source other = step.sources[comes_first ? 1 : 0];
  affine.subtracts = binary->arithmetic == Arithmetic::sub && comes_first;
  affine.ends_in_relu = is_relu(binary->clamp);
  const bool scales = binary->arithmetic == Arithmetic::mul && affine.factors.empty();
  const bool shifts = binary->arithmetic == Arithmetic::add || affine.subtracts;
  if (other.kind != Source::Kind::constant || !(scales || shifts)) return false;
  (scales ? affine.factors : affine.addends) = map.constants[other.index];
  return affine.ends_in_relu || is_idle(binary->clamp);
}

std::optional<Affine> affine_of(const Layer& prologue) {
  const Map& map = *prologue.map();
  Affine affine;
  Source value;
  for (size_t i = 0; i < map.steps.size(); value = {Source::Kind::step, i++}) {
    const MapStep& step = map.steps[i];
    if (step.output.dtype != prologue.output.dtype || !add_step(affine, step, value, map))
      return std::nullopt;
  }
  return affine;
}

bool is_gate(const Layer& prologue) {
  const Binary* binary =
      prologue.only_step() != nullptr ? prologue.only_step()->as<Binary>() : nullptr;
  return binary != nullptr && binary->arithmetic == Arithmetic::mul && is_idle(binary->clamp);
}

}  // namespace

std::optional<Prologue> prologue_form(const Layer& layer) {
  if (!has_prologue(layer)) return NO_PROLOGUE;
  if (has_expansion(layer)) return std::nullopt;
  const Layer& prologue = *layer.convolution()->prologue;
  if (const Lookup* lookup = prologue.lookup())
    return lookup->tables.empty() ? std::optional(PROLOGUE_PICK) : std::nullopt;
  if (prologue.inputs.size() > 1)
    return is_gate(prologue) ? std::optional(PROLOGUE_GATE) : std::nullopt;
  const std::optional<Affine> affine = affine_of(prologue);
  if (!affine) return std::nullopt;
  return affine->ends_in_relu ? PROLOGUE_AFFINE_RELU : PROLOGUE_AFFINE;
}

Layer around_prologue(const Layer& layer) {
  Layer seen = after_prologue(layer);
  if (prologue_form(layer) == PROLOGUE_PICK) {
    seen.inputs.front().view = {layer.input().view.offset, layer.input().pitch()};
  } else {
    seen.inputs.front() = layer.input();
  }
  return seen;
}

Tensor affine_pieces(const Layer& layer, int64_t group_pieces) {
  constexpr int64_t kLanes = 8;
  const Convolution& conv = *layer.convolution();
  const Affine affine = affine_of(*conv.prologue).value();
  Tensor pieces(layer.input().dtype, {conv.groups, group_pieces, 2, kLanes});
  for (int64_t channel = 0; channel < conv.input_channels; ++channel) {
    const auto its_own = [&](const Tensor& tensor, double otherwise) {
      return tensor.empty() ? otherwise : tensor.at(channel % tensor.size());
    };
    const int64_t place =
        channel / conv.group_inputs() * group_pieces * kLanes + channel % conv.group_inputs();
    const int64_t factor = place + place / kLanes * kLanes;
    pieces.set(factor, its_own(affine.factors, 1));
    pieces.set(factor + kLanes, its_own(affine.addends, -0.0) * (affine.subtracts ? -1 : 1));
  }
  return pieces;
}

}  // namespace convrun
