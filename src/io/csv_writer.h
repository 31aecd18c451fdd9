#pragma once

#include <string>
#include <string_view>

#include "knr/core/fields.h"
#include "knr/core/matrix.h"

namespace knr {

// Builds the text of a CSV file.
class CsvWriter {
 public:
  // In the fewest digits that read back the same. NaN is an empty cell.
  CsvWriter& Number(double value);
  CsvWriter& Numbers(ConstVectorRef values);
  // Quoted if need be, and after an apostrophe if a spreadsheet would take it for a formula.
  CsvWriter& Text(std::string_view text);
  CsvWriter& Cell(const Value& value);
  void EndRow();

  const std::string& text() const { return text_; }

 private:
  void Separate();

  std::string text_;
  bool in_row_ = false;
};

}  // namespace knr
