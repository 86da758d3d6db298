#include "io/tensor_file.h"

#include "core/random.h"
#include "support/catch.h"
#include "support/program.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

using namespace std::string_literals;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran_order = "False", char version = 1) {
  const std::string header = formatted("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                       type, fortran_order, shape);
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Tensor read(const std::string& bytes, const Path& name = "x.npy", const TensorHint& hint = {}) {
  const Scratch scratch;
  scratch.write(name, bytes);
  return read_tensor_file(scratch / name, hint);
}

std::string npy_refusal(const std::string& bytes) {
  return error_of([&] { read(bytes); });
}

}  // namespace

TEST_CASE(".npy is written byte for byte as NumPy writes it", "[io]") {
  const Scratch scratch;
  scratch.write("x.npy", tensor_of(DType::int16, {2}, {1, -2}));
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  CHECK(scratch.text("x.npy") == "\x93NUMPY\1\0\x76\0"s + header +
                                     std::string(117 - header.size(), ' ') + "\n\1\0\xFE\xFF"s);
}

TEST_CASE("every type survives .npy and raw files", "[io]") {
  const DType dtype = GENERATE(DType::float32, DType::float16, DType::bfloat16, DType::uint8,
                               DType::int8, DType::int16, DType::int32);
  const Path name = GENERATE("x.npy", "x.bin", "x.RAW");
  const Scratch scratch;
  const Tensor tensor = random_tensor(dtype, {2, 3}, 1);
  scratch.write(name, tensor);
  const Tensor back = read_tensor_file(scratch / name, {std::nullopt, dtype, tensor.shape()});
  CHECK(back.dtype() == dtype);
  CHECK(back.shape() == tensor.shape());
  CHECK(numbers_of(back) == numbers_of(tensor));
}

TEST_CASE(".npy is read in every version, order and plain type", "[io]") {
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(numbers_of(read(npy("'|i1'", "(2,)", "\5\xFF", "False", version))) == Numbers{5, -1});
  }
  const Tensor fortran = read(npy("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True"));
  CHECK(fortran.shape() == Shape{2, 3});
  CHECK(numbers_of(fortran) == Numbers{1, 2, 3, 4, 5, 6});
  CHECK(numbers_of(read(npy("'>i2'", "(1,)", "\1\2"))) == Numbers{258});
  CHECK(read(npy("'|u1'", "()", "\7")).shape().empty());

  const Tensor doubles = read(npy("'<f8'", "(1,)", "\0\0\0\0\0\0\xF8\x3F"s));
  CHECK(doubles.dtype() == DType::float32);
  CHECK(doubles.at(0) == 1.5);
  CHECK(read(npy("'>f8'", "(1,)", "\x7F\xF0\0\0\0\0\0\0"s)).at(0) == HUGE_VAL);
  const Tensor longs = read(npy("'<i8'", "(1,)", "\xFD" + std::string(7, '\xFF')));
  CHECK(longs.dtype() == DType::int32);
  CHECK(longs.at(0) == -3);
}

TEST_CASE("a file that holds no plain tensor is refused by name", "[io]") {
  CHECK(npy_refusal(npy("'|O'", "(1,)", "")) == Containing{"x.npy: is an array of Python objects"});
  CHECK(npy_refusal(npy("[('a', '<i4')]", "(1,)", "")) == Containing{"structured array"});
  CHECK(npy_refusal(npy("'<c8'", "(1,)", "")) == Containing{"NumPy type 'c8'"});
  CHECK(npy_refusal(npy("'<f4'", "(0, 3)", "")) == Containing{"empty tensor"});
  CHECK(npy_refusal(npy("'<f4'", "(1000000, 60000)", "abcd")) == Containing{"and 4 are there"});
  CHECK(npy_refusal(npy("'<i8'", "(1,)", "\0\0\0\0\1\0\0\0"s)) == Containing{"does not fit int32"});
  CHECK(npy_refusal(npy("'>f8'", "(1,)", "\x7E\0\0\0\0\0\0\0"s)) ==
        Containing{"does not fit float32"});
  CHECK(npy_refusal("PK\3\4") == Containing{".npz"});
  CHECK(npy_refusal("version https://git-lfs") == Containing{"git lfs pull"});
  CHECK(npy_refusal("") == Containing{"is not an .npy file"});
}

TEST_CASE("an .npy file cut anywhere is refused", "[io]") {
  const std::string whole = npy("'<i2'", "(2,)", "abcd");
  for (size_t length = 0; length < whole.size(); ++length) {
    CHECK(npy_refusal(whole.substr(0, length)) == Containing{"x.npy: "});
  }
}

TEST_CASE("a large file is held against its header before it is read", "[io]") {
  // With a hole, it takes no room. Read whole, it would be too large for the machine.
  const Scratch scratch;
  scratch.write("x.npy", npy("'<f4'", "(65536, 1048576)", ""));
  std::filesystem::resize_file(scratch / "x.npy", uint64_t{200} << 30U);
  CHECK(error_of([&] { read_tensor_file(scratch / "x.npy", {}); }) == Containing{"is cut short"});
  CHECK(error_of([&] {
          read_tensor_file(scratch / "x.npy", {{}, {}, {}, kMaxExtent});
        }) == Containing{"more than 2^30 elements"});
  CHECK(error_of([&] { read_file(scratch / "x.npy", 64 << 20); }) == Containing{"limit of 64 MiB"});
}

TEST_CASE("a raw file needs a shape, and must fit it", "[io]") {
  const TensorHint two_shorts{DType::int16, DType::float32, Shape{2}};
  CHECK(numbers_of(read("\1\2\xFF\xFF", "x.bin", two_shorts)) == Numbers{513, -1});
  CHECK(error_of([&] { read("12345", "x.bin", two_shorts); }) ==
        Containing{"holds 5 bytes, but int16 [2] takes 4"});
  CHECK(error_of([] { read("1234", "x.bin"); }) == Containing{"Give its shape and dtype."});
}

TEST_CASE("writing keeps links and permissions, and leaves nothing behind", "[io]") {
  namespace fs = std::filesystem;
  const Scratch scratch;
  scratch.write("file", "old");
  fs::permissions(scratch / "file", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("file", scratch / "link");
  write_file(scratch / "link", "new");
  CHECK(scratch.text("file") == "new");
  CHECK(fs::is_symlink(scratch / "link"));
  CHECK(fs::status(scratch / "file").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(error_of([&] { write_file(scratch / "none/file", "x"); }) ==
        Containing{"Create its folder first."});
  CHECK(scratch.listing(".") == "file link");
}

}  // namespace convrun::test
