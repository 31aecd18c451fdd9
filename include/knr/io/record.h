#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "knr/core/fields.h"
#include "knr/core/matrix.h"
#include "knr/core/space.h"
#include "knr/io/files.h"

namespace knr {

// The contents of a saved file: values and matrices under dotted keys. Every getter throws, naming
// the key, if it is missing or holds something else. docs/formats.md describes the file.
class Record {
 public:
  static constexpr int kFormatVersion = 1;
  static constexpr std::uintmax_t kMaxBytes = std::uintmax_t{4} << 30;
  using Entry = std::variant<Value, std::shared_ptr<const Matrix>>;  // so that copies are cheap

  void Set(const std::string& key, Value value) { entries_[key] = std::move(value); }
  void Set(const std::string& key, Matrix matrix) {
    entries_[key] = std::make_shared<const Matrix>(std::move(matrix));
  }
  void Set(const std::string& key, const Vector& values) { Set(key, Matrix(AsRow(values))); }
  void Set(const std::string& key, const std::vector<int>& values);
  void Set(const std::string& key, const Settings& settings);
  void Set(const std::string& key, const Space& space);
  void Set(const std::string& key, const Record& child);

  bool Has(const std::string& key) const { return entries_.contains(key); }
  int GetInt(const std::string& key) const;
  double GetNumber(const std::string& key) const;
  const std::string& GetText(const std::string& key) const;
  // `rows` and `cols`, where not negative, are the shape that it must have.
  const Matrix& GetMatrix(const std::string& key, int rows = -1, int cols = -1) const;
  const Vector& GetVector(const std::string& key, int size = -1) const;
  std::vector<int> GetInts(const std::string& key) const;
  Settings GetSettings(const std::string& key) const;
  Space GetSpace(const std::string& key) const;
  Record GetChild(const std::string& key) const;

  // `kind` says what the file holds, such as "model". Saving is atomic.
  void Save(const std::filesystem::path& path, std::string_view kind,
            Durability durability = Durability::kDisk) const;
  static Record Load(const std::filesystem::path& path, std::string_view kind);
  // The same bytes, in memory. `name` stands for them in messages.
  std::string ToBytes(std::string_view kind) const;
  static Record FromBytes(std::string_view bytes, std::string_view kind, const std::string& name);

  const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  // Calls write(pieces) with the bytes of the file, whose matrices are not copied.
  void Encode(std::string_view kind, const std::string& name,
              const std::function<void(const std::vector<std::string_view>&)>& write) const;
  template <typename T>
  const T& GetValue(const std::string& key) const;

  std::map<std::string, Entry> entries_;
};

}  // namespace knr
