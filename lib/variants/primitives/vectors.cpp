#include "variants/primitives/vectors.h"

#include <bit>
#include <numeric>

#include "core/integers.h"
#include "variants/common/program.h"

namespace convrun::primitives {

Divisor divisor_of(int64_t value) {
  if (value > INT32_MAX) return {value, 0, 0};
  const int shift = 31 + static_cast<int>(std::bit_width<uint64_t>(value - 1));
  return {value, static_cast<uint32_t>(ceil_div(int64_t{1} << shift, value)), shift};
}

int64_t lanes_for(int64_t run, int64_t most, const DeviceInfo& device) {
  const int64_t lanes = std::gcd(run, most);
  return device.type == DeviceType::cpu && lanes < most ? 1 : lanes;
}

Program program_of(const std::string& name, DType dtype, int64_t lanes, int64_t span) {
  Program program = typed_program("primitives/" + name + ".cl", dtype, dtype, lanes);
  // With room for the work-items and vectors that pass the end.
  if (span >= int64_t{1} << 30) program.define("INDEX", "long");
  return program;
}

Program program_of(const std::string& name, const Layer& layer, int64_t lanes,
                   const DeviceInfo& device) {
  Program program = program_of(name, layer.input().dtype, lanes, longest_reach(layer));
  define_device(program, device);
  return program;
}

DType moved_as(DType dtype) {
  const int size = size_of(dtype);
  return size == 1 ? DType::uint8 : size == 2 ? DType::int16 : DType::int32;
}

int64_t longest_reach(const Layer& layer) {
  int64_t reach = layer.output.reach();
  for (const TensorInfo& input : layer.inputs) reach = std::max(reach, input.reach());
  return reach;
}

uint32_t word_of(const Tensor& element) {
  std::array<std::byte, 4> word{};
  for (size_t i = 0; i < word.size(); ++i) word[i] = element.bytes()[i % element.bytes().size()];
  return std::bit_cast<uint32_t>(word);
}

bool has_even_runs(const TensorInfo& tensor, int64_t inner) {
  return tensor.pitch() == tensor.row_length() || tensor.row_length() == inner;
}

int64_t run_pitch(const TensorInfo& tensor, int64_t inner) {
  return tensor.row_length() == inner ? tensor.pitch() : inner;
}

}  // namespace convrun::primitives
