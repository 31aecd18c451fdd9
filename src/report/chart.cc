#include "chart.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>

#include "core/text.h"

namespace knr {
namespace {

constexpr double kWidth = 520, kLeft = 72, kRight = 502, kTop = 34, kBottom = 274;
constexpr double kLetterWidth = 6.8, kLegendTop = 332, kLegendRow = 18;

class Axis {
 public:
  Axis(bool log, double from, double to) : log_(log), from_(from), to_(to) {}

  bool Shows(double value) const { return std::abs(value) < 1e300 && (!log_ || value > 0); }

  void Include(const Vector& values) {
    for (const double value : values) {
      if (!Shows(value)) continue;
      low_ = std::min(low_, Scaled(value));
      high_ = std::max(high_, Scaled(value));
      whole_ = whole_ && value == std::floor(value);
    }
  }

  // Leaves a margin around the data, and returns the ticks.
  Vector Settle() {
    if (low_ > high_) low_ = high_ = 0;
    const double size = std::max(std::abs(low_), std::abs(high_));
    const double margin =
        high_ - low_ > 1e-9 * size ? 0.04 * (high_ - low_) : std::max(1.0, 0.1 * size);
    low_ -= margin;
    high_ += margin;
    Vector ticks;
    if (log_ && high_ - low_ > 0.9) {
      const int stride = 1 + static_cast<int>((high_ - low_) / 7);
      for (int power = static_cast<int>(std::floor(low_)); power <= high_; power += stride) {
        for (const double digit : high_ - low_ < 2.5 ? Vector{1, 2, 5} : Vector{1}) {
          ticks.push_back(digit * std::pow(10, power));
        }
      }
    } else {
      const double low = log_ ? std::pow(10, low_) : low_,
                   high = log_ ? std::pow(10, high_) : high_;
      const double rough = std::max((high - low) / 7, whole_ ? 1.0 : 0.0);
      const double unit = std::pow(10, std::floor(std::log10(rough)));
      const double step = unit * (rough <= unit       ? 1
                                  : rough <= 2 * unit ? 2
                                  : rough <= 5 * unit ? 5
                                                      : 10);
      for (int i = 0; i < 10; ++i) ticks.push_back((std::ceil(low / step) + i) * step + 0.0);
    }
    std::erase_if(ticks,
                  [&](double t) { return !Shows(t) || Scaled(t) < low_ || Scaled(t) > high_; });
    return ticks;
  }

  double Pixel(double value) const {
    return from_ + (to_ - from_) * (Scaled(value) - low_) / (high_ - low_);
  }

 private:
  double Scaled(double value) const { return log_ ? std::log10(value) : value; }

  bool log_;
  double from_, to_;
  double low_ = std::numeric_limits<double>::infinity(), high_ = -low_;
  bool whole_ = true;
};

std::string Text(double x, double y, std::string_view anchor, std::string_view text,
                 std::string_view more = "") {
  return std::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y, anchor,
                     more, Escaped(text));
}

// The indices to draw: of each stretch of a long series, the lowest and the highest point.
std::vector<size_t> Thinned(const Series& series, const Axis& x, const Axis& y) {
  constexpr size_t kStretches = 500;
  std::vector<size_t> shown, kept;
  for (size_t i = 0; i < series.y.size(); ++i) {
    if (x.Shows(series.x[i]) && y.Shows(series.y[i])) shown.push_back(i);
  }
  if (shown.size() <= 2 * kStretches) return shown;
  const auto start = [&](size_t s) {
    return shown.begin() + static_cast<std::ptrdiff_t>(s * shown.size() / kStretches);
  };
  for (size_t s = 0; s < kStretches; ++s) {
    const auto [low, high] = std::minmax_element(
        start(s), start(s + 1), [&](size_t a, size_t b) { return series.y[a] < series.y[b]; });
    kept.insert(kept.end(), {std::min(*low, *high), std::max(*low, *high)});
  }
  return kept;
}

// Draws the points, given as "x,y" pairs, in the style of a series.
std::string Mark(const Series& series, const std::vector<std::string>& points) {
  if (points.empty()) return "";
  if (series.stroke == Stroke::kDots || points.size() == 1) {
    return std::format(R"(<path d="M{}h0" stroke="{}" stroke-width="{}" stroke-linecap="round"/>)",
                       Joined(points, "h0M"), Color(series.color), points.size() > 50 ? 3 : 9);
  }
  constexpr const char* kDashes[] = {"none", "7 4", "2 3"};
  return std::format(
      R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.8" stroke-dasharray="{}" stroke-linejoin="round"/>)",
      Joined(points, " "), Color(series.color), kDashes[static_cast<int>(series.stroke)]);
}

std::string Point(double x, double y) { return std::format("{:.1f},{:.1f}", x, y); }

std::string Plot(const Series& series, const Axis& x, const Axis& y) {
  std::vector<std::string> line, band, top;
  for (const size_t i : Thinned(series, x, y)) {
    const double pixel = x.Pixel(series.x[i]);
    line.push_back(Point(pixel, y.Pixel(series.y[i])));
    if (series.lower.empty() || !y.Shows(series.upper[i])) continue;
    band.push_back(Point(pixel, y.Shows(series.lower[i]) ? y.Pixel(series.lower[i]) : kBottom));
    top.push_back(Point(pixel, y.Pixel(series.upper[i])));
  }
  if (band.empty()) return Mark(series, line);
  band.insert(band.end(), top.rbegin(), top.rend());
  return std::format(R"(<polygon points="{}" fill="{}" fill-opacity="0.18"/>{})", Joined(band, " "),
                     Color(series.color), Mark(series, line));
}

// Lays the legend out in rows below the plot, and moves `bottom` past it.
std::string Legend(const std::vector<Series>& all, double& bottom) {
  std::string svg;
  double x = kWidth, y = kLegendTop - kLegendRow;
  for (const Series& series : all) {
    if (series.name.empty()) continue;
    const double letters = kLetterWidth * static_cast<double>(series.name.size());
    const double width = std::min(letters, kRight - kLeft - 30);
    if (x + 30 + width > kRight) x = kLeft, y += kLegendRow;
    svg += Mark(series, series.stroke == Stroke::kDots
                            ? std::vector{Point(x + 12, y - 4)}
                            : std::vector{Point(x, y - 4), Point(x + 24, y - 4)});
    svg += Text(x + 30, y, "start", series.name,
                width < letters ? std::format(R"( font-size="{:.1f}")", 12 * width / letters) : "");
    x += 44 + width;
  }
  bottom = y + 10;
  return svg;
}

}  // namespace

std::string_view Color(int index) {
  // Okabe and Ito's palette, without the yellow that is lost on white.
  constexpr std::string_view kPalette[kColors] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                  "#e69f00", "#56b4e9", "#000000"};
  return index == kGrey ? "#808080" : kPalette[index % kColors];
}

std::string Chart::Svg() const {
  Axis x(log_x, kLeft, kRight), y(log_y, kBottom, kTop);
  for (const Series& one : series) {
    x.Include(one.x);
    for (const Vector* values : {&one.y, &one.lower, &one.upper}) y.Include(*values);
  }
  std::string grid, svg;
  for (const double tick : x.Settle()) {
    grid += std::format("M{:.1f},{}V{}", x.Pixel(tick), kTop, kBottom);
    svg += Text(x.Pixel(tick), kBottom + 16, "middle", std::format("{:.7g}", tick));
  }
  for (const double tick : y.Settle()) {
    grid += std::format("M{},{:.1f}H{}", kLeft, y.Pixel(tick), kRight);
    svg += Text(kLeft - 6, y.Pixel(tick) + 4, "end", std::format("{:.7g}", tick));
  }
  svg += std::format(
      R"(<path d="{}" stroke="#e6e6e6"/><path d="M{},{}V{}H{}" fill="none" stroke="#333"/>)", grid,
      kLeft, kTop, kBottom, kRight);
  svg += Text(kLeft, 20, "start", title, R"( font-size="14" font-weight="bold")");
  svg += Text((kLeft + kRight) / 2, kBottom + 35, "middle", x_label);
  svg += Text(-(kTop + kBottom) / 2, 15, "middle", y_label, " transform=\"rotate(-90)\"");
  for (const Series& one : series) svg += Plot(one, x, y);
  double height = 0;
  svg += Legend(series, height);
  return std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" )"
      R"(font-family="Helvetica,Arial,sans-serif" font-size="12"><title>{2}</title>)"
      R"(<rect width="{0}" height="{1}" fill="#fff"/>{3}</svg>)",
      kWidth, height, Escaped(title), svg);
}

Vector Counting(double first, size_t count) {
  Vector values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::string Rounded(double value) {
  if (std::isnan(value)) return "-";
  const bool plain = std::abs(value) >= 1000 && std::abs(value) < 1e9;
  return plain ? std::format("{:.0f}", value) : std::format("{:.4g}", value);
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      escaped += std::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c >= 0 && c < ' ' && c != '\n' ? ' ' : c;  // XML allows no control characters
    }
  }
  return escaped;
}

}  // namespace knr
