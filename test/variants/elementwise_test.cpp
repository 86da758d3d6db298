#include <cmath>
#include <numeric>

#include "core/random.h"
#include "ops/map/request.h"
#include "support/catch.h"
#include "support/shorthand.h"
#include "support/variant_check.h"

namespace convrun::test {
namespace {

Request request_for(const Tensor& input, Quantization quantization = {}) {
  Request request;
  request.input = {input.dtype(), input.shape(), quantization};
  return request;
}

void check_layer(const Layer& layer, const Tensor& input, const std::string& what) {
  check_all_variants({formatted("{} on {}", what, to_string(layer.input())), layer, {input}});
}

Tensor vector_of(DType dtype, const Numbers& values) {
  return tensor_of(dtype, {std::ssize(values)}, values);
}

}  // namespace

TEST_CASE("float activations are right over the whole range", "[variants][elementwise]") {
  std::vector<double> ordinary;
  for (int i = -700; i <= 700; ++i) ordinary.push_back(i / 50.0);
  // Results near -100 are subnormal, which OpenCL lets a device flush to zero.
  const std::vector<double> extreme{-HUGE_VAL, -3e38, -1e18, -1e4, -200, -80,      -1e-20,      0,
                                    1e-20,     100,   1e4,   1e18, 3e38, HUGE_VAL, std::nan("")};
  for (int index = 0; index <= static_cast<int>(Function::gelu_tanh); ++index) {
    Activation activation = Activation::of(static_cast<Function>(index));
    activation.slope =
        activation.function == Function::prelu ? vector_of(DType::float32, {0.3}) : Tensor();
    const auto check = [&](const std::vector<double>& values) {
      const Tensor input = vector_of(DType::float32, values);
      check_layer(make_activation(request_for(input), activation), input,
                  formatted("{} from {}", kFunctionNames.of(activation.function), values.front()));
    };
    check(ordinary);
    // One at a time, since the tolerance follows the largest value.
    for (const double value : extreme) check({value});
  }
}

TEST_CASE("erf and sigmoid are right for every float16", "[variants][elementwise]") {
  const Function function = GENERATE(Function::erf, Function::sigmoid);
  // One sign and exponent at a time, since the tolerance follows the largest value.
  for (uint16_t top = 0; top < 64; ++top) {
    std::vector<uint16_t> bits(1024);
    std::iota(bits.begin(), bits.end(), static_cast<uint16_t>(top << 10));
    Tensor input(DType::float16, {std::ssize(bits)});
    std::ranges::copy(std::as_bytes(std::span(bits)), input.writable_bytes().begin());
    check_layer(make_activation(request_for(input), Activation::of(function)), input,
                formatted("{} from {}", kFunctionNames.of(function), input.at(0)));
  }
}

TEST_CASE("elementwise layers are right below, at and above a work-group",
          "[variants][elementwise]") {
  const DType dtype = GENERATE(DType::float16, DType::int8);
  for (const int64_t size : {1, 15, 511, 512, 513, 2047, 2048, 2049, 4095, 4096, 4097, 20000}) {
    const Tensor input = random_tensor(dtype, {size}, size);
    const Quantization quantization = is_float(dtype) ? Quantization() : Quantization{0.05F, -7};
    check_layer(make_activation(request_for(input, quantization), Activation::of(Function::tanh)),
                input, "tanh");
  }
}

TEST_CASE("a slope broadcasts along any axes", "[variants][elementwise]") {
  const DType dtype = GENERATE(DType::float32, DType::uint8);
  const Tensor input = random_tensor(dtype, {2, 5, 16, 7}, 1);
  for (const Shape& shape :
       {Shape{7}, Shape{5, 1, 1}, Shape{16, 1}, Shape{2, 1, 1, 7}, input.shape()}) {
    Activation activation = Activation::of(Function::prelu);
    activation.slope = random_tensor(dtype, shape, 2);
    const Quantization quantization = is_float(dtype) ? Quantization() : Quantization{0.01F, 120};
    activation.slope_quantization = quantization;
    check_layer(make_activation(request_for(input, quantization), activation), input,
                "prelu " + to_string(shape));
  }
}

TEST_CASE("a slope may have a long, odd period", "[variants][elementwise]") {
  const Tensor input = random_tensor(DType::float32, {2, 70'001}, 1);
  Activation activation = Activation::of(Function::prelu);
  activation.slope = random_tensor(DType::float32, {70'001}, 2);
  check_layer(make_activation(request_for(input), activation), input, "prelu");
}

TEST_CASE("quantize divides exactly next to ties", "[variants][elementwise]") {
  const Rounding rounding = GENERATE(Rounding::tflite, Rounding::onnx, Rounding::xnnpack);
  for (const float scale : {0.1F, 0.0237F, 0.5F, 1.9999999F, 3e-30F, 7e30F}) {
    std::vector<double> values{std::nan(""), HUGE_VAL, -HUGE_VAL, 3e38, -1e-40};
    for (int step = -300; step < 300; ++step) {
      const float tie = (static_cast<float>(step) + 0.5F) * scale;
      values.insert(values.end(),
                    {std::nextafter(tie, -kInfinity), tie, std::nextafter(tie, kInfinity)});
    }
    const Tensor input = vector_of(DType::float32, values);
    Request request = request_for(input);
    request.rounding = rounding;
    request.output_dtype = rounding == Rounding::onnx ? DType::int16 : DType::int8;
    request.output_scale = scale;
    request.output_zero_point = -3;
    check_layer(make_quantize(request), input, formatted("quantize by {}", scale));
  }
}

TEST_CASE("dequantize takes every quantized type", "[variants][elementwise]") {
  const Tensor input = random_tensor(GENERATE(DType::uint8, DType::int8, DType::int16), {1003}, 1);
  check_layer(make_dequantize(request_for(input, {0.013F, 5})), input, "dequantize");
}

TEST_CASE("requantize is exact in every stage, along either axis", "[variants][elementwise]") {
  const Stage stage = GENERATE(Stage::scale, Stage::fixed_point, Stage::floating);
  const Rounding rounding = GENERATE(Rounding::tflite, Rounding::tflite_single);
  for (const Shape& shape : {Shape{40, 3, 3}, Shape{9, 3, 8, 3}}) {
    Tensor input = random_tensor(DType::int32, shape, 1);
    input.set(0, INT32_MAX);
    input.set(1, INT32_MIN);
    Requantize requantize{stage, {100, -7, 0}, {3, 1, 77}, {9, 0, 14}, -5, {}};
    if (stage == Stage::fixed_point)
      requantize = {stage, {100, -7, 0}, {0x1p30, -1583594044, 900000}, {7, 8, -3}, 9, {}};
    if (stage == Stage::floating)
      requantize = {stage, {100, -7, 0}, {0x1p-8, 0.0031, -0.5}, {0}, 11, {}};
    for (const bool channels_first : {false, true}) {
      Request request = request_for(input);
      request.channels_first = channels_first;
      request.rounding = rounding;
      request.output_dtype = channels_first ? DType::int16 : DType::int8;
      check_layer(make_requantize(request, requantize, -120, std::nullopt), input,
                  std::string(kStageNames.of(stage)));
    }
  }
}

}  // namespace convrun::test
