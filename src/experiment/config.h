#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "knr/core/fields.h"

// Options as text: TOML files and `--set`.
namespace knr {

// "task" is short for "task.name", and likewise "agent", "planner" and "model" (for model.file).
std::string FullKey(const std::string& key);

// Every entry of a TOML file under its dotted key, in the file's order. A scalar is a list of one.
using ConfigEntries = std::vector<std::pair<std::string, std::vector<Value>>>;
ConfigEntries ReadEntries(const std::filesystem::path& path);

// The same as settings, under full keys. A list of names becomes one text, joined by commas.
Settings ToSettings(const ConfigEntries& entries);
inline Settings ReadConfig(const std::filesystem::path& path) {
  return ToSettings(ReadEntries(path));
}

// A TOML scalar, or else the text as it stands.
Value ParseValue(std::string_view text);
// Applies "section.key=value".
void Assign(std::string_view assignment, Settings& settings);

// The names in a comma-separated list, without the spaces around them.
std::vector<std::string> SplitNames(std::string_view list);

std::string FormatConfig(const Settings& settings);
std::string FormatValue(const Value& value);
std::string FormatKey(const std::string& key);

// Whether they are equal, with 1, 1.0 and the text "1e0" as the same number.
bool SameValue(const Value& a, const Value& b);

}  // namespace knr
