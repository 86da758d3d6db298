#include "variants/chain/plans.h"

#include <algorithm>
#include <bit>

#include "core/integers.h"
#include "variants/chain/tiling.h"
#include "variants/chain/weights.h"
#include "variants/common/cost.h"
#include "variants/common/epilogue.h"
#include "variants/common/program.h"

namespace convrun::chain {
namespace {

constexpr const char* kRunKernel = "run_links";

// The cases of a switch, each once.
class Cases {
 public:
  int number_of(const std::string& statements) {
    return numbers_.emplace(statements, wrap32(std::ssize(numbers_))).first->second;
  }
  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [statements, number] : numbers_)
      text += formatted("case {}: {} break; ", number, statements);
    return text;
  }

 private:
  std::map<std::string, int> numbers_;
};

std::string form_of(const Task& task, const Tiling& tiling, const DeviceInfo& device) {
  if (task.work == Work::mean) return formatted("take_mean(&tile, grid, {});", task.is_ragged());
  if (task.work == Work::window) {
    return formatted("slide(&tile, grid, (WindowForm){{{}, {}, {}, {}}});",
                     static_cast<int>(task.fold), task.conv().axes[1].kernel,
                     task.conv().axes[2].kernel, task.is_ragged());
  }
  return formatted("multiply(&tile, grid, (ProductForm){{{}, {}, {}, {}, {{{}, {}}}}});",
                   tiling.warp_channels / kBlock, tiling.warp_pixels / kBlockPixels,
                   depth_of(task, tiling, device), task.is_pointwise(),
                   static_cast<int>(task.prologue), task.is_ragged());
}

LinkDivisor link_divisor(int64_t value) {
  return {wrap32(value), static_cast<unsigned>(ceil_div(int64_t{1} << 31, value))};
}

LinkAxis link_axis(const Task& task, size_t index) {
  const Axis& axis = task.conv().axes[index];
  const auto [low, high] = task.counted[index];
  return {wrap32(axis.input), wrap32(axis.stride), wrap32(axis.dilation),
          wrap32(axis.pad),   wrap32(low),         wrap32(high - low + 1)};
}

void describe_tensors(const Layer& layer, const Task& task, Link& link) {
  const auto describe = [](const TensorInfo& tensor, int64_t channels, long& offset, int& pitch) {
    offset = tensor.view.offset * size_of(tensor.dtype);
    pitch = wrap32(pitch_of(tensor, channels));
  };
  const Convolution& conv = task.conv();
  describe(task.layer.input(), conv.input_channels, link.input, link.input_pitch);
  describe(task.layer.output, conv.output_channels, link.output, link.output_pitch);
  if (task.layer.inputs.size() > 1)
    describe(task.layer.inputs[1], conv.output_channels, link.operand, link.operand_pitch);
  if (task.prologue == PROLOGUE_GATE)
    describe(layer.inputs.back(), conv.input_channels, link.prologue, link.gate_pitch);
}

Link link_of(const Layer& layer, const Task& task, const Tiling& tiling) {
  const Convolution& conv = task.conv();
  Link link{};
  describe_tensors(layer, task, link);
  link.tiles = wrap32(tile_count(task, tiling));
  link.tile_pixels = wrap32(tiling.pixels);
  link.vector_shift = std::countr_zero(static_cast<uint64_t>(tiling.channels / LINK_LANES));
  link.splits = wrap32(tiling.splits);
  link.group_tiles = link_divisor(ceil_div(conv.group_outputs(), tiling.channels));
  link.channel_tiles = link_divisor(conv.groups * link.group_tiles.value);
  link.pixel_tiles = link_divisor(ceil_div(conv.output_pixels(), tiling.pixels));
  link.pixels = wrap32(conv.output_pixels());
  link.input_pixels = wrap32(conv.input_pixels());
  link.group_inputs = wrap32(conv.group_inputs());
  link.group_outputs = wrap32(conv.group_outputs());
  link.width = link_divisor(conv.axes[2].output);
  link.y = link_axis(task, 1);
  link.x = link_axis(task, 2);
  if (task.work != Work::product) return link;
  link.tap_pieces = link_divisor(task.tap_pieces());
  link.kernel_width = link_divisor(conv.axes[2].kernel);
  link.pixel_warps = link_divisor(tiling.pixels / tiling.warp_pixels);
  link.pieces = wrap32(task.pieces());
  link.split_chunks = wrap32(split_chunks(task, tiling));
  return link;
}

// Plans links, and gathers what their program must hold.
class Linker {
 public:
  explicit Linker(const DeviceInfo& device) : device_(device) {}

  // Its launches have no program yet.
  Plan plan(const Layer& layer, const Tiling& tiling) {
    const Task task = task_of(layer).value();
    const Convolution& conv = task.conv();
    Link link = link_of(layer, task, tiling);
    has_ragged_output_ = has_ragged_output_ || conv.group_outputs() % LINK_LANES != 0;

    const EpiloguePlan epilogue(task.layer);
    Program steps;
    epilogue.define_in(steps);
    const std::string ending =
        formatted("BEGIN_LANES {} {} END_LANES({})", steps.defines.at("STEP_OPERANDS"),
                  steps.defines.at("STEPS"), steps.defines.at("RESULT"));
    const bool is_norm = task.work == Work::norm;
    link.form = forms_.number_of(is_norm ? norm_form(conv.epilogue, ending)
                                         : form_of(task, tiling, device_));
    link.ending = endings_.number_of(is_norm ? "BEGIN_LANES END_LANES(x0)" : ending);
    link.step_rows = std::stoi(steps.defines.at("STEP_ROWS"));
    step_rows_ = std::max(step_rows_, link.step_rows);

    Plan plan;
    const BufferRef placed = plan.add_constant(Bytes(sizeof(Link)));
    const auto order = blocked_order(conv.groups, conv.group_outputs(), tiling.channels);
    const BufferRef weights = plan.add_constant(packed_weights(task, order));
    link.weight_lines = wrap32(std::ssize(plan.constants.back().bytes()) / LINK_LINE_BYTES);
    const PlacedEpilogue constants = epilogue.place(plan, order);
    link.epilogue = constants.argument;

    // Any buffer will do for a tensor that the layer lacks, and for a lone link's arrivals.
    const auto last_input = [](const Layer& of) {
      return BufferRef{BufferRef::Role::input, of.inputs.size() - 1};
    };
    const BufferRef prologue = is_affine(task.prologue)
                                   ? plan.add_constant(affine_pieces(layer, task.tap_pieces()))
                                   : last_input(layer);
    plan.setup = {{{},
                   "place_link",
                   1,
                   1,
                   {placed, by_value(link), kInput, last_input(task.layer), prologue, kOutput,
                    weights, constants.constants}}};
    plan.launches = {{{},
                      kRunKernel,
                      std::min<int64_t>(link.tiles, device_.compute_units),
                      warps_of(device_) * kWarpItems,
                      {placed, by_value(1), constants.constants}}};
    return plan;
  }

  [[nodiscard]] Program program(DType dtype) const {
    // A try takes a third of a microsecond, and no link is planned that takes a hundredth of these.
    constexpr int64_t kMostTries = 200000;
    Program program = typed_program("nvidia/chain/chain.cl", dtype, dtype, 1);
    define_device(program, device_);
    program.define("FORMS", forms_.text());
    program.define("NORMS", norms_.text());
    program.define("ENDINGS", endings_.text());
    program.define({{"WARPS", warps_of(device_)},
                    {"MOST_TRIES", kMostTries},
                    {"STEP_ROWS", step_rows_},
                    {"ROW_MEANS", row_means_},
                    {"FIRST_STEP_ROW", std::ssize(RescaleConstants::Channel().rows())},
                    {"RAGGED_OUTPUTS", has_ragged_output_ ? 1 : 0}});
    return program;
  }

 private:
  std::string norm_form(const Map& map, const std::string& steps) {
    const int64_t means = row_means_in(map);
    row_means_ = std::max(row_means_, means);
    return formatted("normalise(&tile, grid, {}, {});", norms_.number_of(steps), means);
  }

  const DeviceInfo& device_;
  Cases forms_, norms_, endings_;
  int64_t row_means_ = 0;
  int step_rows_ = 0;
  bool has_ragged_output_ = false;
};

}  // namespace

std::vector<Plan> link_plans(const std::vector<TunedLayer>& layers, const DeviceInfo& device) {
  std::map<DType, Linker> linkers;
  std::vector<Plan> plans;
  plans.reserve(layers.size());
  for (const auto& [layer, tuning] : layers) {
    Linker& linker = linkers.try_emplace(layer->output.dtype, device).first->second;
    plans.push_back(linker.plan(*layer, Tiling::of(tuning)));
  }
  for (size_t i = 0; i < plans.size(); ++i) {
    const DType dtype = layers[i].layer->output.dtype;
    plans[i].setup.front().program = plans[i].launches.front().program =
        linkers.at(dtype).program(dtype);
  }
  return plans;
}

std::optional<Launch> link_in(const Plan& plan) {
  if (plan.launches.size() != 1 || plan.launches.front().kernel != kRunKernel) return std::nullopt;
  return plan.launches.front();
}

std::vector<std::vector<size_t>> runs_of(const StepLinks& steps) {
  std::vector<std::vector<size_t>> runs;
  const Launch* previous = nullptr;
  for (const auto& [step, link] : steps) {
    if (link && (previous == nullptr || previous->program != link->program)) runs.emplace_back();
    if (link) runs.back().push_back(step);
    previous = link ? &*link : nullptr;
  }
  std::erase_if(runs, [](const std::vector<size_t>& run) { return run.size() < 2; });
  return runs;
}

Plan joining_plan(std::span<const Launch> links) {
  Plan plan;
  const BufferRef arrivals = plan.add_constant(Bytes(sizeof(int32_t)));
  const BufferRef table = plan.add_constant(Bytes(links.size() * sizeof(Link)));
  for (size_t i = 0; i < links.size(); ++i) {
    plan.setup.push_back(
        {links[i].program,
         "append_link",
         1,
         1,
         {table, by_value(static_cast<int>(i)), BufferRef{BufferRef::Role::input, i}}});
  }
  plan.launches = {*std::ranges::max_element(links, {}, &Launch::work_groups)};
  plan.launches.front().arguments = {table, by_value(wrap32(std::ssize(links))), arrivals};
  return plan;
}

bool has_given_up(int32_t arrivals) { return arrivals >= CHAIN_GAVE_UP; }

}  // namespace convrun::chain
