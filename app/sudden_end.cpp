#include "sudden_end.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "exit_status.h"
#include "opencl/drivers.h"

namespace convrun {
namespace {

constexpr int kUnsettled = -1;
std::atomic<int> settled_status = kUnsettled;
std::array<char, 256> sudden_end_remedy;  // it outlasts every destructor

// It may run in a signal handler, and without memory.
[[noreturn]] void end_suddenly(std::string_view problem) {
  for (const std::string_view part : {std::string_view("convrun: error: "), problem,
                                      std::string_view(sudden_end_remedy.data())}) {
    if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
  }
  ::_exit(kExitDeviceFailed);
}

void on_crash(int signal) {
  if (settled_status != kUnsettled) ::_exit(settled_status);
  if (drivers_are_loaded) {
    end_suddenly(signal == SIGABRT ? "the OpenCL driver aborted the run. "
                                   : "the run crashed, most likely in the OpenCL driver. ");
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_exit_call() {
  if (settled_status != kUnsettled) return;
  std::fflush(stdout);
  end_suddenly("the OpenCL driver ended the run. ");
}

}  // namespace

void catch_sudden_ends() {
  const std::string remedy =
      driver_remedy(
          "Check that memory is free, and that the disk with its cache (under ~/.cache, or "
          "POCL_CACHE_DIR) has room; or try another --kernel or --device.") +
      '\n';
  remedy.copy(sudden_end_remedy.data(), sudden_end_remedy.size() - 1);
  std::atexit(on_exit_call);
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    // A sanitizer has its own.
    struct sigaction present {};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler == SIG_DFL) std::signal(signal, on_crash);
  }
}

int settled(int status) {
  std::fflush(stdout);
  return settled_status = status;
}

}  // namespace convrun

// Libraries call this in place of the C library's. PoCL can abort while it starts, when LLVM's
// handler of SIGABRT hides the program's own.
extern "C" void abort() noexcept {
  convrun::on_crash(SIGABRT);
  ::_exit(convrun::kExitDeviceFailed);
}
