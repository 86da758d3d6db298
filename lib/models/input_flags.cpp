#include "models/input_flags.h"

#include <algorithm>
#include <charconv>

#include "io/tensor_file.h"

namespace convrun {
namespace {

// The input that "NAME=VALUE" names, and the value.
std::optional<std::pair<size_t, std::string>> named_input(const std::vector<DeclaredInput>& inputs,
                                                          const std::string& text) {
  for (const auto field : {&DeclaredInput::name, &DeclaredInput::alias}) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const std::string& name = inputs[index].*field;
      if (!name.empty() && text.starts_with(name + "="))
        return {{index, text.substr(name.size() + 1)}};
    }
  }
  return std::nullopt;
}

Error no_such_input(const std::vector<DeclaredInput>& inputs, const std::string& text) {
  std::vector<std::string_view> names;
  for (const DeclaredInput& input : inputs) {
    names.emplace_back(input.name);
    if (!input.alias.empty()) names.emplace_back(input.alias);
  }
  return Error("the model has no such input", suggest(text.substr(0, text.find('=')), names));
}

// Empty, unless the archive has a tensor of the input's name.
Path member_for(const DeclaredInput& input, const Path& archive) {
  if (!is_archive(archive)) return {};
  const std::vector<std::string> keys = keys_in(archive);
  for (const std::string& name : {input.name, input.alias}) {
    if (!name.empty() && std::ranges::count(keys, name) > 0) return with_key(archive, name);
  }
  return {};
}

// numpy.savez numbers the arrays that it is given without names.
std::vector<Path> numbered_members(const Path& file) {
  if (!is_archive(file)) return {file};
  const std::vector<std::string> keys = keys_in(file);
  std::vector<Path> members;
  for (const std::string& key : keys) {
    if (key != formatted("arr_{}", members.size())) return {file};
    members.push_back(with_key(file, key));
  }
  return members.empty() ? std::vector{file} : members;
}

// "1x3x224x224", or as a list.
Shape parse_sizes(std::string text) {
  std::erase_if(text, [](char letter) { return std::strchr("[]() ", letter) != nullptr; });
  text = lowercase(text);
  std::ranges::replace(text, ',', 'x');
  Shape shape;
  for (const std::string& word : split(text, 'x')) {
    const char* end = word.data() + word.size();
    if (std::from_chars(word.data(), end, shape.emplace_back()).ptr != end || shape.back() < 1) {
      throw Error("is not a shape", "Give sizes of 1 or more, as in 1x3x224x224.");
    }
  }
  element_count(shape);  // throws past the limits
  return shape;
}

void fix_shape(DeclaredInput& input, const Shape& shape) {
  if (input.has_rank && !fits(shape, input.info.shape)) {
    throw Error(
        formatted("the model takes {} for \"{}\"", shape_text(input.info.shape), input.name),
        "Only the sizes that are shown as ? are open.");
  }
  input.info.shape = input.usual_shape = shape;
  input.has_rank = true;
}

}  // namespace

std::vector<Path> assign_files(const std::vector<DeclaredInput>& inputs,
                               const std::vector<std::string>& arguments) {
  std::vector<Path> files(inputs.size());
  std::vector<Path> unnamed;
  for (const std::string& text : arguments) {
    if (text.empty() || text.back() == '=') throw Error("has no file", "Name one.").at("--input");
    if (const auto named = named_input(inputs, text)) {
      const auto& [index, file] = *named;
      if (!files[index].empty())
        throw Error("names an input twice", "Give it once.").at("--input", text);
      const Path member = member_for(inputs[index], file);
      files[index] = member.empty() ? Path(file) : member;
    } else if (text.find('=') != std::string::npos && !is_there(text)) {
      throw no_such_input(inputs, text).at("--input", text);
    } else {
      unnamed.emplace_back(text);
    }
  }
  std::vector<Path> in_order;
  for (const Path& file : unnamed) {
    bool has_names = false;
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Path member = member_for(inputs[index], file);
      has_names = has_names || !member.empty();
      if (files[index].empty()) files[index] = member;
    }
    if (!has_names) std::ranges::copy(numbered_members(file), std::back_inserter(in_order));
  }
  for (const Path& file : in_order) {
    const auto free = std::ranges::find(files, Path());
    if (free == files.end()) {
      const int64_t own = std::ranges::count(inputs, false, &DeclaredInput::is_inner);
      throw Error(formatted("the model has only {}", counted(own, "input")), "Give each once.")
          .at("--input", file.string());
    }
    *free = file;
  }
  return files;
}

void fix_shapes(std::vector<DeclaredInput>& inputs, const std::vector<std::string>& arguments) {
  const auto is_open = [](const DeclaredInput& input) {
    return !input.has_rank || std::ranges::count(input.info.shape, kDynamic) > 0;
  };
  std::vector<std::string> named_first = arguments;
  std::stable_partition(named_first.begin(), named_first.end(), [](const std::string& text) {
    return text.find('=') != std::string::npos;
  });
  for (const std::string& text : named_first) {
    try {
      if (const auto named = named_input(inputs, text)) {
        fix_shape(inputs[named->first], parse_sizes(named->second));
        continue;
      }
      if (inputs.empty() || text.find('=') != std::string::npos) throw no_such_input(inputs, text);
      const auto open = std::ranges::find_if(inputs, is_open);
      fix_shape(open == inputs.end() ? inputs.front() : *open, parse_sizes(text));
    } catch (const Error& error) {
      throw error.at("--input-shape", text);
    }
  }
}

}  // namespace convrun
