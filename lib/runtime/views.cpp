#include "runtime/views.h"

#include <algorithm>

namespace convrun {
namespace {

// Calls copy(byte in the storage, byte in the dense tensor, count) for each row.
template <typename CopyRow>
void for_each_row(const TensorInfo& info, const CopyRow& copy) {
  const int64_t element = size_of(info.dtype);
  const int64_t length = info.row_length() * element;
  for (int64_t row = 0, rows = info.size() / info.row_length(); row < rows; ++row)
    copy((info.view.offset + row * info.pitch()) * element, row * length, length);
}

}  // namespace

Tensor read_view(const Tensor& storage, const TensorInfo& info) {
  if (storage.size() == info.size()) return storage.reshaped(info.shape);
  Tensor elements(info.dtype, info.shape);
  for_each_row(info, [&](int64_t stored, int64_t dense, int64_t count) {
    std::copy_n(&storage.bytes()[stored], count, &elements.writable_bytes()[dense]);
  });
  return elements;
}

void write_view(Tensor& storage, const TensorInfo& info, const Tensor& elements) {
  for_each_row(info, [&](int64_t stored, int64_t dense, int64_t count) {
    std::copy_n(&elements.bytes()[dense], count, &storage.writable_bytes()[stored]);
  });
}

}  // namespace convrun
