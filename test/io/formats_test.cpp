// The tensor files beside .npy and raw.

#include "core/random.h"
#include "io/tensor_file.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

const Path kForeignFiles = "test/io/data";
const Numbers kSixNumbers{1.5, -2, 3, 4, 5, 6};

Tensor foreign(const std::string& name) { return read_tensor_file(kForeignFiles / name, {}); }

std::string foreign_bytes(const std::string& name) {
  return std::string(as_text(read_file(kForeignFiles / name, 1 << 20)));
}

Tensor read_as(const Path& name, const std::string& bytes, const TensorHint& hint = {}) {
  const Scratch scratch;
  scratch.write(without_key(name), bytes);
  return read_tensor_file(scratch / name, hint);
}

}  // namespace

TEST_CASE("the files of NumPy, safetensors and ONNX are read", "[io]") {
  for (const char* name : {"two.npz:a", "compressed.npz", "two.safetensors:a", "raw.pb"}) {
    CHECK(foreign(name).shape() == Shape{2, 3});
    CHECK(numbers_of(foreign(name)) == kSixNumbers);
  }
  for (const char* name : {"two.npz:dir/b", "two.safetensors:dir/b", "listed.pb"}) {
    CHECK(numbers_of(foreign(name)) == Numbers{7, -8});
  }
  CHECK(error_of([] { foreign("two.npz"); }) == Containing{"holds 2 tensors, so it needs a key"});
  CHECK(error_of([] { foreign("two.safetensors:dir/c"); }) == Containing{"dir/b"});
}

TEST_CASE("every type survives every format", "[io]") {
  const Path name = GENERATE("x.npz", "x.NPZ:k", "x.safetensors", "x.pb", "x.csv", "x.txt");
  for (const DTypeTraits& type : kDTypes) {
    if (!is_on_devices(type.dtype)) continue;
    CAPTURE(name, type.name);
    const Scratch scratch;
    const Tensor tensor = random_tensor(type.dtype, {2, 1, 3}, 1);
    write_tensor_file(scratch / name, tensor);
    const Tensor back = read_tensor_file(scratch / name, {{}, type.dtype, tensor.shape()});
    CHECK(back.dtype() == type.dtype);
    CHECK(back.shape() == tensor.shape());
    CHECK(numbers_of(back) == numbers_of(tensor));
  }
}

TEST_CASE("writing one key keeps an archive's other tensors", "[io]") {
  const std::string name = GENERATE("two.npz", "two.safetensors");
  const Scratch scratch;
  scratch.write(name, foreign_bytes(name));
  write_tensor_file(scratch / (name + ":dir/b"), tensor_of(DType::int8, {1}, {9}));
  CHECK(numbers_of(read_tensor_file(scratch / (name + ":a"), {})) == kSixNumbers);
  CHECK(numbers_of(read_tensor_file(scratch / (name + ":dir/b"), {})) == Numbers{9});
  CHECK(keys_in(scratch / name).size() == 2);
}

TEST_CASE("a tensor file that is cut short or altered is refused", "[io]") {
  for (const std::string name : {"two.npz:a", "two.safetensors:a", "raw.pb"}) {
    const std::string whole = foreign_bytes(without_key(name));
    for (size_t length = 0; length < whole.size() - 1; length += 3) {
      CHECK(error_of([&] { read_as(name, whole.substr(0, length)); }) == Containing{name + ": "});
    }
  }
  std::string altered = foreign_bytes("two.npz");
  altered[altered.find("\xC0\x3F")] ^= 1;  // in 1.5
  CHECK(error_of([&] { read_as("x.npz:a", altered); }) == Containing{"damaged"});
}

TEST_CASE("text is read as people save it", "[io]") {
  CHECK(numbers_of(read_as("x.csv", "\xEF\xBB\xBF# a\r\n1.5, -2,+3,\r\n\r\n4\t5  6e0")) ==
        kSixNumbers);
  CHECK(read_as("x.txt", "1 2 3\n4 5 6\n").shape() == Shape{2, 3});
  CHECK(error_of([] { read_as("x.csv", "1,2\n3\n"); }) == Containing{"line 2 has 1 number"});
  CHECK(error_of([] { read_as("x.csv", "1,,2\n"); }) == Containing{"line 1 has an empty field"});
  CHECK(read_as("x.csv", "1, 2\r3, 4\r").shape() == Shape{2, 2});
  CHECK(error_of([] { read_as("x.csv", "#DIV/0!,2\n3,4\n"); }) == Containing{"a spreadsheet's"});
  CHECK(error_of([] { read_as("x.csv", "1,5\t2,5\n"); }) == Containing{"decimal commas"});
  CHECK(error_of([] { read_as("x.csv", "1;2\n"); }) == Containing{"line 1 has \"1;2\""});

  const Scratch scratch;
  write_tensor_file(scratch / "y.csv", tensor_of(DType::float32, {1, 2, 2}, {0.1, -2, 3, 1e20}));
  CHECK(scratch.text("y.csv") == "0.1,-2\n3,1e+20\n");
}

}  // namespace convrun::test
