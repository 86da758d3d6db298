#pragma once

// The numbers that onnx.proto gives to the fields and types that convrun reads.

#include <cstdint>

namespace convrun::onnx {

struct Model {
  enum : uint32_t { ir_version = 1, graph = 7, opset_import = 8 };
};
struct Opset {
  enum : uint32_t { domain = 1, version = 2 };
};
struct Graph {
  enum : uint32_t { node = 1, initializer = 5, input = 11, output = 12, value_info = 13 };
};
struct Node {
  enum : uint32_t { input = 1, output = 2, op_type = 4, attribute = 5, domain = 7 };
};
struct Attribute {
  enum : uint32_t {
    name = 1,
    real = 2,
    integer = 3,
    text = 4,
    tensor = 5,
    reals = 7,
    integers = 8
  };
};
struct Data {
  enum : uint32_t {
    dims = 1,
    type = 2,
    floats = 4,
    int32s = 5,
    int64s = 7,
    name = 8,
    raw = 9,
    doubles = 10,
    external = 13,
    location = 14
  };
};
struct Entry {
  enum : uint32_t { key = 1, value = 2 };
};
// A ValueInfoProto, and the messages nested in it.
struct Value {
  enum : uint32_t { name = 1, type = 2, tensor = 1, element = 1, shape = 2, dim = 1, size = 1 };
};
struct Type {
  enum : int64_t {
    float32 = 1,
    uint8 = 2,
    int8 = 3,
    int16 = 5,
    int32 = 6,
    int64 = 7,
    boolean = 9,
    float16 = 10,
    float64 = 11
  };
};

}  // namespace convrun::onnx
