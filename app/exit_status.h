#pragma once

#include "harness/result.h"

namespace convrun {

// A batch exits with the highest.
inline constexpr int kExitOk = 0;
inline constexpr int kExitComparisonFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitDeviceFailed = 3;

inline int exit_status(const Error& error) {
  return error.fault() == Fault::device ? kExitDeviceFailed : kExitBadInput;
}

inline int exit_status(const LayerResult& result) {
  if (result.error) return exit_status(*result.error);
  return result.status() == Status::ok ? kExitOk : kExitComparisonFailed;
}

// Its layers' failures have their own.
inline int exit_status(const NetworkResult& result) {
  if (result.error) return exit_status(*result.error);
  return result.is_slower ? kExitComparisonFailed : kExitOk;
}

}  // namespace convrun
