// ONNX's own tests, as Debian's libonnx-testdata has them, for every operator that convrun takes.

#include <algorithm>
#include <set>

#include "models/onnx/file.h"
#include "support/catch.h"
#include "support/program.h"

namespace convrun::test {
namespace {

namespace fs = std::filesystem;

const Path kTestData = "/usr/share/libonnx-testdata/data";

// Each must have a case that passes.
const std::vector<std::string> kOperators = split(
    "Conv ConvTranspose QLinearConv ConvInteger Gemm MatMul MatMulInteger QLinearMatMul "
    "BatchNormalization QuantizeLinear DequantizeLinear Relu LeakyRelu PRelu Elu Selu Celu Clip "
    "Sigmoid HardSigmoid HardSwish Tanh Softplus Softsign Abs Neg Sqrt Add Sub Mul Div Sum Mean "
    "MaxPool AveragePool GlobalMaxPool GlobalAveragePool ReduceMean Softmax Concat Pad Reshape "
    "Flatten Squeeze Unsqueeze Transpose DepthToSpace Resize Upsample Shape Constant",
    ' ');
// Their layers are tested on the device elsewhere, where they cost fewer programs.
const std::vector<std::string> kOnReferenceOnly = split(
    "Slice Split Gather Tile Expand SpaceToDepth Erf Exp Log Reciprocal Floor Ceil Round Sign Sin "
    "Cos Min Max Pow Equal Less LessOrEqual Greater GreaterOrEqual And Or Xor Not Where Cast "
    "CastLike ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare "
    "ReduceLogSum ArgMax ArgMin LogSoftmax LayerNormalization InstanceNormalization "
    "DynamicQuantizeLinear ConstantOfShape Size Range GatherND GatherElements ScatterND Einsum Mod "
    "IsNaN ReduceLogSumExp Identity Dropout",
    ' ');

bool has_only_known_operators(const OnnxModel& model, const std::set<std::string>& known) {
  return std::ranges::all_of(model.nodes,
                             [&](const OnnxNode& node) { return known.contains(node.type); });
}

// Cases with one of these in their names must be refused, and not computed wrongly.
const std::vector<std::string_view> kRefused{"_training_mode",
                                             "test_pow_types_float$",
                                             "test_pow_types_int32_",
                                             "test_pow_types_int64_float",
                                             "window_expanded",
                                             "window_symmetric_expanded",
                                             "_bool_inputs",
                                             "_with_argmax_",
                                             "training_dropout",
                                             "dropout_default_mask",
                                             "_diagonal",
                                             "scatternd_add",
                                             "scatternd_m",
                                             "test_identity_opt",
                                             "test_identity_sequence",
                                             "_antialias",
                                             "_not_larger",
                                             "_not_smaller",
                                             "linear_blocked",
                                             "STRING",
                                             "_start_out_of_bounds",
                                             "_shape_zero",
                                             "_allowzero",
                                             "_zero_size",
                                             "_empty_set",
                                             "test_operator_add_broadcast",
                                             "test_operator_add_size1_right",
                                             "test_operator_add_size1_singleton",
                                             "test_operator_addconstant"};

// In ONNX 1.17, these cases' outputs wrap around, or count cells beyond the padding. ONNX Runtime
// differs from them as convrun does. In 1.12, the files of bfloat16 cases say that they hold
// uint16.
const std::vector<std::string_view> kMistaken{
    "BFLOAT16", "test_qlinearmatmul_2D_int8", "test_qlinearmatmul_3D_int8",
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"};

bool is_among(const Path& folder, const std::vector<std::string_view>& parts) {
  return std::ranges::any_of(parts,
                             [name = folder.filename().string() + "$"](std::string_view part) {
                               return name.find(part) != std::string::npos;
                             });
}

struct Tally {
  int passed = 0;
  int refused = 0;
  std::set<std::string> known{kOperators.begin(), kOperators.end()};
  std::set<std::string> untried;
};

void run_case(const Path& folder, const std::string& device, Tally& tally) {
  const OnnxModel model = read_onnx_file(folder / "model.onnx");
  if (!has_only_known_operators(model, tally.known) || is_among(folder, kMistaken)) return;
  INFO(folder.filename().string());
  // The tolerances are those of ONNX's own runner.
  std::string command = formatted("cd '{}' && convrun run ../model.onnx {} --rtol 1e-3 --atol 1e-7",
                                  (folder / "test_data_set_0").string(), device);
  for (size_t i = 0; i < model.inputs.size(); ++i) command += formatted(" --input input_{}.pb", i);
  for (size_t i = 0; i < model.outputs.size(); ++i)
    command += formatted(" --expect output_{}.pb", i);
  const Outcome outcome = Scratch().shell(command);
  INFO(outcome.out << outcome.err);
  const bool is_refused = is_among(folder, kRefused);
  CHECK(outcome.status == (is_refused ? 2 : 0));
  ++(is_refused ? tally.refused : tally.passed);
  if (is_refused) return;
  for (const OnnxNode& node : model.nodes) tally.untried.erase(node.type);
}

void run_cases(const std::string& device, int passing, int refused) {
  REQUIRE(fs::is_directory(kTestData));
  Tally tally;
  if (!device.empty()) tally.known.insert(kOnReferenceOnly.begin(), kOnReferenceOnly.end());
  tally.untried = tally.known;
  for (const char* suite : {"node", "pytorch-converted", "pytorch-operator"}) {
    for (const auto& entry : fs::directory_iterator(kTestData / suite)) {
      run_case(entry.path(), device, tally);
    }
  }
  INFO(join(tally.untried));
  CHECK(tally.untried.empty());
  // Each release of ONNX has more cases. This many are in Debian 12's, which is 1.12.
  if (std::distance(fs::directory_iterator(kTestData / "node"), {}) != 932) return;
  CHECK(tally.passed == passing);
  CHECK(tally.refused == refused);
}

}  // namespace

TEST_CASE("ONNX's backend tests pass on the reference", "[program][onnx_backend]") {
  run_cases("--device reference", 718, 41);
}

TEST_CASE("ONNX's backend tests pass on the device", "[program][onnx_backend]") {
  run_cases("", 335, 9);
}

}  // namespace convrun::test
