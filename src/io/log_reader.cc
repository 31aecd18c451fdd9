#include "log_reader.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <optional>

#include "core/require.h"
#include "knr/core/fields.h"
#include "knr/core/threads.h"
#include "knr/io/files.h"

namespace knr {
namespace {

using Cells = std::vector<std::string_view>;

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

std::string_view Trim(std::string_view cell) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\t'; };
  while (!cell.empty() && is_padding(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
  return cell;
}

// Without the spaces and the pair of quotes around it. A quote inside stays doubled.
std::string_view Content(std::string_view cell) {
  cell = Trim(cell);
  const bool quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  return quoted ? Trim(cell.substr(1, cell.size() - 2)) : cell;
}

// The text of a cell, with each doubled quote as one.
std::string Text(std::string_view content) {
  std::string text;
  for (size_t i = 0; i < content.size(); i += content.substr(i, 2) == "\"\"" ? 2 : 1) {
    text += content[i];
  }
  return text;
}

// Splits a text into rows of cells.
struct Rows {
  std::string_view rest;
  char separator = ',';
  int line = 0;  // on which the last row began
  int next_line = 1;
  bool open_quote = false;

  bool Next(Cells& cells) {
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
      } else if (c == separator) {
        cells.push_back(Content(rest.substr(start, i - start)));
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
};

// The count of cells up to the last that is not empty.
size_t Width(const Cells& cells) {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

// The cells that are the name, or else those that differ from it only in case and spaces.
std::vector<size_t> Matches(const Cells& header, const std::string& name) {
  std::vector<size_t> exact, loose;
  const std::string normalized = NormalizedName(name);
  for (size_t i = 0; i < header.size(); ++i) {
    const std::string text = Text(header[i].substr(0, 2 * name.size() + 512));
    if (text == name) exact.push_back(i);
    if (NormalizedName(text) == normalized) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

// Finds the row and the separator that give the most of the wanted names, and moves past it.
Rows FindHeader(std::string_view text, const std::vector<std::string>& columns, Cells& header) {
  constexpr int kMostLinesAbove = 200;
  Rows best{text};
  std::pair<std::ptrdiff_t, size_t> best_score{-1, 0};
  Cells cells;
  Rows line_start{text};
  for (int line = 0; line < kMostLinesAbove && best_score.first < std::ssize(columns); ++line) {
    for (const char separator : {',', ';', '\t'}) {
      Rows rows = line_start;
      rows.separator = separator;
      if (!rows.Next(cells)) return best;
      const std::pair score{
          std::count_if(columns.begin(), columns.end(),
                        [&](auto& name) { return !Matches(cells, name).empty(); }),
          Width(cells)};
      if (score > best_score) std::tie(best_score, best, header) = std::tie(score, rows, cells);
    }
    // By plain lines, since a title may hold a stray quote.
    const size_t end = line_start.rest.find_first_of("\r\n");
    if (end == text.npos) break;
    line_start.rest.remove_prefix(end + (line_start.rest.substr(end, 2) == "\r\n" ? 2 : 1));
    ++line_start.next_line;
  }
  return best;
}

// Reads numbers, and makes sure that a comma in them can only have been a decimal comma.
class NumberParser {
 public:
  std::optional<double> Parse(std::string_view cell) {
    if (cell.empty()) return kMissing;
    if (cell.size() > 1 && cell[0] == '+' && cell[1] != '-') cell.remove_prefix(1);
    if (const std::optional<double> plain = Convert(cell)) {
      points_ = points_ || cell.find('.') != cell.npos;
      return plain;
    }
    const size_t comma = cell.find(',');
    if (comma == cell.npos) return {};
    const std::string_view whole = cell.substr(0, comma).substr(cell[0] == '-' ? 1 : 0);
    const bool may_be_thousands =
        cell.size() == comma + 4 && !whole.empty() && whole.size() <= 3 && whole[0] != '0';
    (may_be_thousands ? doubtful_commas_ : decimal_commas_) = true;
    copy_ = cell;
    copy_[comma] = '.';
    return Convert(copy_);
  }

  void Merge(const NumberParser& other) {
    points_ |= other.points_;
    decimal_commas_ |= other.decimal_commas_;
    doubtful_commas_ |= other.doubtful_commas_;
  }

  bool has_commas() const { return doubtful_commas_ || decimal_commas_; }
  bool ambiguous() const { return has_commas() && (points_ || !decimal_commas_); }

 private:
  static std::optional<double> Convert(std::string_view cell) {
    double value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    if (error != std::errc() || end != cell.data() + cell.size() || std::isinf(value)) return {};
    return value;
  }

  bool points_ = false, decimal_commas_ = false, doubtful_commas_ = false;
  std::string copy_;
};

// Some whole lines, and what was read from them.
struct Piece {
  Rows rows;
  Matrix values = {};
  NumberParser parser = {};
  std::string first_comma = {};
  std::exception_ptr error = nullptr;
};

// A quote may hold a line break, so from the first on the rest is one piece.
std::vector<Piece> Divide(Rows rows) {
  constexpr size_t kBytes = 1 << 18;
  std::vector<Piece> pieces;
  while (true) {
    const size_t end = rows.rest.find('\n', kBytes);
    const std::string_view some = rows.rest.substr(0, end + 1);
    pieces.push_back({rows});
    if (end == some.npos || some.find('"') != some.npos) return pieces;
    pieces.back().rows.rest = some;
    rows.rest.remove_prefix(some.size());
    rows.next_line += static_cast<int>(std::count(some.begin(), some.end(), '\n'));
  }
}

}  // namespace

std::string NormalizedName(std::string_view name) {
  std::string result;
  for (const unsigned char c : name.substr(0, 256)) {
    if (c != ' ' && c != '_' && c != '#') result += static_cast<char>(std::tolower(c));
  }
  return result;
}

Matrix ReadColumns(const std::filesystem::path& path, const std::vector<std::string>& columns,
                   const ReadOptions& options) {
  const std::string file = ReadFile(path, kMaxLogBytes), name = path.string();
  const std::string_view text =
      std::string_view(file).substr(file.starts_with("\xef\xbb\xbf") ? 3 : 0);
  Require(text.substr(0, 1024).find('\0') == text.npos, "{} is not UTF-8 text", name);
  Cells cells;
  const auto is_optional = [&](const std::string& column) {
    return std::ranges::contains(options.optional, column);
  };
  std::vector<std::string> required = columns;
  std::erase_if(required, is_optional);
  Rows rows = FindHeader(text, required, cells);
  const size_t width = Width(cells);
  Require(width > 0, "{} is empty", name);
  std::vector<size_t> positions;
  std::vector<char> optional;
  size_t needed = 0;  // how many cells a row must have
  for (const std::string& column : columns) {
    const std::vector<size_t> matches = Matches(cells, column);
    optional.push_back(is_optional(column) ? 1 : 0);
    if (is_optional(column)) {
      positions.push_back(matches.size() == 1 ? matches[0] : text.npos);
      continue;
    }
    if (matches.empty()) {
      std::vector<std::string> known(width);
      for (size_t i = 0; i < width; ++i) known[i] = Text(cells[i].substr(0, 60));
      FailUnknown(std::format("column of {} (line {}):", name, rows.line), column, known);
    }
    Require(matches.size() == 1, "{}, line {}: {} columns are named \"{}\"", name, rows.line,
            matches.size(), column);
    positions.push_back(matches[0]);
    needed = std::max(needed, matches[0] + 1);
  }

  const size_t header_cells = cells.size();
  const auto read = [&](Rows rows, Matrix& values, NumberParser& parser, std::string& first_comma) {
    Cells cells;
    Vector row(columns.size());
    NumberParser lenient;
    while (rows.Next(cells)) {
      Require(!rows.open_quote, "{}, line {}: a quote is never closed", name, rows.line);
      Fill(row, kMissing);
      if (Width(cells) == 0) {
        if (options.keep_empty_rows && cells.size() > 1) values.AppendRow(row);
        continue;
      }
      // With too many cells there is no telling which belongs to which column. Unused ones may be
      // left off the end of a row, unless that is where the file was cut.
      const bool cut = rows.rest.data() == text.data() + text.size() && text.back() != '\n' &&
                       text.back() != '\r';
      Require(Width(cells) <= header_cells && cells.size() >= (cut ? width : needed),
              "{}, line {}: {} cells under a header of {}, beginning with \"{}\"", name, rows.line,
              cells.size(), width, cells[0].substr(0, 60));
      for (size_t j = 0; j < row.size(); ++j) {
        if (positions[j] >= cells.size()) continue;
        const std::string_view cell = cells[positions[j]];
        if (optional[j] != 0) {
          row[j] = lenient.Parse(cell).value_or(kMissing);
          continue;
        }
        const auto where = [&] {
          return std::format("{}, line {}, column \"{}\": \"{}\"", name, rows.line, columns[j],
                             cell.substr(0, 60));
        };
        const std::optional<double> value = parser.Parse(cell);
        if (!value) Fail("{} is not a finite number", where());
        if (first_comma.empty() && parser.has_commas()) first_comma = where();
        row[j] = *value;
      }
      values.AppendRow(row);
    }
  };
  std::vector<Piece> pieces = Divide(rows);
  ParallelFor(static_cast<int>(pieces.size()), [&](int i, int) {
    Piece piece{pieces[i].rows};
    try {
      read(piece.rows, piece.values, piece.parser, piece.first_comma);
    } catch (const Error&) {
      piece.error = std::current_exception();  // so that the first in the file is the one reported
    }
    pieces[i] = std::move(piece);
  });

  NumberParser parser;
  std::string first_comma;
  int count = 0;
  for (const Piece& piece : pieces) {
    if (piece.error) std::rethrow_exception(piece.error);
    parser.Merge(piece.parser);
    if (first_comma.empty()) first_comma = piece.first_comma;
    count += piece.values.rows();
  }
  Require(!parser.ambiguous(),
          "{} may have a decimal comma or a thousands separator; save the file with decimal points "
          "and no separators",
          first_comma);
  if (pieces.size() == 1 && count > 0) return std::move(pieces[0].values);
  Matrix values(count, static_cast<int>(columns.size()));
  for (int first = 0; const Piece& piece : pieces) {
    Copy(piece.values, values.Rows(first, piece.values.rows()));
    first += piece.values.rows();
  }
  return values;
}

}  // namespace knr
