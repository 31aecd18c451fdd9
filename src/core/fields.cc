#include "knr/core/fields.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <format>
#include <numeric>

#include "require.h"
#include "text.h"

namespace knr {
namespace {

// Levenshtein's distance, without regard to case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

[[noreturn]] void FailValue(const std::string& key, const Value& value, std::string_view allowed) {
  const char* quote = std::holds_alternative<std::string>(value) ? "\"" : "";
  Fail("{} is {}{}{}; it must be {}", key, quote, ToString(value), quote, allowed);
}

// NaN for what is not a number, which then fails every comparison.
// Text counts if all of it is a decimal number, which may have underscores between its digits.
double AsNumber(const Value& value) {
  if (const std::optional<double> number = ToNumber(value)) return *number;
  std::string text = ToString(value);
  std::erase(text, '_');
  double number = 0;
  const char* end = text.data() + text.size();
  const bool all = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, number) ==
                   std::from_chars_result{end, {}};
  return all ? number : std::numeric_limits<double>::quiet_NaN();
}

// A field that holds a Stored, and takes the values for which `read` returns true.
template <typename Stored, typename T, typename Read>
Fields::Field MakeField(const std::string& key, T& target, std::string help,
                        const std::string& allowed, Read read) {
  return {key, std::move(help), allowed, [&target] { return Value(static_cast<Stored>(target)); },
          [&target, key, allowed, read](const Value& value) {
            if (!read(value, target)) FailValue(key, value, allowed);
          }};
}

template <typename T>
bool ReadExactly(const Value& value, T& target) {
  if (!std::holds_alternative<T>(value)) return false;
  target = std::get<T>(value);
  return true;
}

}  // namespace

std::string ToString(const Value& value) {
  const double* number = std::get_if<double>(&value);
  if (!number || std::abs(*number) < 1e-4 || !(std::abs(*number) < 1e16)) {
    return std::visit([](const auto& held) { return std::format("{}", held); }, value);
  }
  // Left to choose, std::format would write 100000 as 1e+05. Folders are named by these digits.
  char digits[48];
  return {digits, std::to_chars(digits, std::end(digits), *number, std::chars_format::fixed).ptr};
}

std::string ToString(const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text += (text.empty() ? "" : ",") + ToString(Value(value));
  return text;
}

void FailUnknown(std::string_view kind, std::string_view name,
                 const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& candidate) {
    // A key may have been given without its section, or in the wrong one.
    const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
    // A column may have been given without its unit.
    const std::string_view first_word =
        std::string_view(candidate).substr(0, candidate.find_first_of(" [("));
    return std::min({EditDistance(name, candidate), EditDistance(name, first_word) + 1,
                     EditDistance(last_part(name), last_part(candidate)) + 2});
  };
  const auto nearest = std::min_element(
      known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  std::string message = std::format("unknown {} \"{}\"", kind, name);
  if (nearest != known.end()) message += std::format("; did you mean \"{}\"?", *nearest);
  constexpr size_t kShortList = 12;
  if (known.size() > 1 && known.size() <= kShortList) {
    message += std::format(" Choose from: {}", Joined(known, ", "));
  }
  throw UnknownName(message);
}

void Fields::Add(std::string_view key, bool& value, std::string help) {
  fields_.push_back(
      MakeField<bool>(Key(key), value, std::move(help), "true or false", ReadExactly<bool>));
}

void Fields::Add(std::string_view key, std::string& value, std::string help) {
  // A name or a path may look like a number.
  const auto read = [](const Value& given, std::string& target) {
    target = ToString(given);
    return true;
  };
  fields_.push_back(MakeField<std::string>(Key(key), value, std::move(help), "text", read));
}

void Fields::Add(std::string_view key, std::uint64_t& value, std::string help) {
  const auto read = [](const Value& given, std::uint64_t& target) {
    std::int64_t whole = 0;
    if (!ReadExactly(given, whole)) {
      const double number = AsNumber(given);  // exact below 2^53
      if (!(std::abs(number) < 0x1p53 && number == std::floor(number))) return false;
      whole = static_cast<std::int64_t>(number);
    }
    if (whole < 0) return false;
    target = whole;
    return true;
  };
  fields_.push_back(MakeField<std::int64_t>(Key(key), value, std::move(help),
                                            "a whole number from 0 to 2^63 - 1", read));
}

void Fields::Add(std::string_view key, int& value, int min, int max, std::string help) {
  const auto read = [min, max](const Value& given, int& target) {
    const double number = AsNumber(given);
    if (!(number >= min && number <= max && number == std::floor(number))) return false;
    target = static_cast<int>(number);
    return true;
  };
  fields_.push_back(MakeField<std::int64_t>(Key(key), value, std::move(help),
                                            std::format("a whole number from {} to {}", min, max),
                                            read));
}

void Fields::Add(std::string_view key, double& value, double min, double max, std::string help) {
  const auto read = [min, max](const Value& given, double& target) {
    const double number = AsNumber(given);
    if (!(number >= min && number <= max)) return false;
    target = number;
    return true;
  };
  const std::string allowed =
      max == kNoLimit ? std::format("a number, at least {}", ToString(min))
                      : std::format("a number from {} to {}", ToString(min), ToString(max));
  fields_.push_back(MakeField<double>(Key(key), value, std::move(help), allowed, read));
}

void Fields::Add(std::string_view key, std::optional<int>& value, int min, int max,
                 std::string help) {
  const std::string allowed = std::format("auto, or a whole number from {} to {}", min, max);
  const auto set = [&value, min, max, allowed, key = Key(key)](const Value& given) {
    if (given == Value("auto")) return value.reset();
    const double number = AsNumber(given);
    if (!(number >= min && number <= max && number == std::floor(number)))
      FailValue(key, given, allowed);
    value = static_cast<int>(number);
  };
  const auto get = [&value] { return value ? Value(std::int64_t{*value}) : Value("auto"); };
  fields_.push_back({Key(key), std::move(help), allowed, get, set});
}

void Fields::Add(std::string_view key, std::vector<double>& values, double min, std::string help,
                 bool may_equal) {
  const std::string allowed =
      std::format("numbers {} {}, separated by commas", may_equal ? "of at least" : "above", min);
  const auto set = [&values, min, may_equal, allowed, key = Key(key)](const Value& given) {
    std::string text = ToString(given);
    std::erase(text, ' ');
    std::vector<double> numbers;
    for (const auto part : std::views::split(text, ',')) {
      numbers.push_back(AsNumber(std::string(std::from_range, part)));
      Require(std::isfinite(numbers.back()) &&
                  (numbers.back() > min || (may_equal && numbers.back() == min)),
              "{} is {}; it must be {}", key, text, allowed);
    }
    values = std::move(numbers);
  };
  fields_.push_back(
      {Key(key), std::move(help), allowed, [&values] { return ToString(values); }, set});
}

void Fields::AddChoice(std::string_view key, std::vector<std::string> names, std::string help,
                       std::function<size_t()> get, std::function<void(size_t)> set) {
  const auto name_of = [names, get = std::move(get)] {
    return Value(get() < names.size() ? names[get()] : std::to_string(get()));
  };
  std::string allowed = Joined(names, ", ");
  const auto choose = [names = std::move(names), key = Key(key),
                       set = std::move(set)](const Value& value) {
    const auto found = std::find(names.begin(), names.end(), ToString(value));
    if (found == names.end()) FailUnknown(key, ToString(value), names);
    set(found - names.begin());
  };
  fields_.push_back({Key(key), std::move(help), std::move(allowed), name_of, choose});
}

std::optional<double> ToNumber(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return std::nullopt;
}

Settings KnownTo(const Fields& fields, Settings settings) {
  const Settings known = fields.Get();
  std::erase_if(settings, [&](const auto& entry) { return !known.contains(entry.first); });
  return settings;
}

Settings Fields::Get() const {
  Settings settings;
  for (const Field& field : fields_) settings[field.key] = field.get();
  return settings;
}

void Fields::Set(const Settings& settings) const {
  std::vector<std::string> keys;
  keys.reserve(fields_.size());
  for (const Field& field : fields_) keys.push_back(field.key);
  for (const auto& [key, value] : settings) {
    const auto found = std::find(keys.begin(), keys.end(), key);
    if (found == keys.end()) FailUnknown("option", key, keys);
    fields_[found - keys.begin()].set(value);
  }
}

}  // namespace knr
