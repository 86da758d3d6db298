// What the primitives' planners choose between: vectors or single elements, teams, blocks, views.
// Plans for a made-up GPU run on the test device too.

#include "variants/primitives/primitives.h"

#include <algorithm>
#include <cmath>

#include "harness/selftest/plan_check.h"
#include "harness/selftest/trials.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/variant_check.h"
#include "variants/primitives/vectors.h"

namespace convrun::test {
namespace {

const Variant& primitives_variant() {
  return **std::ranges::find(all_variants(), "portable_connector", &Variant::name);
}

std::string tensor_keys(DType dtype, const std::string& shape) {
  return formatted(R"({{"shape": {}, "dtype": "{}"{}}})", shape, name_of(dtype),
                   is_8bit(dtype) ? R"(, "scale": 0.05, "zero_point": 9)" : "");
}

Trial op_trial(DType dtype, const std::string& shape, const std::string& keys) {
  return json_trial(formatted(R"({{"input": {}, "op": {}}})", tensor_keys(dtype, shape), keys));
}

// A large GPU, whose work-groups the test device can take.
DeviceInfo large_gpu() {
  DeviceInfo gpu = made_up_device(DeviceType::gpu, device().info().nvidia_sm);
  gpu.max_work_group = std::min<int64_t>(device().info().max_work_group, 256);
  gpu.local_bytes = std::min(device().info().local_bytes, gpu.local_bytes);
  return gpu;
}

// One that small tensors fill, so that its work-items take several rows or vectors.
DeviceInfo narrow_gpu() {
  DeviceInfo gpu = large_gpu();
  gpu.compute_units = 1;
  return gpu;
}

// Returns the kernels that it ran.
std::string check_planned_for(const DeviceInfo& planned, const Trial& trial) {
  const Plan plan = primitives_variant().plan(trial.layer, planned, {});
  check_plan(device(), plan, trial);
  std::vector<std::string> kernels;
  for (const Launch& launch : plan.launches) kernels.push_back(launch.kernel);
  return join(kernels, " ");
}

Trial piece_trial(DType dtype, int64_t elements, const Shape& shape, const Strided& from) {
  Trial trial = op_trial(dtype, formatted("[{}]", elements), R"("reshape", "shape": [-1])");
  trial.layer.output.shape = {product_of(shape, 0, shape.size())};
  trial.layer.operation = Copy{{{0, shape, from, {0, strides_of(shape)}}}};
  trial.description += formatted(" as {} by {}", to_string(shape), to_string(from.strides));
  return trial;
}

// The tensor's buffer, with other bytes between its rows.
Bytes in_view(std::span<const std::byte> dense, const TensorInfo& info) {
  const int64_t size = size_of(info.dtype);
  const int64_t row = info.row_length() * size;
  Bytes buffer(info.reach() * size, std::byte{0x7F});
  for (int64_t i = 0; i < std::ssize(dense); ++i) {
    buffer[(info.view.offset + i / row * info.pitch()) * size + i % row] = dense[i];
  }
  return buffer;
}

// Rows of whole vectors get a pitch, and the others only an offset.
Layer with_views(Layer layer) {
  const auto move = [](TensorInfo& info, int64_t vectors) {
    const int64_t lanes = kViewAlignment / size_of(info.dtype);
    const bool is_whole = info.row_length() % lanes == 0;
    info.view = {vectors * lanes, is_whole ? info.row_length() + 2 * lanes : 0};
  };
  for (TensorInfo& input : layer.inputs) move(input, 1);
  move(layer.output, 3);
  return layer;
}

Bytes output_buffer_of(const Layer& layer, const std::vector<Tensor>& inputs) {
  std::vector<Buffer> buffers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    buffers.push_back(device().upload(in_view(inputs[i].bytes(), layer.inputs[i])));
  }
  Bytes bytes = in_view({}, layer.output);
  const Buffer output = device().upload(bytes);
  const Plan plan = primitives_variant().plan(layer, device().info(), {});
  device().run(std::vector{device().bind(plan, {buffers, {output}})});
  device().download(output, bytes);
  return bytes;
}

}  // namespace

TEST_CASE("a divisor's product is the quotient of every 31-bit number", "[primitives]") {
  for (const int64_t value : {1, 2, 3, 7, 641, 65535, 65536, 65537, 1 << 30, INT32_MAX - 1}) {
    const Divisor divisor = primitives::divisor_of(value);
    const int64_t last = INT32_MAX / value * value;
    for (const int64_t number :
         {int64_t{0}, value - 1, value, last - 1, last, int64_t{INT32_MAX}}) {
      CHECK(number * divisor.multiplier >> divisor.shift == number / value);
    }
  }
}

TEST_CASE("copies take any strides, at any alignment", "[variants][primitives]") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    for (const int64_t offset : {0, 1, 2, 3, 4}) {
      check_all_variants(piece_trial(dtype, 5 * 53 + offset, {5, 50}, {offset + 3, {53, 1}}));
    }
    check_all_variants(piece_trial(dtype, 400, {4, 45}, {399, {-100, -2}}));
    check_all_variants(piece_trial(dtype, 40, {3, 40, 2}, {0, {0, 1, 0}}));
    check_all_variants(piece_trial(dtype, 40, {2, 3, 20}, {20, {-20, 0, 1}}));
    check_all_variants(piece_trial(dtype, 32, Shape(10, 2), {0, {0, 1, 0, 2, 0, 4, 0, 8, 0, 16}}));
    for (const char* mode : {"constant", "reflect"}) {
      for (const char* pads : {"[0,[1,2],[3,1],0]", "[0,0,[-1,1],[2,17]]"}) {
        for (const char* shape : {"[2,4,21,3]", "[1,3,5,32]"}) {
          check_all_variants(
              op_trial(dtype, shape, formatted(R"("pad", "mode": "{}", "pads": {})", mode, pads)));
        }
      }
    }
  }
}

TEST_CASE("a transposition's kernel suits its sides", "[variants][primitives]") {
  const std::string turned = R"("transpose", "order": [0,2,1])";
  const DeviceInfo gpu = large_gpu();
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    CHECK(check_planned_for(gpu, op_trial(dtype, "[2,48,176]", turned)) == "transpose_blocks");
    CHECK(check_planned_for(gpu, op_trial(dtype, "[2,176,48]", turned)) == "transpose_blocks");
    CHECK(check_planned_for(gpu, op_trial(dtype, "[2,3,592]", turned)) == "transpose_blocks");
    CHECK(check_planned_for(gpu, op_trial(dtype, "[2,3,299]", turned)) == "copy_rows");
  }
  CHECK(check_planned_for(gpu, op_trial(DType::int8, "[2,592,3]", turned)) == "transpose_blocks");
  CHECK(check_planned_for(gpu, op_trial(DType::float16, "[2,49,70]", turned)) ==
        "transpose_squares");
}

TEST_CASE("pools and resizes work on whole vectors", "[variants][primitives]") {
  for (const DType dtype : {DType::float16, DType::int8}) {
    for (const char* keys :
         {R"("max_pool", "kernel": 3, "strides": 2, "pads": 1, "activation": "relu6")",
          R"("average_pool", "kernel": 3, "pads": 1)",
          R"("resize", "mode": "linear", "size": [12,5])",
          R"("resize", "mode": "linear", "size": [12,5], "rounding": "xnnpack")",
          R"("resize", "mode": "linear", "size": [12,5], "rounding": "onnx")"}) {
      const Trial trial = op_trial(dtype, "[2,7,9,32]", keys);
      check_all_variants(trial);
    }
  }
}

TEST_CASE("a GPU walks down strips of a pool or a resize", "[variants][primitives]") {
  const auto kernel_of = [](DType dtype, const char* keys) {
    return check_planned_for(narrow_gpu(), op_trial(dtype, "[3,27,33,64]", keys));
  };
  for (const DType dtype : {DType::float16, DType::int8}) {
    for (const char* keys :
         {R"("max_pool", "kernel": 3, "strides": 2, "pads": 1, "activation": "relu6")",
          R"("average_pool", "kernel": 3, "pads": 1)",
          R"("average_pool", "kernel": 3, "pads": 1, "count_pads": true)",
          R"("average_pool", "kernel": [3,2], "strides": 2, "pads": 1, "count_pads": true,
             "ceil_mode": true, "activation": "relu6")"}) {
      CHECK(kernel_of(dtype, keys) == "pool_strips");
    }
    CHECK(kernel_of(dtype, R"("resize", "mode": "linear", "size": [54,22])") == "resize_strips");
  }
  CHECK(kernel_of(DType::int8, R"("average_pool", "kernel": 2, "rounding": "onnx")") ==
        "average_pool");
  CHECK(kernel_of(DType::int8, R"("resize", "mode": "linear", "size": [12,5])") == "resize");
  for (const char* keys : {R"("resize", "mode": "linear", "size": [41,12])",
                           R"("resize", "mode": "linear", "size": [41,12], "rounding": "xnnpack")",
                           R"("resize", "mode": "linear", "size": [41,12], "rounding": "onnx")"}) {
    CHECK(kernel_of(DType::uint8, keys) == "resize_strips");
  }
  // Its weights are whole sixteenths.
  for (const std::string rounding : {"tflite", "xnnpack"}) {
    const std::string keys = R"("resize", "mode": "linear", "size": [216,66], "rounding": ")";
    CHECK(kernel_of(DType::int8, (keys + rounding + '"').c_str()) == "resize_strips");
  }
  Trial spoilt = op_trial(DType::float32, "[1,4,4,4]", R"("max_pool", "kernel": 2)");
  spoilt.inputs[0].set(20, NAN);
  spoilt.inputs[0].set(21, HUGE_VAL);
  spoilt.inputs[0].set(25, -HUGE_VAL);
  CHECK(check_planned_for(narrow_gpu(), spoilt) == "pool_strips");
}

TEST_CASE("a resize that must round each product forbids contraction", "[variants][primitives]") {
  const Trial trial = op_trial(DType::uint8, "[1,4,4,16]",
                               R"("resize", "mode": "linear", "size": [7,9], "rounding": "onnx")");
  const Plan plan = primitives_variant().plan(trial.layer, large_gpu(), {});
  CHECK(source_of(plan.launches.at(0).program).find("FP_CONTRACT OFF") != std::string::npos);
  check_plan(device(), plan, trial);
}

TEST_CASE("a GPU writes whole vectors across ragged rows", "[variants][primitives]") {
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    for (const char* keys :
         {R"("pad", "pads": [0,0,[1,2],[3,1]])", R"("pad", "pads": [0,0,1,[-2,19]])",
          R"("pad", "pads": [0,0,[-1,0],[0,-1]])"}) {
      CHECK(check_planned_for(large_gpu(), op_trial(dtype, "[1,3,4,21]", keys)) == "copy_ragged");
    }
  }
  // Its last word would pass the input's end.
  CHECK(check_planned_for(large_gpu(), op_trial(DType::int8, "[3,21]",
                                                R"("pad", "pads": [1,1])")) == "copy_rows");
}

TEST_CASE("one launch joins four rows of whole vectors", "[variants][primitives]") {
  std::vector<std::string> inputs;
  for (const int channels : {8, 24, 16, 8, 40})
    inputs.push_back(tensor_keys(DType::float16, formatted("[3,5,{}]", channels)));
  const Trial trial = json_trial(formatted(R"({{"op": "concat", "inputs": [{}]}})", join(inputs)));
  CHECK(check_planned_for(device().info(), trial) == "join_rows copy_rows");
}

TEST_CASE("a long softmax of floats is cut into parts", "[variants][primitives]") {
  const DType dtype = GENERATE(DType::float32, DType::float16);
  const auto masked = [&](const char* shape, const char* keys) {
    Trial trial = op_trial(dtype, shape, keys);
    for (int64_t i = 0; i < 40000; ++i) trial.inputs[0].set(i, -HUGE_VAL);
    return trial;
  };
  const Trial rows = masked("[2,100000]", R"("softmax")");
  // Where fewer work-groups run at once than was planned for, they find each other's sums.
  if (!old_mesa_lacks("the softmax that holds its rows"))
    CHECK(check_planned_for(large_gpu(), rows) == "softmax_held");
  DeviceInfo old_mesa = large_gpu();
  old_mesa.mesa_release = 22;
  CHECK(check_planned_for(old_mesa, rows) != "softmax_held");
  CHECK(check_planned_for(large_gpu(), masked("[100000,4]", R"("softmax", "axis": 0)")) ==
        "softmax_sums softmax_shares");
}

TEST_CASE("a long softmax of bytes counts them", "[variants][primitives]") {
  const DType dtype = GENERATE(DType::uint8, DType::int8);
  // A few large members leave shares that are not 0.
  const auto peaked = [&](const char* shape, const std::string& keys) {
    Trial trial = op_trial(dtype, shape, R"("softmax", "beta": 2, )" + keys);
    for (int64_t i = 0; i < trial.inputs[0].size(); ++i) {
      const int64_t level = i % 50021 == 0 ? 255 - i % 13 : i % 150;
      trial.inputs[0].set_integer(i, range_of(dtype).low + level);
    }
    return trial;
  };
  for (const char* keys : {R"("rounding": "tflite")", R"("rounding": "onnx")"}) {
    CHECK(check_planned_for(large_gpu(), peaked("[1,600000]", keys)) ==
          "softmax_count softmax_look_up");
  }
  CHECK(check_planned_for(large_gpu(), peaked("[300000,2]", R"("axis": 0)")) ==
        "softmax_largest softmax_sums softmax_shares");
}

TEST_CASE("8-bit sums outgrow 16 bits, and then a float", "[variants][primitives]") {
  for (const auto& [shape, keys] : {std::pair{"[259,1]", R"("average_pool", "kernel": [257])"},
                                    {"[259,1]", R"("average_pool", "kernel": [258])"},
                                    {"[70001,1]", R"("average_pool", "kernel": [70000])"},
                                    {"[70001,1]", R"("mean", "axes": [0])"}}) {
    Trial trial = op_trial(DType::uint8, shape, keys);
    if (trial.inputs[0].size() > 65535 && old_mesa_lacks("long loops")) continue;
    std::ranges::fill(trial.inputs[0].writable_bytes(), std::byte{255});
    check_all_variants(trial);
  }
}

TEST_CASE("teams share a reduction, in one launch however long it is", "[variants][primitives]") {
  const DeviceInfo gpu = large_gpu();
  const std::string mean = R"("mean", "axes": [1,2])";
  for (const DType dtype : {DType::float16, DType::int8}) {
    CHECK(check_planned_for(gpu, op_trial(dtype, "[3,7,7,72]", mean)) == "reduce");
    const Trial long_mean = op_trial(dtype, "[1,250,251,8]", mean);
    CHECK(primitives_variant().plan(long_mean.layer, gpu, {}).launches.at(0).work_groups > 16);
    CHECK(check_planned_for(gpu, long_mean) == "reduce");
    CHECK(check_planned_for(gpu, op_trial(dtype, "[5,1000]", R"("softmax")")) == "softmax_rows");
  }
  check_planned_for(gpu, op_trial(DType::int8, "[2,70000]", R"("mean", "axes": [1])"));
  check_planned_for(narrow_gpu(), op_trial(DType::int8, "[300,21]", R"("softmax")"));
  check_planned_for(gpu, op_trial(DType::float16, "[3,5,4,24]", R"("mean", "axes": [0,2])"));
  check_planned_for(gpu, op_trial(DType::float32, "[3,5,4,24]", R"("mean", "axes": [1,3])"));
  check_planned_for(
      gpu, op_trial(DType::int8, "[2,21,40]", R"("softmax", "axis": 1, "rounding": "onnx")"));
  CHECK(check_planned_for(gpu, op_trial(DType::int8, "[2,7,7,16]", R"("max_pool", "kernel": 7)")) ==
        "reduce");
}

TEST_CASE("primitives read and write views", "[variants][primitives]") {
  const std::string input = tensor_keys(DType::int8, "[2,6,5,32]");
  std::vector<Trial> trials{
      json_trial(formatted(R"({{"op": "concat", "inputs": [{0}, {0}]}})", input))};
  for (const char* keys :
       {R"("max_pool", "kernel": 2)", R"("resize", "mode": "linear", "size": [7,9])",
        R"("pad", "pads": [0,1,2,0])", R"("reshape", "shape": [6,5,64])",
        R"("reshape", "shape": [-1])", R"("transpose", "order": [0,3,1,2])",
        R"("mean", "axes": [1,2])", R"("softmax", "axis": 2)"}) {
    trials.push_back(op_trial(DType::int8, "[2,6,5,32]", keys));
  }
  for (const Trial& trial : trials) {
    INFO(trial.description);
    const Layer viewed = with_views(trial.layer);
    REQUIRE(primitives_variant().takes_views(viewed));
    const Bytes dense = output_buffer_of(trial.layer, trial.inputs);
    const std::string fault = mismatch_of(trial, {DType::int8, trial.layer.output.shape, dense});
    INFO(fault);
    CHECK(fault.empty());
    CHECK(output_buffer_of(viewed, trial.inputs) == in_view(dense, viewed.output));
  }
  for (const char* keys : {R"("reshape", "shape": [-1,48])", R"("softmax")",
                           R"("max_pool", "kernel": 2, "layout": "nchw")"}) {
    CHECK(!primitives_variant().takes_views(
        with_views(op_trial(DType::int8, "[2,6,5,32]", keys).layer)));
  }
}

TEST_CASE("primitives count in 64 bits where a tensor needs it", "[variants][primitives]") {
  for (const char* keys :
       {R"("max_pool", "kernel": 2)", R"("resize", "size": [7,9])", R"("pad", "pads": [0,1,2,0])",
        R"("transpose", "order": [0,3,1,2])", R"("mean", "axes": [1,2])"}) {
    const Trial trial = op_trial(DType::float32, "[2,4,6,8]", keys);
    Layer far = trial.layer;
    far.inputs[0].view.offset = int64_t{1} << 32;
    Plan plan = primitives_variant().plan(trial.layer, device().info(), {});
    plan.launches.at(0).program =
        primitives_variant().plan(far, device().info(), {}).launches.at(0).program;
    CHECK(plan.launches[0].program.defines.at("INDEX") == "long");
    check_plan(device(), plan, trial);
  }
}

}  // namespace convrun::test
