// Writing a file whole, or not at all.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>

#include "io/files.h"

namespace convrun {
namespace {

using Parts = std::initializer_list<std::span<const std::byte>>;

constexpr mode_t kUsualMode = 0666;

// These functions return 0, or an errno.
int write_parts(int descriptor, Parts parts) {
  for (auto part : parts) {
    while (!part.empty()) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      if (written < 0 && errno != EINTR) return errno;
      if (written > 0) part = part.subspan(written);
    }
  }
  return 0;
}

int write_named(const Path& path, int flags, mode_t mode, Parts parts) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, mode);
  if (descriptor < 0) return errno;
  const int failure = write_parts(descriptor, parts);
  return ::close(descriptor) != 0 && failure == 0 ? errno : failure;
}

// The file has no name until it is complete, so a killed process leaves no part of it behind.
// Nothing is returned where the system lacks such files, as on NFS or without /proc.
std::optional<int> write_unnamed(const Path& path, mode_t mode, Parts parts) {
  const Path folder = path.has_parent_path() ? path.parent_path() : ".";
  const int descriptor = ::open(folder.c_str(), O_WRONLY | O_CLOEXEC | O_TMPFILE, mode);
  if (descriptor < 0) return std::nullopt;
  const int failure = write_parts(descriptor, parts);
  const std::string self = formatted("/proc/self/fd/{}", descriptor);
  const bool is_settled = failure != 0 || ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, path.c_str(),
                                                   AT_SYMLINK_FOLLOW) == 0;
  if (::close(descriptor) != 0 && failure == 0) return errno;
  return is_settled ? std::optional(failure) : std::nullopt;
}

// Through links, so that a link stays one, even if its target is yet to be made.
Path link_target(Path path) {
  constexpr int kMaxLinks = 40;
  std::error_code code;
  for (int links = 0; links < kMaxLinks && std::filesystem::is_symlink(path, code); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, code);
  }
  return path;
}

int replace_file(const Path& path, const struct stat* old, Parts parts) {
  static std::atomic<int> serial;
  const Path target = link_target(path);
  if (old != nullptr && ::access(target.c_str(), W_OK) != 0) return errno;
  // Containers that share a folder also share process numbers.
  static const auto token = std::chrono::system_clock::now().time_since_epoch().count();
  const Path temporary =
      target.parent_path() / formatted(".convrun-{}-{:x}-{}.tmp", ::getpid(), token, ++serial);
  const mode_t mode = old != nullptr ? old->st_mode & 0777U : kUsualMode;
  const std::optional<int> unnamed = write_unnamed(temporary, mode, parts);
  int failure = unnamed ? *unnamed : write_named(temporary, O_CREAT | O_EXCL, mode, parts);
  if (failure == 0 && old != nullptr) ::chmod(temporary.c_str(), mode);  // past the umask
  if (failure == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) failure = errno;
  if (failure != 0) ::unlink(temporary.c_str());
  return failure;
}

// /dev/stdout may lead to a regular file. Opened again, it would be written from another place.
std::optional<int> descriptor_named(const Path& path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

int write_anywhere(const Path& path, Parts parts) {
  if (const std::optional<int> open = descriptor_named(path)) return write_parts(*open, parts);
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    return errno == ENOENT ? replace_file(path, nullptr, parts) : errno;
  }
  return S_ISREG(status.st_mode) ? replace_file(path, &status, parts)
                                 : write_named(path, 0, 0, parts);
}

}  // namespace

void write_file(const Path& path, Parts parts) {
  const int failure = write_anywhere(path, parts);
  if (failure == 0) return;
  throw Error("cannot be written: " + errno_text(failure),
              failure == ENOENT ? "Create its folder first." : "Choose another path, or make room.")
      .in(path.string());
}

void write_file(const Path& path, std::string_view text) {
  write_file(path, {std::as_bytes(std::span(text))});
}

}  // namespace convrun
