#pragma once

// Layers as a graph's passes leave them.

#include "harness/selftest/random_layers.h"
#include "nvidia/prologue.h"

namespace convrun {

// The convolution, then a constant for each channel, a residual with its ReLU, and a swish that is
// written out. With `has_views`, each tensor whose rows allow it lies within a wider one.
Trial fused_trial(const ConvolutionSpec& spec, bool has_views);

// The same convolution behind a prologue. Its channels are last.
Trial with_prologue(Trial trial, Prologue form);

// A depthwise convolution behind an expansion from so many inputs. Both have the spec's activation.
// The expansion's sums are exact, so that its results do not depend on their order.
Trial expansion_trial(const ConvolutionSpec& spec, int64_t inputs);

}  // namespace convrun
