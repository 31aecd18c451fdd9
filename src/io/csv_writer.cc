#include "csv_writer.h"

#include <charconv>
#include <cmath>

namespace knr {

void CsvWriter::Separate() {
  if (in_row_) text_ += ',';
  in_row_ = true;
}

CsvWriter& CsvWriter::Number(double value) {
  Separate();
  if (std::isnan(value)) return *this;
  char digits[32];
  // Left to itself, to_chars would write a count such as 100000 as 1e+05.
  const bool whole = value == std::floor(value) && std::abs(value) < 1e15;
  text_.append(digits, whole
                           ? std::to_chars(digits, digits + 32, value, std::chars_format::fixed).ptr
                           : std::to_chars(digits, digits + 32, value).ptr);
  return *this;
}

CsvWriter& CsvWriter::Numbers(ConstVectorRef values) {
  for (const double value : values) Number(value);
  return *this;
}

CsvWriter& CsvWriter::Text(std::string_view text) {
  Separate();
  const bool quoted = text.find_first_of("\",;\t\r\n") != text.npos;
  if (quoted) text_ += '"';
  if (text.find_first_of("=+-@\t\r") == 0) text_ += '\'';
  for (const char letter : text) text_.append(letter == '"' ? 2 : 1, letter);
  if (quoted) text_ += '"';
  return *this;
}

CsvWriter& CsvWriter::Cell(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return Text(*text);
  if (const auto* number = std::get_if<double>(&value)) return Number(*number);
  Separate();
  text_ += ToString(value);
  return *this;
}

void CsvWriter::EndRow() {
  text_ += '\n';
  in_row_ = false;
}

}  // namespace knr
