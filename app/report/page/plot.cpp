#include "report/page/plot.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "report/markup.h"
#include "report/text_width.h"

namespace convrun {
namespace {

constexpr double kLeftMargin = 62;
constexpr double kRightMargin = 16;
constexpr double kTopMargin = 10;
constexpr double kBottomMargin = 40;
constexpr size_t kNameLetters = 16;
constexpr double kNameRoom = 112;

std::string linked(const std::string& shape, const Mark& mark) {
  return formatted(R"(<a href="#row{}" tabindex="-1" class="{}"><title>{}</title>{}</a>)", mark.row,
                   mark.style, xml_text(mark.tooltip), shape);
}

}  // namespace

PlotAxis PlotAxis::linear(double low, double high) {
  const double rough = (high > low ? high - low : 1) / 5;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
  const auto first = static_cast<int64_t>(std::floor(low / step));
  const int64_t last = std::max(static_cast<int64_t>(std::ceil(high / step)), first + 1);
  PlotAxis axis;
  for (int64_t tick = first; tick <= last; ++tick)
    axis.ticks_.push_back(static_cast<double>(tick) * step);
  axis.low_ = axis.ticks_.front();
  axis.high_ = axis.ticks_.back();
  return axis;
}

PlotAxis PlotAxis::logarithmic(double low, double high) {
  const auto first = static_cast<int>(std::floor(std::log10(low)));
  const int last = std::max(static_cast<int>(std::ceil(std::log10(high))), first + 1);
  PlotAxis axis;
  axis.is_logarithmic_ = true;
  for (int power = first; power <= last; ++power) axis.ticks_.push_back(std::pow(10, power));
  axis.low_ = axis.ticks_.front();
  axis.high_ = axis.ticks_.back();
  return axis;
}

PlotAxis PlotAxis::ordinal(std::vector<std::string> names) {
  PlotAxis axis;
  axis.low_ = -0.5;
  axis.high_ = static_cast<double>(names.size()) - 0.5;
  axis.names_ = std::move(names);
  return axis;
}

double PlotAxis::share_of(double value) const {
  value = std::clamp(value, low_, high_);
  return is_logarithmic_ ? std::log(value / low_) / std::log(high_ / low_)
                         : (value - low_) / (high_ - low_);
}

Plot::Plot(double width, double height, PlotAxis x, PlotAxis y)
    : width_(width), height_(height), x_(std::move(x)), y_(std::move(y)) {}

double Plot::left_of(double x) const {
  return kLeftMargin + x_.share_of(x) * (width_ - kLeftMargin - kRightMargin);
}

double Plot::top_of(double y) const {
  return kTopMargin + (1 - y_.share_of(y)) * (height_ - kTopMargin - kBottomMargin);
}

void Plot::bar(double x, double y, const Mark& mark) {
  constexpr double kWidestBar = 48;
  const double slot = left_of(x + 0.5) - left_of(x - 0.5);
  const double width = slot > 4 ? std::min(0.8 * slot, kWidestBar) : std::max(slot, 1.0);
  const double height = std::max(top_of(y_.low()) - top_of(y), 1.0);
  marks_ += linked(formatted(R"(<rect x="{:.2f}" y="{:.1f}" width="{:.2f}" height="{:.1f}"/>)",
                             left_of(x) - width / 2, top_of(y_.low()) - height, width, height),
                   mark);
}

void Plot::dot(double x, double y, const Mark& mark) {
  marks_ += linked(formatted(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"/>)", left_of(x), top_of(y)),
                   mark);
}

void Plot::line(const std::vector<std::pair<double, double>>& points, const std::string& style) {
  marks_ += formatted(R"(<polyline class="{}" points=")", style);
  for (const auto& [x, y] : points) marks_ += formatted("{:.1f},{:.1f} ", left_of(x), top_of(y));
  marks_ += "\"/>";
}

std::string Plot::figure(const std::string& title, const std::string& x_title,
                         const std::string& y_title, const std::string& caption) const {
  const double bottom = top_of(y_.low());
  const double right = left_of(x_.high());
  std::string axes;
  for (const double tick : y_.ticks()) {
    axes += formatted(R"(<path d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" )"
                      R"(class="end">{4:g}</text>)",
                      kLeftMargin, top_of(tick), right, kLeftMargin - 6, tick);
  }
  for (const double tick : x_.ticks()) {
    axes += formatted(R"(<path d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4:g}</text>)",
                      left_of(tick), kTopMargin, bottom, bottom + 16, tick);
  }
  double free_from = 0;
  for (size_t place = 0; place < x_.names().size(); ++place) {
    const double middle = left_of(static_cast<double>(place));
    if (middle < std::max(free_from, kNameRoom / 2) || middle > width_ - kNameRoom / 2) continue;
    axes += formatted(R"(<path d="M{0:.1f} {1}v4"/><text x="{0:.1f}" y="{2}">{3}</text>)", middle,
                      bottom, bottom + 16,
                      xml_text(shortened(printable(x_.names()[place]), kNameLetters)));
    free_from = middle + kNameRoom;
  }
  axes += formatted(R"svg(<text x="{}" y="{}">{}</text>)svg"
                    R"svg(<text transform="translate(12 {}) rotate(-90)">{}</text>)svg",
                    (kLeftMargin + right) / 2, bottom + 34, xml_text(x_title),
                    (kTopMargin + bottom) / 2, xml_text(y_title));
  return formatted(
      "<figure><h2>{0}</h2><svg viewBox=\"0 0 {1} {2}\" role=\"img\" aria-label=\"{0}\">"
      "<g class=\"axes\">{3}</g>{4}</svg><figcaption>{5}</figcaption></figure>\n",
      xml_text(title), width_, height_, axes, marks_, xml_text(caption));
}

}  // namespace convrun
