#include "commands.h"
#include "exit_status.h"
#include "opencl/drivers.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "runtime/device_choice.h"

namespace convrun {

int devices_command(bool json) {
  const std::vector<DeviceInfo> devices = list_devices();
  const size_t chosen = find_device(devices, "");
  for (const std::string& failure : drivers_that_fail()) print_note("warning: " + failure);
  if (json) {
    print_line(devices_as_json(devices, chosen));
    return kExitOk;
  }
  for (size_t index = 0; index < devices.size(); ++index) {
    const DeviceInfo& device = devices[index];
    print_line(printable(formatted("{} {}  {}  {}{}", index == chosen ? '*' : ' ', index,
                                   kDeviceTypeNames.of(device.type), device.name,
                                   index == chosen ? " (default)" : "")));
    print_line(printable(formatted("          {}, driver {}, {}, {} MiB", device.platform,
                                   device.driver, counted(device.compute_units, "compute unit"),
                                   device.global_bytes >> 20)));
  }
  print_line("  reference: plain C++, without OpenCL");
  if (devices[chosen].type != DeviceType::gpu)
    print_note("there is no GPU, or its OpenCL driver is not installed.");
  return kExitOk;
}

}  // namespace convrun
