#include <cmath>

#include "core/integers.h"
#include "core/random.h"
#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {

TEST_CASE("every float16 survives a trip through double", "[core]") {
  int changed = 0;
  for (int bits = 0; bits <= UINT16_MAX; ++bits) {
    const float value = half_to_float(bits);
    changed += std::isnan(value) || half_from_double(value) == bits ? 0 : 1;
  }
  CHECK(changed == 0);
  CHECK(half_to_float(0x3C00) == 1);
  CHECK(half_to_float(0xFBFF) == -65504);
  CHECK(half_to_float(0x0001) == 0x1p-24F);
  CHECK(std::isnan(half_to_float(half_from_double(NAN))));
}

TEST_CASE("float16 is rounded once, with ties to even", "[core]") {
  const auto rounded = [](double value) { return half_to_float(half_from_double(value)); };
  CHECK(rounded(2049) == 2048);
  CHECK(rounded(2051) == 2052);
  // By way of float32, this would land on the tie.
  CHECK(rounded(2049 + 0x1p-20) == 2050);
  CHECK(rounded(65519) == 65504);
  CHECK(std::isinf(rounded(65520)));
  CHECK(rounded(0x1p-25) == 0);
  CHECK(rounded(0x3p-25) == 0x2p-24F);
}

TEST_CASE("random data is SplitMix64's top bits", "[core]") {
  CHECK(random_bits(0, 0) == 0xE220A8397B1DCDAFU);
  CHECK(random_bits(0, 1) == 0x6E789E6AA1B965F4U);
  CHECK(numbers_of(random_tensor(DType::uint8, {2}, 0)) == Numbers{0xE2, 0x6E});
  CHECK(numbers_of(random_tensor(DType::int8, {2}, 0)) == Numbers{0xE2 - 128, 0x6E - 128});
  CHECK(random_tensor(DType::int32, {1}, 0).at(0) == 0xE220 - 32768);
  CHECK(random_tensor(DType::float32, {1}, 0).at(0) == 0xE220A8 * 0x1p-23 - 1);
  // Large enough to be shared among threads.
  const Tensor large = random_tensor(DType::uint8, {300'000}, 7);
  CHECK(large.at(299'999) == static_cast<double>(random_bits(7, 299'999) >> 56U));
}

TEST_CASE("tensors are transposed, broadcast and converted", "[core]") {
  const Tensor tensor = tensor_of(DType::int16, {2, 3}, {1, 2, 3, 4, 5, 300});
  CHECK(numbers_of(tensor.transposed({1, 0})) == Numbers{1, 4, 2, 5, 3, 300});
  CHECK(numbers_of(tensor_of(DType::uint8, {2, 1}, {7, 9}).broadcast({2, 2})) ==
        Numbers{7, 7, 9, 9});
  CHECK(numbers_of(tensor.converted(DType::float16)) == numbers_of(tensor));
  CHECK(error_of([&] { (void)tensor.converted(DType::uint8); }) ==
        Containing{"the value 300 at [1,2] does not fit uint8"});
  CHECK(error_of([] { (void)tensor_of(DType::int32, {1}, {2049}).converted(DType::float16); }) ==
        Containing{"does not fit float16"});
  CHECK(error_of([&] { (void)tensor.reshaped({4}); }) == Containing{"6 values do not fill"});
}

TEST_CASE("shapes past the limits are refused before they overflow", "[core]") {
  CHECK(element_count({}) == 1);
  CHECK(error_of([] { element_count({3, 0}); }) == Containing{"empty tensor"});
  CHECK(error_of([] { element_count({1LL << 32, 1LL << 32}); }) == Containing{"more than 2^36"});
  CHECK(error_of([] { element_count(Shape(9, 1)); }) == Containing{"the limit is 8"});
  CHECK(floor_div(-1, 2) == -1);
}

TEST_CASE("more memory than the machine has is refused with both sizes", "[core]") {
  Bytes bytes;
  const std::string message = error_of([&] { resize_bytes(bytes, int64_t{1} << 50); });
  CHECK(message == Containing{"1125899906842624 bytes (1048576.0 GiB) are needed"});
  CHECK(message == Containing{formatted("there are {} bytes", host_memory_bytes())});
}

TEST_CASE("an error reads as file, key, value, problem and remedy", "[core]") {
  const Error error("is wrong", "Mend it.");
  CHECK(error.at("pads", "7").in("a.json").what() ==
        std::string("a.json: pads = 7: is wrong. Mend it."));
  CHECK(error.at("pads").at("other", "1").what() == std::string("pads: is wrong. Mend it."));
  CHECK(error.in("data/x.npy").at("input", R"("x.npy")").what() ==
        std::string(R"(input = "x.npy": data/x.npy: is wrong. Mend it.)"));
  CHECK(error.in("x.npy").at("input", R"("x.npy")").what() ==
        std::string(R"(input = "x.npy": is wrong. Mend it.)"));
}

TEST_CASE("text from users is made printable, and typos get a suggestion", "[core]") {
  CHECK(printable("größe 猫") == "größe 猫");
  CHECK(printable("a\x1b[0m\n\xff") == R"(a\x1b[0m\x0a\xff)");
  CHECK(suggest("Stides", {"pads", "strides"}) == R"(Did you mean "strides"?)");
  CHECK(suggest("colour", {"pads", "strides"}) == "Use one of: pads, strides.");
}

}  // namespace convrun::test
