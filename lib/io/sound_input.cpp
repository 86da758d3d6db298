#include <algorithm>

#include "core/error.h"
#include "io/sound_file.h"
#include "numerics/stored_values.h"

namespace convrun {
namespace {

struct SoundAxes {
  size_t time = 0;
  std::optional<size_t> channels;
};

// The first of several axes is the batch, unless it is a long one. Of the rest, time is the open
// or the longer one.
SoundAxes sound_axes(const Shape& shape, bool channels_first) {
  constexpr int64_t kMostChannels = 8;
  std::vector<size_t> axes;
  for (size_t axis = shape.size() > 1 ? 1 : 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  if (axes.empty() && !shape.empty()) return {0, {}};
  if (axes.size() == 1) return {axes.front(), {}};
  if (axes.size() == 2) {
    const auto is_few = [&](size_t axis) {
      return shape[axis] > 0 && shape[axis] <= kMostChannels;
    };
    if (is_few(axes[0]) != is_few(axes[1])) channels_first = is_few(axes[0]);
    const SoundAxes found{axes[channels_first ? 1 : 0], axes[channels_first ? 0 : 1]};
    if (shape[*found.channels] <= kMostChannels) return found;
  }
  throw Error(formatted("a sound's samples do not fit the shape {}", to_string(shape)),
              "If the input is a spectrogram, give that as .npy.");
}

}  // namespace

Tensor sound_to_tensor(const Sound& sound, const TensorInfo& input, bool channels_first,
                       Rounding rounding, std::vector<std::string>& notes) {
  if (!is_float(input.dtype) && !input.quantization.has_scale()) {
    throw Error(formatted("samples from -1 to 1 do not fit {}", name_of(input.dtype)),
                "Use a float input, or one with a scale.");
  }
  const int64_t frames = sound.samples.shape()[0];
  const int64_t channels = sound.samples.shape()[1];
  Shape shape = input.shape;
  const SoundAxes axes = sound_axes(shape, channels_first);
  if (shape[axes.time] < 1) shape[axes.time] = frames;
  if (axes.channels && shape[*axes.channels] < 1) shape[*axes.channels] = channels;
  for (int64_t& size : shape) size = std::max<int64_t>(size, 1);
  const int64_t wanted = axes.channels ? shape[*axes.channels] : 1;
  if (wanted != channels && wanted != 1 && channels != 1) {
    throw Error(formatted("has {} channels, and the input takes {}", channels, wanted),
                "Mix it to that many.");
  }
  notes.push_back(formatted("the sound has {} at {} Hz in {}{}; as {}{}.",
                            counted(frames, "sample"), sound.rate, counted(channels, "channel"),
                            wanted < channels ? ", which are averaged" : "", name_of(input.dtype),
                            to_string(shape)));
  if (shape[axes.time] != frames) {
    notes.push_back(formatted("warning: the input takes {}, so the sound is {}.",
                              counted(shape[axes.time], "sample"),
                              shape[axes.time] < frames ? "cut" : "padded with silence"));
  }

  const auto sample = [&](int64_t frame, int64_t channel) {
    if (frame >= frames) return 0.0;
    if (wanted == channels) return sound.samples.at(frame * channels + channel);
    double sum = 0;
    for (int64_t each = 0; each < channels; ++each)
      sum += sound.samples.at(frame * channels + each);
    return sum / static_cast<double>(channels);
  };
  Tensor tensor(DType::float32, shape);
  const Shape strides = strides_of(shape);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.set(i, sample(i / strides[axes.time] % shape[axes.time],
                         axes.channels ? i / strides[*axes.channels] % wanted : 0));
  }
  return stored_values(tensor, input, rounding);
}

}  // namespace convrun
