#include "io/stored_tensor.h"

#include <algorithm>
#include <cmath>

#include "io/binary_fields.h"
#include "io/files.h"

namespace convrun {

std::optional<DType> dtype_for(std::string_view code) {
  const auto* own = std::ranges::find(kDTypes, code, &DTypeTraits::npy_code);
  if (own != kDTypes.end() && is_on_devices(own->dtype)) return own->dtype;
  if (code == "b1") return DType::uint8;
  if (code == "f8") return DType::float32;
  if (code == "u2" || code == "u4" || code == "i8" || code == "u8") return DType::int32;
  return std::nullopt;
}

std::string name_of_code(std::string_view code) {
  const DType nearest = *dtype_for(code);
  if (traits_of(nearest).npy_code == code) return std::string(name_of(nearest));
  if (code == "b1") return "bool";
  return formatted("{}{}",
                   code[0] == 'f'   ? "float"
                   : code[0] == 'i' ? "int"
                                    : "uint",
                   8 * (code[1] - '0'));
}

uint64_t StoredTensor::byte_count(const TensorHint& hint) const {
  return element_count(shape, hint.most_elements) * width();
}

Tensor StoredTensor::decoded(Bytes bytes, const TensorHint& hint) const {
  const bool keeps_int64 = code == "i8" && hint.raw_dtype == DType::int64;
  const DType nearest = keeps_int64 ? DType::int64 : *dtype_for(code);
  if (hint.stored_code != nullptr) *hint.stored_code = code;
  const DType wanted = hint.dtype.value_or(nearest);
  if (traits_of(nearest).npy_code == code) {
    return Tensor(nearest, shape, std::move(bytes)).converted(wanted);
  }
  Tensor tensor(wanted, shape);
  const char kind = code[0];
  const bool keeps_remainder = kind == 'f' && hint.remainder != nullptr;
  if (keeps_remainder) *hint.remainder = Tensor(DType::float32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t bits = number_at(as_text(bytes), i * width(), width(), std::endian::little);
    const double value = kind == 'f'   ? std::bit_cast<double>(bits)
                         : kind == 'i' ? static_cast<double>(static_cast<int64_t>(bits))
                                       : static_cast<double>(bits);
    // A float may be rounded, but not to infinity.
    set_checked(tensor, i, value, kind == 'f' && !std::isinf(static_cast<float>(value)));
    if (keeps_remainder && std::isfinite(value)) hint.remainder->set(i, value - tensor.at(i));
  }
  return tensor;
}

std::string choose_key(const std::vector<std::string>& keys, const std::string& wanted) {
  if (keys.empty()) throw Error("holds no tensor", "Save it again.");
  if (wanted.empty() && keys.size() == 1) return keys.front();
  if (std::ranges::count(keys, wanted) > 0) return wanted;
  const std::string choices = suggest(wanted, {keys.begin(), keys.end()});
  if (!wanted.empty()) throw Error("has no tensor of this key", choices);
  throw Error(formatted("holds {} tensors, so it needs a key, as FILE:KEY", keys.size()), choices);
}

}  // namespace convrun
