#include "variants/common/map_launch.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/integers.h"
#include "variants/common/program.h"
#include "variants/common/steps.h"
#include "variants/primitives/vectors.h"

namespace convrun {
namespace {

// The output's axes, with every tensor's step along each.
struct Walk {
  Shape sizes;
  std::vector<Shape> strides;
};

Shape broadcast_strides(const TensorInfo& tensor, size_t rank) {
  Shape strides = tensor.strides();
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    if (tensor.shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - strides.size(), 0);
  return strides;
}

// Joins the neighbours that every tensor crosses in one run, which saves a division each.
Walk map_walk(const Shape& shape, const std::vector<TensorInfo>& tensors) {
  std::vector<Shape> strides;
  strides.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors)
    strides.push_back(broadcast_strides(tensor, shape.size()));
  Walk walk{{1}, std::vector<Shape>(tensors.size(), Shape{0})};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    bool joins = true;
    for (size_t i = 0; i < tensors.size() && walk.sizes.back() > 1; ++i)
      joins = joins && walk.strides[i].back() == shape[axis] * strides[i][axis];
    if (!joins) walk.sizes.push_back(1);
    walk.sizes.back() *= shape[axis];
    for (size_t i = 0; i < tensors.size(); ++i) {
      walk.strides[i].resize(walk.sizes.size());
      walk.strides[i].back() = strides[i][axis];
    }
  }
  return walk;
}

std::string_view access_to(const Walk& walk, size_t tensor, int64_t lanes) {
  const Shape& strides = walk.strides[tensor];
  if (strides == strides_of(walk.sizes) || element_count(walk.sizes) == 1) return "FLAT";
  if (walk.sizes.size() > 1 && walk.sizes.back() % lanes != 0) return "SCATTERED";
  return strides.back() == 0 ? "REPEATED" : "ALONG_ROW";
}

Bytes walk_argument(const Walk& walk, const std::vector<TensorInfo>& tensors) {
  Shape words{element_count(walk.sizes)};
  for (const int64_t size : walk.sizes) {
    const auto divisor = std::bit_cast<std::array<int64_t, 2>>(primitives::divisor_of(size));
    words.insert(words.end(), divisor.begin(), divisor.end());
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    words.push_back(tensors[i].view.offset);
    words.insert(words.end(), walk.strides[i].begin(), walk.strides[i].end());
  }
  return bytes_of<int64_t>(words);
}

// The work-items that share a row. Each adds up all the others' sums, so they stay few.
int64_t row_team(int64_t vectors, int64_t repeats, const DeviceInfo& device) {
  if (device.type == DeviceType::cpu) return 1;
  const auto wanted = static_cast<int64_t>(std::bit_floor<uint64_t>(ceil_div(vectors, repeats)));
  return std::min({wanted, int64_t{32}, plain_work_group_size(device)});
}

}  // namespace

LayerBuffers own_buffers(const Layer& layer) {
  LayerBuffers buffers;
  for (size_t i = 0; i < layer.inputs.size(); ++i)
    buffers.inputs.push_back({BufferRef::Role::input, i});
  for (size_t i = 0; i <= layer.side_outputs.size(); ++i)
    buffers.outputs.push_back({BufferRef::Role::output, i});
  return buffers;
}

void add_map(Plan& plan, const Layer& layer, const LayerBuffers& buffers, const DeviceInfo& device,
             int64_t repeats) {
  StepCode code = write_steps(*layer.map(), layer.inputs.size());
  std::vector<TensorInfo> tensors = layer.inputs;
  std::vector<Argument> arguments(buffers.inputs.begin(), buffers.inputs.end());
  for (const Tensor& constant : code.constants) {
    tensors.push_back({constant.dtype(), constant.shape(), {}});
    arguments.emplace_back(plan.add_constant(constant));
  }
  const size_t operands = tensors.size();
  tensors.push_back(layer.output);
  tensors.insert(tensors.end(), layer.side_outputs.begin(), layer.side_outputs.end());
  arguments.insert(arguments.end(), buffers.outputs.begin(), buffers.outputs.end());

  int64_t lanes = kViewAlignment;
  for (const TensorInfo& tensor : tensors)
    lanes = std::min(lanes, kViewAlignment / size_of(tensor.dtype));
  const int64_t row = layer.output.row_length();
  const int64_t row_means = row_means_in(*layer.map());
  if (row_means > 0 || layer.output.view.pitch != 0) lanes = std::gcd(lanes, row);
  const Walk walk = map_walk(layer.output.shape, tensors);
  std::string read;
  std::string written;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string tensor =
        formatted("{}, {}, {}", i, storage_type(tensors[i].dtype), access_to(walk, i, lanes));
    if (i < operands) {
      read += formatted("DO({}) ", tensor);
    } else {
      written += formatted("DO({}, {}) ", tensor, code.results[i - operands]);
    }
  }
  const std::string kernel = row_means > 0 ? "map_rows" : "map";
  Program program = typed_program("portable/" + kernel + ".cl", layer, lanes, device);
  code.define_in(program);
  // A CPU's compiler is too slow for the further programs.
  if (device.type != DeviceType::cpu) code.specialise(program);
  program.define("OPERANDS(DO)", read);
  program.define("RESULTS(DO)", written);
  program.define({{"REPEATS", repeats},
                  {"ROW_MEANS", row_means},
                  {"RANK", std::ssize(walk.sizes)},
                  {"TENSORS", std::ssize(tensors)}});

  code.tables.emplace_back();  // a buffer cannot be empty
  arguments.insert(arguments.end(), {plan.add_constant(std::move(code.tables)),
                                     walk_argument(walk, tensors), by_value(code.argument)});
  int64_t items = ceil_div(layer.output.size(), lanes * repeats);
  if (row_means > 0) {
    const int64_t team = row_team(row / lanes, repeats, device);
    program.define({{"TEAM", team}, {"ITEMS", plain_work_group_size(device)}});
    arguments.emplace_back(by_value(wrap32(row)));
    items = layer.output.size() / row * team;
  }
  plan.launches.push_back(launch_items(program, kernel, items, device, arguments));
}

}  // namespace convrun
