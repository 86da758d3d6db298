// The portable kernels in the compilers of Intel's and AMD's GPUs, without the cards.
// scripts/drivers.sh fetches those, and runs this.

#include <map>
#include <nlohmann/json.hpp>

#include "harness/selftest/trials.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/program.h"
#include "support/shorthand.h"
#include "variants/adapter.h"
#include "variants/probes.h"

namespace convrun::test {
namespace {

std::vector<Layer> layers_of_real_sizes() {
  std::vector<Layer> layers;
  for (const DType dtype : {DType::float32, DType::float16, DType::int8}) {
    for (ConvolutionSpec spec : std::vector<ConvolutionSpec>{
             {.inputs = 128, .outputs = 128},
             {.inputs = 128, .outputs = 128, .groups = 128},
             {.kernel = {7, 7}, .inputs = 128, .outputs = 128, .groups = 128}}) {
      spec.dtype = dtype;
      spec.batch = 2;
      spec.size = {56, 56};
      layers.push_back(convolution_trial(spec).layer);
    }
  }
  const Bytes bench = read_file("configs/bench/primitives.json", INT32_MAX);
  const nlohmann::json config = nlohmann::json::parse(as_text(bench));
  for (const nlohmann::json& layer : config["layers"]) {
    const std::string keys = layer.dump();
    layers.push_back(load_layer(keys.substr(1, keys.size() - 2)).layer);
  }
  for (const char* dtype : {"int8", "int16"}) {
    layers.push_back(load_layer(formatted(R"("op": "average_pool", "kernel": 7, "strides": 2,
        "input": {{"shape": [2,56,56,64], "dtype": "{}", "scale": 0.1}})",
                                          dtype))
                         .layer);
  }
  layers.push_back(
      load_layer(R"("op": "softmax", "axis": 1, "input": {"shape": [64,21,4096]})").layer);
  return layers;
}

// What a variant would run by default: the first program of each file and type, and of a
// convolution each one.
std::map<std::string, Program> portable_programs(const DeviceInfo& gpu) {
  std::map<std::string, Program> programs;
  const auto add = [&](const Plan& plan, const std::string& tuning) {
    for (const Launch& launch : plan.launches) {
      const auto& defines = launch.program.defines;
      const std::string type = defines.contains("INPUT") ? defines.at("INPUT") : "";
      programs.emplace(formatted("{} {} {}", launch.program.file, type, tuning), launch.program);
    }
  };
  for (const Layer& layer : layers_of_real_sizes()) {
    for (const Choice& choice : choose_kernels(layer, gpu, "portable")) {
      if (layer.convolution() != nullptr && layer.convolution()->groups > 1 &&
          choice.variant->name().find("depthwise") == std::string::npos)
        continue;
      add(adapted_plan(*choice.variant, layer, gpu, choice.tuning),
          layer.convolution() == nullptr ? "" : to_string(choice.tuning));
    }
  }
  add(copy_probe(gpu).plan, "");
  return programs;
}

// `spills` prints something for a program that does.
void check_compiles(const DeviceInfo& gpu, const std::string& compile, const std::string& spills) {
  for (const auto& [name, program] : portable_programs(gpu)) {
    const Scratch scratch;
    scratch.write("program.cl", source_of(program));
    const Outcome compiled = scratch.shell(compile);
    INFO(name << "\n" << compiled.out << compiled.err);
    REQUIRE(compiled.status == 0);
    const std::string fault = scratch.shell(spills).out;
    INFO(fault);
    CHECK(fault.empty());
  }
}

}  // namespace

TEST_CASE("portable kernels compile for Intel's Xe without spills", "[.intel_gpu]") {
  DeviceInfo gpu = made_up_device(DeviceType::gpu);
  gpu.platform = "Intel(R) OpenCL Graphics";
  gpu.compute_units = 96;
  gpu.max_work_group = 512;
  gpu.local_bytes = 65536;
  gpu.extensions = "cl_khr_integer_dot_product";
  check_compiles(gpu,
                 "ocloc compile -file program.cl -device tgllp --format zebin -output_no_suffix "
                 "-output program -options '-w -DIN_SLICES -cl-std=CL3.0'",
                 "grep -ah 'spill_size: *[1-9]' program program.bin");
}

TEST_CASE("portable kernels compile for AMD's RDNA without spills", "[.amd_gpu]") {
  DeviceInfo gpu = made_up_device(DeviceType::gpu);
  gpu.platform = "AMD Accelerated Parallel Processing";
  gpu.compute_units = 40;
  gpu.max_work_group = 256;
  gpu.local_bytes = 65536;
  check_compiles(gpu,
                 "clang -x cl -O3 -w -DIN_SLICES -target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib "
                 "-cl-no-stdinc -include opencl-c.h -Xclang -mlink-builtin-bitcode "
                 "-Xclang /usr/lib/clc/amdgcn--amdhsa.bc -S program.cl",
                 "grep 'vgpr_spill_count: *[1-9]' program.s");
}

}  // namespace convrun::test
