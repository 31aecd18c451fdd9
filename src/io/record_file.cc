// A Record as a file: the CBOR array ["knr", version, kind, entries, checksum].
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "knr/core/internal/require.h"
#include "knr/io/files.h"
#include "knr/io/record.h"

namespace knr {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little,
              "arrays are copied as they lie in memory");
constexpr int kFloat64ArrayTag = 86;                // RFC 8746: little-endian doubles
constexpr std::string_view kMagic = "\x85\x63knr";  // an array of five, then the text "knr"
constexpr size_t kChecksumBytes = 4;

// The CRC-32 of all but the last four bytes, most significant byte first.
std::string Checksum(std::string_view file) {
  const std::uint32_t crc = Crc32(file.substr(0, file.size() - kChecksumBytes));
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(crc >> shift);
  return bytes;
}

Json Encode(const Record::Entry& entry) {
  if (const auto* value = std::get_if<Value>(&entry)) {
    return std::visit([](const auto& held) { return Json(held); }, *value);
  }
  const auto& matrix = std::get<Matrix>(entry);
  const auto* first = reinterpret_cast<const std::uint8_t*>(matrix.values().data());
  Json encoded = {matrix.rows(), matrix.cols()};
  encoded.push_back(Json::binary(
      std::vector(first, first + matrix.values().size() * sizeof(double)), kFloat64ArrayTag));
  return encoded;
}

Record::Entry Decode(const std::string& key, const Json& json) {
  if (json.is_boolean()) return Value(json.get<bool>());
  if (json.is_number_integer()) return Value(json.get<std::int64_t>());
  if (json.is_number_float()) return Value(json.get<double>());
  if (json.is_string()) return Value(json.get<std::string>());
  const int rows = json.at(0), cols = json.at(1);
  const auto& bytes = json.at(2).get_binary();
  Require(8.0 * rows * cols == static_cast<double>(bytes.size()),
          "the saved entry \"{}\" has {} bytes for {} by {} numbers", key, bytes.size(), rows,
          cols);
  Matrix matrix(rows, cols);
  if (!bytes.empty()) std::memcpy(matrix.mutable_values().data(), bytes.data(), bytes.size());
  return matrix;
}

}  // namespace

void Record::Save(const std::filesystem::path& path, std::string_view kind,
                  Durability durability) const {
  Json document = {"knr", kFormatVersion, kind, Json::object(),
                   Json::binary(std::vector<std::uint8_t>(kChecksumBytes))};
  for (const auto& [key, entry] : entries_) document[3][key] = Encode(entry);
  std::string file;
  Json::to_cbor(document, file);
  Require(file.size() <= kMaxBytes, "{} would be larger than the limit of {} bytes", path.string(),
          kMaxBytes);
  file.replace(file.size() - kChecksumBytes, kChecksumBytes, Checksum(file));
  WriteFile(path, file, durability);
}

Record Record::Load(const std::filesystem::path& path, std::string_view kind) {
  const std::string file = ReadFile(path, kMaxBytes);
  Require(file.starts_with(kMagic), "{} is not a file saved by knr", path.string());
  Require(file.ends_with(Checksum(file)), "{} is cut short or damaged: its checksum is wrong",
          path.string());
  try {
    const Json document = Json::from_cbor(file, true, true, Json::cbor_tag_handler_t::ignore);
    const int version = document.at(1);
    Require(version <= kFormatVersion, "{} has format version {}; this knr reads up to {}",
            path.string(), version, kFormatVersion);
    const std::string held = document.at(2);
    Require(held == kind, "{} holds a {}, not a {}", path.string(), held, kind);
    Record record;
    for (const auto& [key, json] : document.at(3).items()) record.entries_[key] = Decode(key, json);
    return record;
  } catch (const Json::exception& error) {
    Fail("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace knr
