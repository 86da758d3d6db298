#include "compare/golden_scale.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/parallel.h"

namespace convrun {
namespace {

constexpr int kOctaves = 129;  // all below 1, and then float32's up to 2^128

// Magnitudes that lie together.
struct Cluster {
  int64_t count = 0;
  double least = HUGE_VAL;
  double largest = 0;

  void merge(const Cluster& other) {
    count += other.count;
    least = std::min(least, other.least);
    largest = std::max(largest, other.largest);
  }
};

std::vector<Cluster> octaves_of(const Tensor& tensor) {
  constexpr int64_t kCostOfOne = 10;
  std::vector<Cluster> octaves(kOctaves);
  std::mutex mutex;
  parallel_for(tensor.size(), kCostOfOne, [&](int64_t begin, int64_t end) {
    std::vector<Cluster> own(kOctaves);
    for (int64_t i = begin; i < end; ++i) {
      const double magnitude = std::abs(tensor.at(i));
      if (!std::isfinite(magnitude)) continue;
      own[magnitude < 1 ? 0 : std::ilogb(magnitude) + 1].merge({1, magnitude, magnitude});
    }
    const std::scoped_lock lock(mutex);
    for (int octave = 0; octave < kOctaves; ++octave) octaves[octave].merge(own[octave]);
  });
  return octaves;
}

// In rising order, with a wide gap before each. Nothing small counts as huge, since a softmax or a
// sum that cancels has honest gaps below 1.
std::vector<Cluster> clusters_of(const Tensor& tensor) {
  constexpr double kGap = 128;
  constexpr double kLeastHuge = 512;
  std::vector<Cluster> clusters;
  for (const Cluster& octave : octaves_of(tensor)) {
    if (octave.count == 0) continue;
    if (clusters.empty() || octave.least >= std::max(kGap * clusters.back().largest, kLeastHuge))
      clusters.emplace_back();
    clusters.back().merge(octave);
  }
  return clusters;
}

}  // namespace

double golden_scale(const Tensor& golden) {
  std::vector<Cluster> clusters = clusters_of(golden);
  if (clusters.empty()) return 0;
  for (int64_t below = golden.size(); clusters.size() > 1; clusters.pop_back()) {
    const Cluster& top = clusters.back();
    const double rest = clusters[clusters.size() - 2].largest;
    below -= top.count;
    const bool is_mask = top.largest <= 2 * top.least;
    // As where a filter meets the flat parts of a 16-bit picture.
    const bool rest_is_rounding = top.largest < 0x1p17 && rest < 0x1p-20 * top.largest;
    if (rest_is_rounding || !(is_mask || top.count < below)) break;
    if (rest == 0) return 1;
  }
  return clusters.back().largest;
}

}  // namespace convrun
