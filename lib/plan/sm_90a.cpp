#include "plan/sm_90a.h"

#include "core/error.h"
#include "core/text.h"

namespace convrun {

std::string retarget_to_sm_90a(const std::string& ptx) {
  constexpr std::string_view kMarker = "//90a ";
  constexpr std::string_view kTarget = ".target sm_90";
  std::string result;
  bool retargeted = false;
  bool uncovered = false;
  for (std::string line : split(ptx.substr(0, ptx.find('\0')), '\n')) {
    if (line.starts_with(kTarget)) {
      if (!line.starts_with(".target sm_90a")) line.insert(kTarget.size(), 1, 'a');
      retargeted = true;
    }
    if (const size_t marker = line.find(kMarker); marker != std::string::npos) {
      line.erase(marker, kMarker.size());
      uncovered = true;
    }
    // One work-group has a multiprocessor to itself, so ptxas need not spare registers.
    if (line.starts_with(".reqntid")) line += "\n.minnctapersm 1";
    result += line + '\n';
  }
  if (!retargeted || !uncovered) {
    throw Error("this driver's program binary is not PTX for sm_90 with its comments kept",
                "Use --kernel nvidia_mma.", Fault::device);
  }
  return result;
}

}  // namespace convrun
