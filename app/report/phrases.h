#pragma once

// Words that the reports share.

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

// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names);

// "31.4 dB", or "exact".
std::string decibels(double sqnr_db);

// Why an "ok" proves little: "not compared". Empty for a layer that was compared.
std::string_view caveat_of(Evidence evidence);
// "ok (random data), not compared"
std::string status_in_words(Status status, Evidence evidence, bool has_random_data = false);
std::string status_in_words(const LayerResult& result, bool tells_of_random_data = true);

// Its error, or what its comparisons found, a line at a time.
std::vector<std::string> failure_lines(const LayerResult& result);
// What there is to say of it besides its comparisons and its files.
std::vector<std::string> remarks_on(const LayerResult& result);
// All that the table says under its row.
std::vector<std::string> details_of(const LayerResult& result);

}  // namespace convrun
