#pragma once

// Changes that the command line makes to configs.

#include <string>
#include <vector>

#include "config/json_document.h"

namespace convrun {

struct Setting {
  std::string key;    // dotted
  std::string value;  // JSON, or a bare word
};

// "KEY=VALUE"
Setting parse_setting(const std::string& text);

// "[1,56,56,64]", with or without the brackets.
Shape parse_shape(const std::string& text);

// Every combination of the values of "KEY=[V,...]" arguments. No argument gives one, empty.
std::vector<std::vector<Setting>> expand_sweeps(const std::vector<std::string>& sweeps);

// Paths are taken from the working directory, and null removes the key. `fed_by_layer` says that
// the layer takes an earlier one's output, which no setting replaces.
void apply_setting(Json& layer, const Setting& setting, bool fed_by_layer);

void replace_input_file(Json& layer, const Path& file);

}  // namespace convrun
