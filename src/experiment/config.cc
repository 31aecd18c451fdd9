#include "config.h"

#include <toml++/toml.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "core/require.h"
#include "knr/io/files.h"

namespace knr {
namespace {

constexpr std::uintmax_t kMaxConfigBytes = 16 << 20;

std::string_view Trim(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

// toml++ limits how deeply values nest, but recurses once for each part of a dotted key.
toml::table Parse(std::string_view text) {
  constexpr int kMostDots = 16;
  int dots = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '#') {
      i = std::min(text.find('\n', i), text.size()) - 1;
    } else if (c == '"' || c == '\'') {
      const std::string quote(text.substr(i, 3) == std::string(3, c) ? 3 : 1, c);
      for (i += quote.size(); i < text.size() && !text.substr(i).starts_with(quote); ++i)
        i += c == '"' && text[i] == '\\' ? 1 : 0;
      while (i + 1 < text.size() && text[i + 1] == c) ++i;
    } else if (c == '=' || c == ',' || c == '\n') {
      dots = 0;
    } else if (c == '.' && ++dots > kMostDots) {
      const auto line =
          static_cast<toml::source_index>(1 + std::ranges::count(text.substr(0, i), '\n'));
      throw toml::parse_error("a key has more dots than the limit of 16",
                              toml::source_position{line, 1});
    }
  }
  return toml::parse(text);
}

std::optional<Value> ToValue(const toml::node& node) {
  if (const auto* value = node.as_boolean()) return value->get();
  if (const auto* value = node.as_integer()) return value->get();
  if (const auto* value = node.as_floating_point()) return value->get();
  if (const auto* value = node.as_string()) return value->get();
  // An unquoted 01:00:00, as a time limit is written.
  if (const auto* value = node.as_time()) return (std::ostringstream() << value->get()).str();
  return std::nullopt;
}

void Flatten(const toml::table& table, const std::string& prefix, ConfigEntries& entries) {
  std::vector<std::pair<std::string, const toml::node*>> nodes;
  for (const auto& [key, node] : table) nodes.emplace_back(prefix + std::string(key.str()), &node);
  std::stable_sort(nodes.begin(), nodes.end(), [](const auto& a, const auto& b) {
    return a.second->source().begin < b.second->source().begin;
  });
  for (const auto& [key, node] : nodes) {
    if (const toml::table* inner = node->as_table()) {
      Flatten(*inner, key + ".", entries);
      continue;
    }
    std::vector<Value> values;
    const auto add = [&values, &key = key](const toml::node& item) {
      const std::optional<Value> value = ToValue(item);
      if (!value)
        Fail("{} (line {}) must be text, a number, true or false", key, item.source().begin.line);
      values.push_back(*value);
    };
    if (const toml::array* array = node->as_array()) {
      for (const toml::node& item : *array) add(item);
    } else {
      add(*node);
    }
    entries.emplace_back(key, std::move(values));
  }
}

}  // namespace

std::string FullKey(const std::string& key) {
  if (key == "task" || key == "agent" || key == "planner") return key + ".name";
  return key == "model" ? "model.file" : key;
}

ConfigEntries ReadEntries(const std::filesystem::path& path) {
  ConfigEntries entries;
  try {
    Flatten(Parse(ReadFile(path, kMaxConfigBytes)), "", entries);
  } catch (const toml::parse_error& error) {
    Fail("{}, line {}, column {}: {}", path.string(), error.source().begin.line,
         error.source().begin.column, error.description());
  }
  return entries;
}

Settings ToSettings(const ConfigEntries& entries) {
  Settings settings;
  for (const auto& [key, values] : entries) {
    std::string joined;
    for (size_t i = 0; i < values.size() && values.size() > 1; ++i) {
      Require(std::holds_alternative<std::string>(values[i]),
              "{} is a list, but takes one value; lists belong in the [grid] of a sweep", key);
      joined += (i > 0 ? "," : "") + ToString(values[i]);
    }
    Require(settings.emplace(FullKey(key), values.size() == 1 ? values[0] : joined).second,
            "{} is given twice", FullKey(key));
  }
  return settings;
}

Value ParseValue(std::string_view text) {
  try {
    const toml::table table = Parse(std::format("value = {}", text));
    const bool is_all =
        table.size() == 1 && (table["value"].is_string() || text.find('#') == text.npos);
    if (const std::optional<Value> value = ToValue(*table.get("value")); value && is_all)
      return *value;
  } catch (const toml::parse_error&) {
    // Numbers as people type them, such as ".5", are not TOML.
    double number = 0;
    if (std::istringstream stream{std::string(text)}; stream >> number && stream.eof())
      return number;
  }
  return std::string(text);
}

void Assign(std::string_view assignment, Settings& settings) {
  const size_t equals = assignment.find('=');
  Require(equals != assignment.npos, "--set takes section.key=value, not \"{}\"", assignment);
  const std::string_view text = Trim(assignment.substr(equals + 1));
  Value value = ParseValue(text);
  // As a number, the account 0123 or the column 1.10 would lose a digit. It stays text, which an
  // option that takes a number reads too.
  if (ToNumber(value) && ToString(value) != text) value = std::string(text);
  settings[FullKey(std::string(Trim(assignment.substr(0, equals))))] = std::move(value);
}

std::vector<std::string> SplitNames(std::string_view list) {
  std::vector<std::string> names;
  std::istringstream stream{std::string(list)};
  for (std::string name; std::getline(stream, name, ',');) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

std::string FormatValue(const Value& value) {
  std::string text = ToString(value);
  if (std::holds_alternative<std::string>(value)) {
    const toml::value<std::string> node(text);
    std::ostringstream quoted;
    quoted << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
    return quoted.str();
  }
  if (std::holds_alternative<double>(value) && text.find_first_of(".en") == text.npos) text += ".0";
  return text;
}

std::string FormatKey(const std::string& key) {
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
  return !key.empty() && std::all_of(key.begin(), key.end(), is_bare) ? key : FormatValue(key);
}

std::string FormatConfig(const Settings& settings) {
  std::map<std::string, std::string> sections;
  for (const auto& [key, value] : settings) {
    const size_t dot = key.find('.');
    sections[dot == key.npos ? "" : key.substr(0, dot)] +=
        std::format("{} = {}\n", FormatKey(key.substr(dot + 1)), FormatValue(value));
  }
  std::string text;
  for (const auto& [name, lines] : sections) {
    text += name.empty() ? lines : std::format("\n[{}]\n{}", FormatKey(name), lines);
  }
  return text;
}

bool SameValue(const Value& a, const Value& b) {
  if (a.index() == b.index()) return a == b;
  return ToString(ParseValue(ToString(a))) == ToString(ParseValue(ToString(b)));
}

}  // namespace knr
