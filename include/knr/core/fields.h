#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace knr {

using Value = std::variant<bool, std::int64_t, double, std::string>;
// Values by dotted key, such as "planner.samples".
using Settings = std::map<std::string, Value>;

// As a user would type it, with no quotes around text.
std::string ToString(const Value& value);

// With commas between them.
std::string ToString(const std::vector<double>& values);

// The value, if it is a number.
std::optional<double> ToNumber(const Value& value);

// Throws `unknown KIND "NAME"`, with the nearest of the known names.
[[noreturn]] void FailUnknown(std::string_view kind, std::string_view name,
                              const std::vector<std::string>& known);

// The fields of an options struct, which it lists once, in `void List(Fields& fields)`. Reading,
// writing, validation and the reference page all follow from the list. It refers to the struct.
class Fields {
 public:
  struct Field {
    std::string key;
    std::string help;
    std::string allowed;  // in words
    std::function<Value()> get;
    std::function<void(const Value&)> set;  // throws if the value is not allowed
  };
  static constexpr double kNoLimit = std::numeric_limits<double>::max();

  void Add(std::string_view key, bool& value, std::string help);
  void Add(std::string_view key, std::string& value, std::string help);
  void Add(std::string_view key, std::uint64_t& value, std::string help);
  void Add(std::string_view key, int& value, int min, int max, std::string help);
  void Add(std::string_view key, double& value, double min, double max, std::string help);
  // The text "auto" stands for no value.
  void Add(std::string_view key, std::optional<int>& value, int min, int max, std::string help);
  // Numbers, as one text with commas between them. Each must be above `min`, or may equal it.
  void Add(std::string_view key, std::vector<double>& values, double min, std::string help,
           bool may_equal = false);
  // `names` are those of the enumerators 0, 1, ...
  template <typename Enum>
  void Add(std::string_view key, Enum& value, const std::vector<std::string>& names,
           const std::string& help) {
    static_assert(std::is_enum_v<Enum>);
    AddChoice(
        key, names, help, [&value] { return static_cast<size_t>(value); },
        [&value](size_t index) { value = static_cast<Enum>(index); });
  }
  // Lists another struct's fields as `section.key`.
  template <typename Options>
  void AddSection(std::string_view section, Options& options) {
    const std::string outer = prefix_;
    prefix_ = std::string(section) + ".";
    options.List(*this);
    prefix_ = outer;
  }

  const std::vector<Field>& all() const { return fields_; }
  Settings Get() const;
  // Throws on an unknown key or a value that is not allowed.
  void Set(const Settings& settings) const;

 private:
  std::string Key(std::string_view key) const { return prefix_ + std::string(key); }
  void AddChoice(std::string_view key, std::vector<std::string> names, std::string help,
                 std::function<size_t()> get, std::function<void(size_t)> set);

  std::string prefix_;
  std::vector<Field> fields_;
};

// Those of the settings that are among the fields.
Settings KnownTo(const Fields& fields, Settings settings);

template <typename Options>
Fields FieldsOf(std::string_view section, Options& options) {
  Fields fields;
  if (section.empty()) {
    options.List(fields);
  } else {
    fields.AddSection(section, options);
  }
  return fields;
}

// Returns the options, or throws, naming the field as `section.key`.
template <typename Options>
Options Validated(std::string_view section, Options options) {
  const Fields fields = FieldsOf(section, options);
  fields.Set(fields.Get());
  return options;
}

}  // namespace knr
