#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "knr/core/matrix.h"

namespace knr {

enum class Stroke { kSolid, kDashed, kDotted, kDots };

inline constexpr int kColors = 7;  // that colour-blind readers can tell apart
inline constexpr int kGrey = -1;
std::string_view Color(int index);

struct Series {
  std::string name;  // empty for no entry in the legend
  Vector x, y;       // a point that is not finite is left out
  int color = 0;
  Stroke stroke = Stroke::kSolid;
  Vector lower = {}, upper = {};  // a band, if not empty
};

struct Chart {
  std::string title, x_label, y_label;
  bool log_x = false, log_y = false;
  std::vector<Series> series = {};

  // A whole SVG document, which can also stand inside a page. A long series is thinned, with its
  // extremes kept.
  std::string Svg() const;
};

// first, first + 1, ...
Vector Counting(double first, size_t count);
// To four digits, for people to read. NaN is a dash.
std::string Rounded(double value);
// Makes text stay text in HTML and SVG.
std::string Escaped(std::string_view text);

}  // namespace knr
