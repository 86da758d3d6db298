#pragma once

// What a variant asks of a device, as plain data.

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/tensor.h"

namespace convrun {

struct Program {
  std::string file;  // under kernels/
  std::map<std::string, std::string> defines;
  // NVIDIA's driver compiles only for sm_90. Its output is then rewritten and built again.
  bool needs_sm_90a = false;
  std::string edited_source = {};  // the user's, which is then all that is compiled

  void define(const std::string& name, const std::string& value) { defines[name] = value; }
  void define(const std::string& name, int64_t value) { defines[name] = std::to_string(value); }
  void define(std::initializer_list<std::pair<const char*, int64_t>> values) {
    for (const auto& [name, value] : values) define(name, value);
  }
  // NOLINTNEXTLINE: clang-tidy 14 faults the code that the compiler generates for this.
  auto operator<=>(const Program&) const = default;
};

// The text that the driver compiles: the defines, and the file with its includes put in.
std::string source_of(const Program& program);

struct BufferRef {
  enum class Role { input, output, constant, scratch };
  Role role = Role::input;
  size_t index = 0;

  bool operator==(const BufferRef&) const = default;
};

inline constexpr BufferRef kInput{BufferRef::Role::input, 0};
inline constexpr BufferRef kOutput{BufferRef::Role::output, 0};

// A buffer, or the bytes of a value.
using Argument = std::variant<BufferRef, Bytes>;

template <typename Value>
Bytes bytes_of(std::span<const Value> values) {
  static_assert(std::is_trivially_copyable_v<Value>);
  const auto bytes = std::as_bytes(values);
  return {bytes.begin(), bytes.end()};
}

template <typename Value>
Argument by_value(const Value& value) {
  return bytes_of(std::span<const Value>(&value, 1));
}

// Launches are one-dimensional and whole work-groups.
struct Launch {
  Program program;
  std::string kernel;
  int64_t work_groups = 1;
  int64_t work_group_size = 1;
  std::vector<Argument> arguments;
};

struct Plan {
  std::vector<Tensor> constants;
  std::vector<int64_t> scratch_bytes;
  std::vector<Launch> setup;     // once, when the buffers are known
  std::vector<Launch> launches;  // for each input; these are timed

  BufferRef add_constant(const Tensor& tensor) {
    constants.push_back(tensor);
    return {BufferRef::Role::constant, constants.size() - 1};
  }
  BufferRef add_constant(Bytes bytes) {
    const Shape shape{std::ssize(bytes)};
    return add_constant(Tensor(DType::uint8, shape, std::move(bytes)));
  }
  template <typename Value>
  BufferRef add_constant(const std::vector<Value>& values) {
    return add_constant(bytes_of(std::span<const Value>(values)));
  }
  BufferRef add_scratch(int64_t bytes) {
    scratch_bytes.push_back(bytes);
    return {BufferRef::Role::scratch, scratch_bytes.size() - 1};
  }
};

}  // namespace convrun
