#include "knr/io/record.h"

#include <limits>

#include "core/require.h"

namespace knr {
namespace {

int ToInt(double number, const std::string& key) {
  Require(number == std::floor(number) && std::abs(number) <= std::numeric_limits<int>::max(),
          "the saved entry \"{}\" holds {}, not a whole number", key, number);
  return static_cast<int>(number);
}

}  // namespace

void Record::Set(const std::string& key, const std::vector<int>& values) {
  Set(key, Vector(values.begin(), values.end()));
}

void Record::Set(const std::string& key, const Settings& settings) {
  for (const auto& [name, value] : settings) Set(std::format("{}.{}", key, name), value);
}

void Record::Set(const std::string& key, const Space& space) {
  Set(key + ".lower", space.lower);
  Set(key + ".upper", space.upper);
  Set(key + ".angles", space.angles);
  if (!space.rest.empty()) Set(key + ".rest", space.rest);
  for (const auto& [i, values] : space.levels) Set(std::format("{}.levels.{}", key, i), values);
  for (size_t i = 0; i < space.names.size(); ++i) {
    Set(std::format("{}.names.{}", key, i), space.names[i]);
  }
}

void Record::Set(const std::string& key, const Record& child) {
  for (const auto& [name, entry] : child.entries_)
    entries_[std::format("{}.{}", key, name)] = entry;
}

template <typename T>
const T& Record::GetValue(const std::string& key) const {
  const auto found = entries_.find(key);
  Require(found != entries_.end(), "the saved file lacks the entry \"{}\"", key);
  const T* held = nullptr;
  if constexpr (std::is_same_v<T, Matrix>) {
    if (const auto* matrix = std::get_if<1>(&found->second)) held = matrix->get();
  } else {
    held = std::get_if<T>(std::get_if<Value>(&found->second));
  }
  if (held == nullptr) Fail("the saved entry \"{}\" has the wrong type", key);
  return *held;
}

int Record::GetInt(const std::string& key) const {
  return ToInt(static_cast<double>(GetValue<std::int64_t>(key)), key);
}

double Record::GetNumber(const std::string& key) const { return GetValue<double>(key); }

const std::string& Record::GetText(const std::string& key) const {
  return GetValue<std::string>(key);
}

const Matrix& Record::GetMatrix(const std::string& key, int rows, int cols) const {
  const auto& matrix = GetValue<Matrix>(key);
  Require((rows < 0 || matrix.rows() == rows) && (cols < 0 || matrix.cols() == cols),
          "the saved entry \"{}\" has the wrong shape, {} by {}", key, matrix.rows(),
          matrix.cols());
  return matrix;
}

const Vector& Record::GetVector(const std::string& key, int size) const {
  return GetMatrix(key, 1, size).values();
}

std::vector<int> Record::GetInts(const std::string& key) const {
  std::vector<int> values;
  for (const double number : GetVector(key)) values.push_back(ToInt(number, key));
  return values;
}

Settings Record::GetSettings(const std::string& key) const {
  Settings settings;
  for (const auto& [name, entry] : GetChild(key).entries_) {
    if (const auto* value = std::get_if<Value>(&entry)) settings[name] = *value;
  }
  return settings;
}

Space Record::GetSpace(const std::string& key) const {
  Space space{GetVector(key + ".lower"), GetVector(key + ".upper"), GetInts(key + ".angles")};
  if (Has(key + ".rest")) space.rest = GetVector(key + ".rest");
  for (int i = 0; i < space.size(); ++i) {
    const std::string levels = std::format("{}.levels.{}", key, i);
    const std::string name = std::format("{}.names.{}", key, i);
    if (Has(levels)) space.levels[i] = GetVector(levels);
    if (Has(name)) space.names.push_back(GetText(name));
  }
  space.Validate(key);
  return space;
}

Record Record::GetChild(const std::string& key) const {
  const std::string prefix = key + ".";
  Record child;
  for (auto entry = entries_.lower_bound(prefix);
       entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
    child.entries_[entry->first.substr(prefix.size())] = entry->second;
  }
  return child;
}

}  // namespace knr
