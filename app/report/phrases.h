#pragma once

// Words that the table and the JUnit report share.

#include <string>
#include <vector>

#include "harness/result.h"

namespace convrun {

// About three significant digits, and never an exponent.
std::string amount(double value);

// "12.3 us", "4.56 ms", "7.89 s"
std::string duration(double microseconds);

// "+3.1% against the baseline's 12.3 us"
std::string against_baseline(const Timing& timing, double baseline_us);

// What the layer's comparisons found, a line at a time. Failures come first.
std::vector<std::string> findings(const LayerResult& result);

}  // namespace convrun
