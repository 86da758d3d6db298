#include "variants/probes.h"

#include <algorithm>

#include "core/random.h"
#include "variants/common/program.h"
#include "variants/common/register_tile.h"
#include "variants/common/tensor_cores.h"
#include "variants/cpu/terms.h"
#include "variants/wgmma/launch.h"

namespace convrun {
namespace {

constexpr int64_t kChains = 10;

int64_t lanes_of(const DeviceInfo& device) {
  return device.type == DeviceType::cpu ? cpu_lanes(device) : 2;
}

Program portable_program(const DeviceInfo& device) {
  Program program{"portable/peaks.cl", {}, false};
  program.define("CHAINS", kChains);
  program.define("VECTOR", formatted("float{}", lanes_of(device)));
  return program;
}

Probe float32_probe(const DeviceInfo& device) {
  constexpr int32_t kRounds = 4096;
  const int64_t items = 2048 * device.compute_units;
  Probe probe{{}, static_cast<double>(2 * items * lanes_of(device) * kChains * kRounds)};
  const BufferRef results = probe.plan.add_scratch(items * lanes_of(device) * 4);
  probe.plan.launches.push_back(
      launch_items(portable_program(device), "multiply_add", items, device,
                   {results, by_value(0.7F), by_value(0.3F), by_value(kRounds)}));
  return probe;
}

Probe cpu_bytes_probe(const DeviceInfo& device) {
  constexpr int32_t kRounds = 1 << 17;
  const int64_t items = 32 * device.compute_units;
  const int64_t lanes = cpu_lanes(device);
  const Terms terms = byte_terms(device);
  Program program = typed_program("cpu/peak.cl", DType::uint8, DType::uint8, lanes);
  program.define("CHAINS", kChains);
  define_terms(program, terms, device);
  Probe probe{{},
              static_cast<double>(2 * items * lanes * kChains * kRounds * cells_in_term(terms))};
  const BufferRef results = probe.plan.add_scratch(items * lanes * 4);
  probe.plan.launches.push_back(
      {program, "multiply_terms", items, 1, {results, by_value(0x01020304), by_value(kRounds)}});
  return probe;
}

Probe tensor_core_probe(DType dtype, const DeviceInfo& device) {
  constexpr int64_t kItems = 256;
  constexpr int64_t kColumns = 256;
  constexpr int64_t kOperandBytes = (64 + kColumns) * 128;
  constexpr int32_t kRounds = 512;
  const bool has_wgmma = device.nvidia_sm == 90 && dtype != DType::float32;
  const int64_t sums = has_wgmma ? kColumns / 2 : 32;
  const int64_t work_groups = device.compute_units * (has_wgmma ? 1 : 4);
  Program program = typed_program("nvidia/peak.cl", dtype, dtype, 1);
  program.define({{"SUMS", sums}, {"OPERAND_WORDS", kOperandBytes / 4}, {"SIGNED_INPUT", 1}});
  program.needs_sm_90a = has_wgmma;
  if (has_wgmma) wgmma::define_columns(program, kColumns);

  const int64_t k_bytes = has_wgmma ? 128 : 32;
  const int64_t products = work_groups * kItems * sums * kRounds * k_bytes / size_of(dtype);
  Probe probe{{}, static_cast<double>(2 * products)};
  Plan& plan = probe.plan;
  plan.launches.push_back(
      {program,
       "multiply_matrices",
       work_groups,
       kItems,
       {plan.add_constant(random_tensor(dtype, {kOperandBytes / size_of(dtype)}, 1)),
        plan.add_scratch(work_groups * kItems * 4), by_value(kRounds)}});
  return probe;
}

// A product of float32s is six of bfloat16s, which are as fast as float16s.
Probe split_probe(const DeviceInfo& device) {
  Probe probe = tensor_core_probe(DType::float16, device);
  probe.amount /= 6;
  return probe;
}

}  // namespace

Peak peak_for(const Layer& layer, const DeviceInfo& device) {
  if (has_expansion(layer)) return peak_for(*layer.convolution()->prologue, device);
  if (layer.convolution() != nullptr && !wastes_tensor_cores(layer) &&
      terms_for(layer, device) != Terms::one_float) {
    return Peak::cpu_8bit;
  }
  if (device.nvidia_sm == 90 && layer.convolution() != nullptr && !wastes_tensor_cores(layer) &&
      layer.input().dtype == DType::float32 && math_of(layer) == Math::strict) {
    return Peak::tensor_float32;
  }
  if (device.nvidia_sm < 80 || needs_tensor_core_type(layer) || wastes_tensor_cores(layer) ||
      layer.input().dtype == DType::int16) {
    return Peak::float32;
  }
  if (is_8bit(layer.input().dtype)) return Peak::tensor_8bit;
  return is_16bit_float(layer.input().dtype) ? Peak::tensor_float16 : Peak::tensor_tf32;
}

Probe arithmetic_probe(Peak peak, const DeviceInfo& device) {
  switch (peak) {
    case Peak::tensor_float32: return split_probe(device);
    case Peak::tensor_tf32: return tensor_core_probe(DType::float32, device);
    case Peak::tensor_float16: return tensor_core_probe(DType::float16, device);
    case Peak::tensor_8bit: return tensor_core_probe(DType::int8, device);
    case Peak::cpu_8bit: return cpu_bytes_probe(device);
    case Peak::float32: break;
  }
  return float32_probe(device);
}

Probe copy_probe(const DeviceInfo& device) {
  const int64_t mebibytes =
      std::min({int64_t{256}, device.max_buffer_bytes >> 20, device.global_bytes >> 23});
  const int64_t bytes = std::max<int64_t>(mebibytes, 1) << 20;
  Probe probe{{}, static_cast<double>(2 * bytes)};
  Plan& plan = probe.plan;
  const BufferRef first = plan.add_scratch(bytes);
  const BufferRef second = plan.add_scratch(bytes);
  // Memory that was never written may be one shared page of zeros.
  plan.setup.push_back(
      launch_items(portable_program(device), "copy", bytes / 16, device, {second, first}));
  plan.launches.push_back(
      launch_items(portable_program(device), "copy", bytes / 16, device, {first, second}));
  return probe;
}

}  // namespace convrun
