#pragma once

#include <string>
#include <vector>

namespace convrun {

// A table whose rows are all known before it is shown.
struct Listing {
  struct Heading {
    std::string title;
    bool is_number = false;
  };
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows;

  // Where it is too wide for the terminal, the widest texts lose their middles.
  void print() const;
  [[nodiscard]] std::string in_markdown() const;
  [[nodiscard]] std::string in_html() const;
};

}  // namespace convrun
