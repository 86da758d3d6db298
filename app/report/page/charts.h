#pragma once

// The page's charts, each a <figure> with inline SVG. One that has nothing to show is empty.

#include <string>

#include "report/record.h"

namespace convrun {

std::string time_chart(const Record& record);
std::string accuracy_chart(const Record& record);
std::string roofline_chart(const Record& record);

}  // namespace convrun
