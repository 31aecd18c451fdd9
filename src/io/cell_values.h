#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace knr {

// Reads numbers, and makes sure that a comma in them can only have been a decimal comma. An empty
// cell is NaN, and true and false are 1 and 0.
class NumberParser {
 public:
  std::optional<double> Parse(std::string_view cell);
  void Merge(const NumberParser& other);

  bool has_commas() const { return doubtful_commas_ || decimal_commas_; }
  bool ambiguous() const { return has_commas() && (points_ || !decimal_commas_); }

 private:
  bool points_ = false, decimal_commas_ = false, doubtful_commas_ = false;
  std::string copy_;
};

inline constexpr double kSecondsADay = 86'400;

// The seconds since 1970 of an ISO 8601 date, with or without a time, or those since midnight of a
// clock time.
std::optional<double> ParseTime(std::string_view cell);

// A whole number that follows from the text alone, and all but surely from no other.
double LabelNumber(std::string_view cell);

}  // namespace knr
