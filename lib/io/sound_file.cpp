#include "io/sound_file.h"

#include <dlfcn.h>
#include <sndfile.h>

#include <map>

#include "core/error.h"

namespace convrun {
namespace {

// Debian has no static libsndfile. Linked, it and its seven codecs would be needed to start at all.
template <typename Function>
Function* from_libsndfile(const char* name) {
  static void* const library = ::dlopen("libsndfile.so.1", RTLD_NOW);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw Error("reading it needs libsndfile", "Install the package libsndfile1.");
  return reinterpret_cast<Function*>(function);
}
#define SNDFILE_CALL(name) from_libsndfile<decltype(name)>(#name)

// libsndfile would read the part that is there, and say nothing.
void require_whole(SNDFILE* file, const SF_INFO& info) {
  static const std::map<int, int> widths{
      {SF_FORMAT_PCM_U8, 1}, {SF_FORMAT_ULAW, 1},   {SF_FORMAT_ALAW, 1},  {SF_FORMAT_PCM_16, 2},
      {SF_FORMAT_PCM_24, 3}, {SF_FORMAT_PCM_32, 4}, {SF_FORMAT_FLOAT, 4}, {SF_FORMAT_DOUBLE, 8}};
  const int container = info.format & SF_FORMAT_TYPEMASK;
  const auto width = widths.find(info.format & SF_FORMAT_SUBMASK);
  if ((container != SF_FORMAT_WAV && container != SF_FORMAT_WAVEX) || width == widths.end())
    throw Error("is compressed, or no WAV file", "Save it as WAV, with PCM or float samples.");
  SF_CHUNK_INFO chunk{"data", 4, 0, nullptr};
  const SF_CHUNK_ITERATOR* found = SNDFILE_CALL(sf_get_chunk_iterator)(file, &chunk);
  if (found != nullptr) SNDFILE_CALL(sf_get_chunk_size)(found, &chunk);
  const int64_t stated = chunk.datalen / (width->second * info.channels);
  if (stated <= info.frames) return;
  throw Error(formatted("is cut short: its header states {} samples, and {} are there", stated,
                        info.frames),
              "Save it again, to a file and not through a pipe.");
}

}  // namespace

Sound read_sound_file(const Path& path) {
  constexpr int64_t kMostSamples = int64_t{1} << 28;
  InputFile(path).read(0);  // throws what any reader says of a missing file
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file(
      SNDFILE_CALL(sf_open)(path.c_str(), SFM_READ, &info), SNDFILE_CALL(sf_close));
  if (!file) throw Error("is no readable WAV file", SNDFILE_CALL(sf_strerror)(nullptr));
  require_whole(file.get(), info);
  if (info.frames == 0) throw Error("has no samples", "Save it again.");
  const Shape shape{info.frames, info.channels};
  element_count(shape, kMostSamples);  // throws past the limit
  Tensor samples(DType::float32, shape);
  auto* data = reinterpret_cast<float*>(samples.writable_bytes().data());
  if (SNDFILE_CALL(sf_readf_float)(file.get(), data, info.frames) != info.frames)
    throw Error("is cut short", "Save it again.");
  return {samples, info.samplerate};
}

#undef SNDFILE_CALL

}  // namespace convrun
