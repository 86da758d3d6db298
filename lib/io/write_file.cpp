// Writing a file whole, or not at all.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <random>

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

int close_after(int descriptor, int failure) {
  return ::close(descriptor) != 0 && failure == 0 ? errno : failure;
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
  const Path target = link_target(path);
  if (old != nullptr && ::access(target.c_str(), W_OK) != 0) return errno;
  const Path folder = target.parent_path() / ".";
  std::random_device random;
  const Path temporary = folder / formatted(".convrun-{:x}{:x}.tmp", random(), random());
  const mode_t mode = old != nullptr ? old->st_mode & 0777U : kUsualMode;
  // Where the system allows, the file gets its name once it is complete, so a kill leaves no part.
  int file = ::open(folder.c_str(), O_WRONLY | O_CLOEXEC | O_TMPFILE, mode);
  const std::string unnamed = formatted("/proc/self/fd/{}", file);
  const bool is_named = !is_there(unnamed);
  if (is_named && file >= 0) ::close(file);
  if (is_named) file = ::open(temporary.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode);
  if (file < 0) return errno;

  if (old != nullptr) ::fchmod(file, mode);  // past the umask
  int failure = write_parts(file, parts);
  if (failure == 0 && !is_named &&
      ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    failure = errno;
  }
  failure = close_after(file, failure);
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
  if (S_ISREG(status.st_mode)) return replace_file(path, &status, parts);
  const int stream = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  return stream < 0 ? errno : close_after(stream, write_parts(stream, parts));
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
