// TensorFlow Lite's operators that take more than a plain layer.

#include "core/random.h"
#include "support/catch.h"
#include "support/model_run.h"
#include "support/tflite_writer.h"

namespace convrun::test {
namespace {

using tflite::Code;
using tflite::Options;

// A model of one input, x, which has 0, 1, 2 and so on unless it is given.
struct Lite : TfliteWriter {
  explicit Lite(const Tensor& given, Quantization quantization = {})
      : data(given), x(input({given.dtype(), given.shape(), quantization})) {}
  explicit Lite(const Shape& shape) : Lite(counting(shape)) {}

  static Tensor counting(const Shape& shape) {
    Tensor tensor(DType::float32, shape);
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_integer(i, i);
    return tensor;
  }

  int32_t list(const Numbers& values) { return integers({std::ssize(values)}, values); }

  // An operator with one output.
  int32_t apply(Code code, const std::vector<int32_t>& inputs, Options kind = Options::NONE,
                Table options = {}, DType dtype = DType::float32, Quantization quantization = {}) {
    const int32_t output = computed(dtype, quantization);
    add(code, inputs, {output}, kind, options);
    return output;
  }

  ModelRun run(int32_t output) { return run_model(".tflite", finish(output), data); }

  Tensor data;
  int32_t x;
};

// With `between`, a no-op keeps the three operators apart.
ModelRun dilated(bool between) {
  Lite model(random_tensor(DType::float32, {2, 7, 6, 2}, 1));
  const int32_t block = model.list({2, 3});
  int32_t tensor =
      model.apply(Code::SPACE_TO_BATCH_ND, {model.x, block, model.integers({2, 2}, {2, 3, 3, 3})});
  if (between) tensor = model.apply(Code::NEG, {model.apply(Code::NEG, {tensor})});
  const int32_t weights = model.constant(random_tensor(DType::float32, {3, 3, 3, 2}, 2));
  tensor = model.apply(Code::CONV_2D, {tensor, weights}, Options::Conv,
                       tflite::CreateConv(model.tables(), tflite::PadKind::VALID, 1, 1).Union());
  return model.run(
      model.apply(Code::BATCH_TO_SPACE_ND, {tensor, block, model.integers({2, 2}, {0, 1, 1, 0})}));
}

// [4,4], in blocks of [1,2] of which each row lists those that it has.
ModelRun sparse_sum(const std::vector<uint8_t>& cells) {
  Lite model(Tensor(DType::float32, {1}));
  flatbuffers::FlatBufferBuilder& tables = model.tables();
  const std::vector<int32_t> runs{0, 1, 1, 3, 3};
  const std::vector levels{
      tflite::CreateLevel(tables, 0, 4),
      tflite::CreateLevel(tables, 1, 0, tflite::Indices::Ints,
                          tflite::CreateIntsDirect(tables, &runs).Union(), tflite::Indices::Chars,
                          tflite::CreateCharsDirect(tables, &cells).Union()),
      tflite::CreateLevel(tables, 0, 2)};
  const std::vector<int32_t> axes{0, 1, 2};
  const std::vector<int32_t> blocked{1};
  const int32_t sparse =
      model.sparse({4, 4}, tensor_of(DType::float32, {6}, {1, 2, 3, 4, 5, 6}),
                   tflite::CreateSparsityDirect(tables, &axes, &blocked, &levels));
  return model.run(model.apply(Code::ADD, {model.x, model.apply(Code::DENSIFY, {sparse})}));
}

}  // namespace

TEST_CASE("STRIDED_SLICE follows all of its masks", "[models]") {
  // x[1, ..., newaxis, ::-2]
  Lite model(Shape{2, 2, 3});
  const auto masks = tflite::CreateStridedSlice(model.tables(), 8, 8, 2, 4, 1);
  const ModelRun run = model.run(model.apply(
      Code::STRIDED_SLICE,
      {model.x, model.list({1, 0, 0, 0}), model.list({2, 0, 0, 0}), model.list({1, 1, 1, -2})},
      Options::StridedSlice, masks.Union()));
  CHECK(run.output.shape() == Shape{2, 1, 2});
  CHECK(run.numbers() == Numbers{8, 6, 11, 9});
}

TEST_CASE("each output of a split or an unpack has its layer", "[models]") {
  Lite split(Shape{2, 4});
  const std::vector parts{split.computed(), split.computed()};
  split.add(Code::SPLIT_V, {split.x, split.list({-1, 1}), split.list({1})}, parts);
  const ModelRun last = split.run(parts[1]);
  CHECK(last.layers == "000_slice 000_slice_2");
  CHECK(last.numbers() == Numbers{3, 7});

  Lite unpack(Shape{3, 2});
  const std::vector columns{unpack.computed(), unpack.computed()};
  unpack.add(Code::UNPACK, {unpack.x}, columns, Options::Unpack,
             tflite::CreateUnpack(unpack.tables(), 2, -1).Union());
  const ModelRun column = unpack.run(columns[1]);
  CHECK(column.output.shape() == Shape{3});
  CHECK(column.numbers() == Numbers{1, 3, 5});
}

TEST_CASE("the space-to-batch pair around a convolution is one dilated layer", "[models]") {
  const ModelRun joined = dilated(false);
  const ModelRun apart = dilated(true);
  CHECK(joined.layers == "001_conv2d");
  CHECK(joined.output.shape() == Shape{2, 7, 5, 3});
  CHECK(apart.layers == Containing{"000_pad"});
  CHECK(joined.numbers() == apart.numbers());
}

TEST_CASE("a sparse tensor is made dense, or called damaged", "[models]") {
  CHECK(sparse_sum({1, 0, 1}).numbers() == Numbers{0, 0, 1, 2, 0, 0, 0, 0, 3, 4, 5, 6, 0, 0, 0, 0});
  CHECK(error_of([] { sparse_sum({1, 0, 2}); }) == Containing{"damaged: a sparse tensor"});
  CHECK(error_of([] { sparse_sum({1, 0}); }) == Containing{"damaged: a sparse tensor"});
}

TEST_CASE("an 8-bit PAD adds the output's zero point, and SUM rescales once", "[models]") {
  const Tensor bytes = tensor_of(DType::int8, {3}, {100, 101, -9});
  Lite pad(bytes, {0.5F, -10});
  CHECK(pad.run(pad.apply(Code::PAD, {pad.x, pad.integers({1, 2}, {1, 0})}, Options::NONE, {},
                          DType::int8, {0.5F, 17}))
            .numbers() == Numbers{17, 100, 101, -9});
  // 222 steps of 0.5 are 55.5 steps of 2.
  Lite sum(bytes, {0.5F, -10});
  CHECK(
      sum.run(sum.apply(Code::SUM, {sum.x, sum.list({0})}, Options::NONE, {}, DType::int8, {2, 3}))
          .numbers() == Numbers{59});
}

TEST_CASE("a hybrid layer quantizes each row, and reads UINT8 weights as int8", "[models]") {
  const auto product = [](bool is_asymmetric, const Numbers& rows) {
    Lite model(tensor_of(DType::float32, {2, 2}, rows));
    const int32_t weights = model.constant(tensor_of(DType::uint8, {1, 2}, {255, 0}), {2, 0});
    const auto options = tflite::CreateFullyConnected(model.tables(), {}, 0, false, is_asymmetric);
    return model
        .run(model.apply(Code::FULLY_CONNECTED, {model.x, weights}, Options::FullyConnected,
                         options.Union()))
        .numbers();
  };
  // The rows' steps are 1 and 2.
  CHECK(product(false, {1.4, -127, 2.8, 254}) == Numbers{-2, -4});
  CHECK(product(true, {1.4, 255, -2.8, -510}) == Numbers{-2, 4});
  // Ties go away from zero, and so does the second zero point, which lies at -0.5.
  CHECK(product(false, {2.5, 127, -0.5, 127}) == Numbers{-6, 2});
  CHECK(product(true, {2.5, 255, 127.5, -127.5}) == Numbers{-6, -256});
}

TEST_CASE("ARG_MAX takes the first of equal values, and BATCH_MATMUL transposes", "[models]") {
  Lite places(tensor_of(DType::float32, {2, 3}, {1, 5, 5, 2, 0, 1}));
  CHECK(places
            .run(places.apply(Code::ARG_MAX, {places.x, places.list({1})}, Options::NONE, {},
                              DType::int32))
            .numbers() == Numbers{1, 0});
  Lite product(Shape{1, 2, 2});
  const auto transposing = tflite::CreateBatchMatMul(product.tables(), false, true);
  CHECK(product
            .run(product.apply(Code::BATCH_MATMUL, {product.x, product.x}, Options::BatchMatMul,
                               transposing.Union()))
            .numbers() == Numbers{1, 3, 3, 13});
}

TEST_CASE("an option of a later schema is refused", "[models]") {
  Lite model(Shape{2});
  flatbuffers::FlatBufferBuilder& tables = model.tables();
  const auto start = tables.StartTable();
  tables.AddElement<int32_t>(flatbuffers::FieldIndexToOffset(1), 7, 0);
  const int32_t output =
      model.apply(Code::SOFTMAX, {model.x}, Options::Softmax, tables.EndTable(start));
  CHECK(error_of([&] { model.run(output); }) ==
        Containing{"SOFTMAX with an unknown option, field 1"});
}

}  // namespace convrun::test
