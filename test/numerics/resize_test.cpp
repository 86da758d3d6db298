#include "support/catch.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

Numbers resized_bytes(const std::string& values, const std::string& keys) {
  return outputs_of(formatted(R"("op": "resize", "mode": "linear", "layout": "nchw", {}, )"
                              R"("input": {{"values": [[{}]], "dtype": "int8", "scale": 1}})",
                              keys, values));
}

}  // namespace

TEST_CASE("a linear resize of bytes truncates as ONNX Runtime does", "[numerics]") {
  // From ONNX Runtime 1.32.
  CHECK(resized_bytes("[[-100,7,7],[33,7,-128]]", R"("size": [3,5], "rounding": "onnx")") ==
        Numbers{-100, -57, 7, 7, 7, -33, -17, 7, -33, -60, 33, 22, 7, -74, -128});
}

TEST_CASE("a linear resize's ties go away from zero, and XNNPACK's up", "[numerics]") {
  const std::string keys = R"("size": [1,5], "coordinates": "align_corners", "rounding": )";
  CHECK(resized_bytes("[[-3,0,3]]", keys + R"("tflite")") == Numbers{-3, -2, 0, 2, 3});
  CHECK(resized_bytes("[[-3,0,3]]", keys + R"("xnnpack")") == Numbers{-3, -1, 0, 2, 3});
}

}  // namespace convrun::test
