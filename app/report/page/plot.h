#pragma once

// Axes and marks in SVG. The page's style sheet gives the colours.

#include <string>
#include <vector>

namespace convrun {

class PlotAxis {
 public:
  // These widen the range to round numbers.
  static PlotAxis linear(double low, double high);
  static PlotAxis logarithmic(double low, double high);
  // A place for each name, from 0 on.
  static PlotAxis ordinal(std::vector<std::string> names);

  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }
  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // From 0 to 1. Values beyond an end lie on it.
  [[nodiscard]] double share_of(double value) const;

 private:
  double low_ = 0, high_ = 1;
  bool is_logarithmic_ = false;
  std::vector<double> ticks_;
  std::vector<std::string> names_;
};

// A mark that stands for a row of the table, and links to it.
struct Mark {
  size_t row = 0;
  std::string style;    // a class
  std::string tooltip;  // plain text
};

class Plot {
 public:
  Plot(double width, double height, PlotAxis x, PlotAxis y);

  void bar(double x, double y, const Mark& mark);
  void dot(double x, double y, const Mark& mark);
  void line(const std::vector<std::pair<double, double>>& points, const std::string& style);

  // All are plain text.
  [[nodiscard]] std::string figure(const std::string& title, const std::string& x_title,
                                   const std::string& y_title, const std::string& caption) const;

 private:
  [[nodiscard]] double left_of(double x) const;
  [[nodiscard]] double top_of(double y) const;

  double width_, height_;
  PlotAxis x_, y_;
  std::string marks_;
};

}  // namespace convrun
