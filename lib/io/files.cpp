#include "io/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace convrun {
namespace {

namespace fs = std::filesystem;

std::string reason(int code) { return lowercase(std::generic_category().message(code)); }

// Closes the descriptor, and returns 0 or the first errno.
int write_and_close(int descriptor, std::initializer_list<std::span<const std::byte>> parts) {
  if (descriptor < 0) return errno;
  int failure = 0;
  for (auto part : parts) {
    while (!part.empty() && failure == 0) {
      const ssize_t written = ::write(descriptor, part.data(), part.size());
      if (written >= 0) {
        part = part.subspan(written);
      } else if (errno != EINTR) {
        failure = errno;
      }
    }
  }
  if (::close(descriptor) != 0 && failure == 0) failure = errno;
  return failure;
}

// Through links, so that a link stays one, even if its target is yet to be made.
Path link_target(Path path) {
  constexpr int kMaxLinks = 40;
  std::error_code code;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, code); ++links) {
    path = path.parent_path() / fs::read_symlink(path, code);
  }
  return path;
}

int replace_file(const Path& path, const struct stat* old,
                 std::initializer_list<std::span<const std::byte>> parts) {
  static std::atomic<int> serial;
  const Path target = link_target(path);
  if (old != nullptr && ::access(target.c_str(), W_OK) != 0) return errno;
  const Path temporary =
      target.parent_path() / formatted(".convrun-{}-{}.tmp", ::getpid(), ++serial);
  const int descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0666);
  if (descriptor >= 0 && old != nullptr) ::fchmod(descriptor, old->st_mode & 0777U);
  int failure = write_and_close(descriptor, parts);
  if (failure == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) failure = errno;
  if (failure != 0) ::unlink(temporary.c_str());
  return failure;
}

}  // namespace

InputFile::InputFile(const Path& path)
    : file_(path == "-" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"),
            std::fclose) {
  if (!file_) throw Error("cannot be read: " + reason(errno), "Check the path.");
  struct stat status {};
  if (::fstat(::fileno(file_.get()), &status) == 0) bytes_left_ = status.st_size;
}

Bytes InputFile::read(uint64_t count) {
  constexpr uint64_t kStep = 1U << 16U;
  Bytes bytes;
  while (bytes.size() < count) {
    const size_t before = bytes.size();
    // One byte more than is known to be there finds the end without growing again.
    const uint64_t step = std::min(count - before, bytes_left_ > 0 ? bytes_left_ + 1 : kStep);
    bytes.resize(before + step);
    const size_t got = std::fread(&bytes[before], 1, step, file_.get());
    if (std::ferror(file_.get()) != 0) {
      throw Error("cannot be read: " + reason(errno), "Check the path.");
    }
    bytes.resize(before + got);
    bytes_left_ -= std::min<uint64_t>(bytes_left_, got);
    if (got < step) break;
  }
  return bytes;
}

Bytes read_file(const Path& path, uint64_t limit) {
  std::error_code code;
  const bool known_too_large = fs::file_size(path, code) > limit && !code;
  Bytes bytes = known_too_large ? Bytes() : InputFile(path).read(limit + 1);
  if (known_too_large || bytes.size() > limit) {
    throw Error(formatted("is larger than the limit of {} MiB for its kind", limit >> 20U),
                "Keep large data in .npy files.");
  }
  return bytes;
}

void write_file(const Path& path, std::initializer_list<std::span<const std::byte>> parts) {
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  // /dev/stdout may lead to a regular file, which the shell holds open.
  const bool is_stream =
      path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd";
  const int failure = exists && (!S_ISREG(status.st_mode) || is_stream)
                          ? write_and_close(::open(path.c_str(), O_WRONLY | O_APPEND), parts)
                          : replace_file(path, exists ? &status : nullptr, parts);
  if (failure == 0) return;
  throw Error("cannot be written: " + reason(failure),
              failure == ENOENT ? "Create its folder first." : "Choose another path, or make room.")
      .in(path.string());
}

void write_file(const Path& path, std::string_view text) {
  write_file(path, {std::as_bytes(std::span(text))});
}

void create_folder(const Path& path) {
  std::error_code code;
  fs::create_directories(path, code);
  if (code) {
    throw Error("cannot be created: " + reason(code.value()), "Choose another folder.")
        .in(path.string());
  }
}

std::vector<Path> list_folder(const Path& folder,
                              std::initializer_list<std::string_view> extensions) {
  std::error_code code;
  std::vector<Path> paths;
  for (const auto& entry : fs::directory_iterator(folder, code)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    const bool wanted =
        std::find(extensions.begin(), extensions.end(), extension_of(entry)) != extensions.end();
    std::error_code ignored;
    if (wanted && !hidden && !entry.is_directory(ignored)) paths.push_back(entry);
  }
  if (code) {
    throw Error("cannot be listed: " + reason(code.value()), "Check the path.").in(folder.string());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string extension_of(const Path& path) { return lowercase(path.extension().string()); }

Path resolved(const Path& path) {
  std::error_code code;
  const Path canonical = fs::weakly_canonical(fs::absolute(path, code), code);
  return code ? path : canonical;
}

bool is_same_file(const Path& first, const Path& second) {
  std::error_code code;
  if (!fs::exists(first, code)) return resolved(first) == resolved(second);
  return fs::is_regular_file(first, code) && fs::equivalent(first, second, code);
}

}  // namespace convrun
