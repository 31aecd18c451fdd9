#include "cell_values.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <spanstream>

#include "knr/core/random.h"

namespace knr {
namespace {

std::optional<double> Convert(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size() || std::isinf(value)) return {};
  return value;
}

bool IsWord(std::string_view cell, std::string_view word) {
  return std::ranges::equal(cell, word, {}, [](unsigned char c) { return std::tolower(c); });
}

template <typename Time>
bool ParseAs(std::string_view text, const char* format, Time& time) {
  std::ispanstream stream(text);
  return (stream >> std::chrono::parse(format, time)) &&
         stream.peek() == std::char_traits<char>::eof();
}

}  // namespace

std::optional<double> NumberParser::Parse(std::string_view cell) {
  if (cell.empty()) return std::nan("");
  if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
  if (const std::optional<double> plain = Convert(cell)) {
    points_ = points_ || cell.contains('.');
    return plain;
  }
  if (IsWord(cell, "true")) return 1;
  if (IsWord(cell, "false")) return 0;
  const size_t comma = cell.find(',');
  if (comma == cell.npos) return {};
  copy_ = cell;
  copy_[comma] = '.';
  const std::optional<double> value = Convert(copy_);
  const std::string_view whole = cell.substr(0, comma).substr(cell[0] == '-' ? 1 : 0);
  const bool may_be_thousands =
      cell.size() == comma + 4 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
  if (value) (may_be_thousands ? doubtful_commas_ : decimal_commas_) = true;
  return value;
}

void NumberParser::Merge(const NumberParser& other) {
  points_ |= other.points_;
  decimal_commas_ |= other.decimal_commas_;
  doubtful_commas_ |= other.doubtful_commas_;
}

std::optional<double> ParseTime(std::string_view cell) {
  using Seconds = std::chrono::duration<double>;
  constexpr size_t kLongest = 40, kDate = 10;
  if (cell.size() > kLongest) return {};
  std::string text(cell.ends_with('Z') ? cell.substr(0, cell.size() - 1) : cell);
  std::ranges::replace(text, ',', '.');
  if (text.size() < kDate || text[4] != '-') {
    std::chrono::nanoseconds clock{};
    if (ParseAs(text, "%T", clock) || ParseAs(text, "%R", clock)) return Seconds(clock).count();
    return {};
  }
  if (text.size() > kDate && text[kDate] == 'T') text[kDate] = ' ';
  std::chrono::sys_time<std::chrono::nanoseconds> time;
  for (const char* format : {"%F %T", "%F %T%Ez", "%F %R", "%F"}) {
    if (ParseAs(text, format, time)) return Seconds(time.time_since_epoch()).count();
  }
  return {};
}

double LabelNumber(std::string_view cell) {
  return static_cast<double>(DeriveSeed(0, cell) >> 12);  // a double holds 52 bits exactly
}

}  // namespace knr
