// Choices that are made before anything runs, on devices that are made up.

#include "harness/selection.h"
#include "runtime/device_choice.h"
#include "runtime/kernel_choice.h"
#include "support/catch.h"
#include "support/made_up.h"
#include "support/shorthand.h"

namespace convrun::test {
namespace {

DeviceInfo made_up(const std::string& name, DeviceType type, int64_t compute_units,
                   int nvidia_sm = 0) {
  DeviceInfo device = made_up_device(type, nvidia_sm);
  device.name = name;
  device.compute_units = compute_units;
  return device;
}

Layer dense_layer(const std::string& dtype, const std::string& op = "conv2d") {
  const std::string scale = dtype == "int8" ? R"(, "scale": 0.1)" : "";
  return load_layer(formatted(R"("op": "{0}", "pads": 1, "strides": 2,
      "input": {{"shape": [8, 56, 56, 64], "dtype": "{1}"{2}}},
      "weights": {{"shape": [64, 3, 3, 64]{2}}})",
                              op, dtype, scale))
      .layer;
}

// A capital letter takes the output of the entry before it.
Batch batch_of(const std::vector<std::string>& names) {
  Batch batch(names.size());
  for (size_t entry = 0; entry < names.size(); ++entry) {
    batch[entry].name = names[entry];
    if (lowercase(names[entry]) != names[entry]) batch[entry].producers = {entry - 1};
  }
  return batch;
}

// For each entry: selected is *, feeding another +, and skipped a dot.
std::string parts(const Batch& batch, const Selection& selection) {
  std::string marks;
  for (const Part part : select_entries(batch, selection)) {
    marks += std::string_view(".+*")[static_cast<size_t>(part)];
  }
  return marks;
}

}  // namespace

TEST_CASE("a software rasteriser is the default only where it is alone", "[harness]") {
  const DeviceType type = GENERATE(DeviceType::cpu, DeviceType::gpu);
  const DeviceInfo rasteriser = made_up("llvmpipe (LLVM 15.0.6, 256 bits)", type, 8);
  CHECK(find_device({rasteriser, made_up("Small CPU", DeviceType::cpu, 2)}, "") == 1);
  CHECK(find_device({rasteriser}, "") == 0);
}

TEST_CASE("a device is found by index, type or name, and the best GPU by default", "[harness]") {
  std::vector<DeviceInfo> devices{made_up("Many-core CPU", DeviceType::cpu, 256),
                                  made_up("Built-in Graphics", DeviceType::gpu, 192),
                                  made_up("Card 4090", DeviceType::gpu, 128)};
  devices[1].shares_host_memory = true;
  CHECK(find_device(devices, "") == 2);
  CHECK(find_device(devices, "GPU") == 2);
  CHECK(find_device(devices, "cpu") == 0);
  CHECK(find_device(devices, "1") == 1);
  CHECK(find_device(devices, "built-in") == 1);
  CHECK(find_device(devices, "4090") == 2);
  CHECK(error_of([&] { find_device(devices, "3"); }) == Containing{"Use 0 (Many-core CPU), 1"});
  devices.resize(1);
  CHECK(find_device(devices, "") == 0);
  CHECK(error_of([&] { find_device(devices, "gpu"); }) == Containing{"no such device"});
}

TEST_CASE("tensor cores are chosen where there are some, unless refused", "[harness]") {
  const Layer layer =
      dense_layer(GENERATE("float16", "int8"), GENERATE("conv2d", "transpose_conv2d"));
  const auto is_portable = [&](int nvidia_sm, const std::string& request) {
    const DeviceInfo device = made_up("GPU", DeviceType::gpu, 100, nvidia_sm);
    return choose_kernels(layer, device, request).front().variant->is_portable();
  };
  CHECK_FALSE(is_portable(80, ""));
  CHECK_FALSE(is_portable(90, ""));
  CHECK(is_portable(90, "portable"));
  CHECK(is_portable(75, ""));
  CHECK(is_portable(0, ""));
}

TEST_CASE("a forced kernel is used, or fails with its reason", "[harness]") {
  const DeviceInfo ampere = made_up("GPU", DeviceType::gpu, 100, 80);
  const DeviceInfo cpu = made_up("CPU", DeviceType::cpu, 8);
  const std::vector<Choice> forced = choose_kernels(dense_layer("int8"), ampere, "portable_direct");
  REQUIRE(forced.size() == 1);
  CHECK(forced.front().variant->name() == "portable_direct");
  CHECK(error_of([&] { choose_kernels(dense_layer("int8"), cpu, "nvidia_mma"); }) ==
        Containing{"needs an NVIDIA GPU"});
  CHECK(error_of([&] { choose_kernels(dense_layer("float32"), ampere, "nvidia_mma"); }) ==
        Containing{"tf32"});
  CHECK(error_of([] { check_kernel_request("nvidia_ma"); }) ==
        Containing{R"(Did you mean "nvidia_mma"?)"});
}

TEST_CASE("plans keep within a small device's work-groups", "[harness]") {
  DeviceInfo device = made_up("Small", GENERATE(DeviceType::gpu, DeviceType::cpu), 2);
  device.max_work_group = GENERATE(1, 64);
  device.local_bytes = 16384;
  const Layer layer = dense_layer(GENERATE("float32", "int8"));
  for (const Choice& choice : choose_kernels(layer, device, "")) {
    CAPTURE(choice.variant->name());
    const Plan plan = choice.variant->plan(layer, device, choice.tuning);
    CHECK_FALSE(plan.launches.empty());
    for (const Launch& launch : plan.launches) {
      CHECK(launch.work_group_size <= device.max_work_group);
      CHECK(source_of(launch.program) == Containing{launch.kernel});
    }
  }
}

TEST_CASE("a filter selects layers, and runs those that feed them", "[harness]") {
  const Batch batch = batch_of({"a1", "B1", "C2", "d2", "e[pads=1]"});
  CHECK(parts(batch, {}) == "*****");
  CHECK(parts(batch, {{"?2"}, ""}) == "++**.");
  CHECK(parts(batch, {{"B1", "[de]2"}, ""}) == "+*.*.");
  CHECK(parts(batch, {{"*[pads=1]"}, ""}).back() == '*');
  CHECK(error_of([&] { parts(batch, {{"a1", "z*"}, ""}); }) == Containing{"z*: matches no layer"});
}

TEST_CASE("shards share out whole chains, each once", "[harness]") {
  const Batch batch = batch_of({"a", "B", "c", "d", "E"});
  CHECK(parts(batch, {{}, "1/2"}) == "**.**");
  CHECK(parts(batch, {{}, "2/2"}) == "..*..");
  CHECK(error_of([&] { parts(batch, {{}, "4/4"}); }) == Containing{"is empty"});
  for (const std::string shard : {"0/2", "3/2", "1", "1/2/3", "a/b", "-1/2"}) {
    CHECK(error_of([&] { parts(batch, {{}, shard}); }) == Containing{"is not a shard"});
  }
}

TEST_CASE("names become safe, short and distinct stems", "[harness]") {
  CHECK(join(file_stems(batch_of({"a/b", "a_b", "A_B", "../up", "-x", "a_b", "猫"})), " ") ==
        "a_b_2 a_b A_B_3 ___up _x a_b_4 猫");
  const std::string long_name = std::string(99, 'x') + "猫";
  const std::vector<std::string> stems = file_stems(batch_of({long_name + "1", long_name + "2"}));
  CHECK(stems[0] == std::string(99, 'x'));
  CHECK(stems[1] == std::string(99, 'x') + "_2");
}

}  // namespace convrun::test
