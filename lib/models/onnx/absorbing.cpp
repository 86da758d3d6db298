// How an operator takes in those that follow it.

#include <algorithm>

#include "models/onnx/importer.h"

namespace convrun {

const std::string& OnnxImporter::output_so_far() const {
  return model_.nodes[absorbed_.empty() ? current_ : absorbed_.back()].outputs.front();
}

const OnnxNode* OnnxImporter::follower() const {
  const auto users = users_.find(output_so_far());
  if (users == users_.end() || users->second.size() != 1) return nullptr;
  const size_t user = users->second.front();
  const bool is_later = user > (absorbed_.empty() ? current_ : absorbed_.back());
  if (user == kModelOutput || !is_later || model_.nodes[user].outputs.size() != 1) return nullptr;
  return unknown_attribute(model_.nodes[user]).empty() ? &model_.nodes[user] : nullptr;
}

void OnnxImporter::absorb() { absorbed_.push_back(users_.at(output_so_far()).front()); }

std::optional<Operand> OnnxImporter::follower_partner() const {
  const OnnxNode& next = *follower();
  return known(next.input(next.input(0) == output_so_far() ? 1 : 0));
}

bool OnnxImporter::absorb_quantize(const std::vector<Operand>& inputs, Fusing fusing,
                                   bool change_type, Ending& ending, DTypeTest takes) {
  const size_t before = absorbed_.size();
  const Activation clamp = absorb_activation(std::min(fusing, Fusing::clamp));
  const OnnxNode* next = follower();
  if (next != nullptr && next->type == "QuantizeLinear" && known(next->input(1)) &&
      (next->input(2).empty() || known(next->input(2)))) {
    const Scales scales = scales_of(*next);
    const auto fits = [&](const Operand& input) {
      return input.is_dequantized && takes(input.info.dtype) && input.channels.empty() &&
             (change_type || input.info.dtype == scales.dtype);
    };
    if (takes(scales.dtype) && scales.list.size() == 1 && scales.list.front().has_scale() &&
        std::ranges::all_of(inputs, fits)) {
      absorb();
      ending = {clamp, stored_as(scales.dtype, scales.list.front()), scales.is_lowered};
      return true;
    }
  }
  absorbed_.resize(before);
  return false;
}

Activation OnnxImporter::absorb_activation(Fusing fusing) {
  if (fusing == Fusing::nothing || follower() == nullptr) return {};
  const std::optional<Activation> activation = activation_of(*this, *follower());
  if (!activation || (fusing == Fusing::clamp && !activation->is_clamp())) return {};
  absorb();
  return *activation;
}

Ending OnnxImporter::prepare(std::vector<Operand>& inputs, Fusing fusing, bool change_type) {
  if (Ending ending; absorb_quantize(inputs, fusing, change_type, ending)) return ending;
  for (Operand& operand : inputs) {
    operand = real(operand);
    const DType dtype = operand.info.dtype;
    if (!is_float(dtype) && !is_8bit(dtype)) throw Unsupported("on computed integers");
  }
  return {absorb_activation(fusing), {}};
}

}  // namespace convrun
