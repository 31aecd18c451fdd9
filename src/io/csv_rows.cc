#include "csv_rows.h"

#include <algorithm>

namespace knr {
namespace {

std::string_view Trim(std::string_view cell) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\t'; };
  while (!cell.empty() && is_padding(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
  return cell;
}

std::string_view Content(std::string_view cell) {
  cell = Trim(cell);
  const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return quoted ? Trim(cell.substr(1, cell.size() - 2)) : cell;
}

}  // namespace

bool CsvRows::Next(Cells& cells) {
  cells.clear();
  if (rest.empty()) return false;
  line = next_line++;
  size_t start = 0, i = 0;
  bool may_quote = true;  // only a cell's first letter opens a quote, or a doubled quote
  for (; i < rest.size(); ++i) {
    while (!open_quote && i + 1 < rest.size() && rest[i] > ',' && rest[i] != ';')
      ++i, may_quote = false;
    const char c = rest[i];
    if (open_quote) {
      open_quote = c != '"';
      if (c == '\n') ++next_line;
    } else if (c == separator || (separator == ' ' && c == '\t')) {
      if (i > start || separator != ' ') cells.push_back(Content(rest.substr(start, i - start)));
      start = i + 1;
      may_quote = true;
    } else if (c == '\n' || c == '\r') {
      break;
    } else if (c == '"' && may_quote) {
      open_quote = true;
    } else if (c != ' ') {
      may_quote = false;
    }
  }
  cells.push_back(Content(rest.substr(start, i - start)));
  rest.remove_prefix(std::min(rest.size(), i + (rest.substr(i, 2) == "\r\n" ? 2 : 1)));
  return true;
}

std::string CellText(std::string_view cell) {
  std::string text;
  for (size_t i = 0; i < cell.size(); i += cell.substr(i, 2) == "\"\"" ? 2 : 1) {
    text += cell[i];
  }
  return text;
}

size_t Width(const Cells& cells) {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace knr
