#pragma once

// The reports other than the table. Users' names stay text in each.

#include <string>
#include <vector>

#include "report/record.h"

namespace convrun {

std::string as_json(const Record& record);
std::string as_csv(const Record& record);
std::string as_junit(const Record& record);
std::string as_html(const Record& record);
std::string as_markdown(const Record& record);

std::string devices_as_json(const std::vector<DeviceInfo>& devices, size_t default_index);

}  // namespace convrun
