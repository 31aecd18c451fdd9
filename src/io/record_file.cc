// A Record as a file: the CBOR array ["knr", version, kind, entries, checksum]. The library codes
// the numbers and the text. The framing is done here, since the library copies a matrix byte by
// byte: `bench/run libraries` has the times.
#include "record_file.h"

#include <bit>
#include <deque>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/require.h"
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
constexpr size_t kMostKeyBytes = 1000;  // which bounds how deeply feature maps nest

// Most significant byte first.
std::string Checksum(std::uint32_t crc) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(crc >> shift);
  return bytes;
}

enum Type { kCount = 0, kBytes = 2, kText = 3, kArray = 4, kMap = 5, kTag = 6 };

// An item begins with its type and a number: its value, its length or its tag.
void WriteHead(Type type, std::uint64_t number, std::string& file) {
  const size_t first = file.size();
  Json::to_cbor(number, file);
  file[first] = static_cast<char>(file[first] | type << 5);
}

// Writes all but a matrix's numbers, which it returns.
std::string_view WriteEntry(const Record::Entry& entry, std::string& file) {
  if (const auto* value = std::get_if<Value>(&entry)) {
    std::visit([&](const auto& held) { Json::to_cbor(held, file); }, *value);
    return {};
  }
  const Matrix& matrix = *std::get<1>(entry);
  const auto bytes = std::as_bytes(std::span(matrix.values()));
  WriteHead(kArray, 3, file);
  WriteHead(kCount, matrix.rows(), file);
  WriteHead(kCount, matrix.cols(), file);
  WriteHead(kTag, kFloat64ArrayTag, file);
  WriteHead(kBytes, bytes.size(), file);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Follows the file's fixed layout. A general parser would recurse as deep as a file told it to.
class Reader {
 public:
  Reader(std::string_view bytes, std::string name) : rest_(bytes), name_(std::move(name)) {}

  std::uint64_t Head(int type) {
    Expect(NextType() == type);
    const int code = Take(1)[0] & 31;
    Expect(code < 28);
    std::uint64_t number = code < 24 ? code : 0;
    for (const unsigned char byte : Take(code < 24 ? 0 : 1 << (code - 24)))
      number = number << 8 | byte;
    return number;
  }

  std::string_view Text(size_t most) {
    const std::uint64_t size = Head(kText);
    Expect(size <= most);
    return Take(size);
  }

  Record::Entry Entry() {
    const int type = NextType();
    if (type == kText) return Value(std::string(Text(rest_.size())));
    if (type == kArray) return std::make_shared<const Matrix>(ReadMatrix());
    Expect(type < kBytes || type > kTag);
    const std::string_view item = rest_;
    Head(type);
    const Json json = Json::from_cbor(item.substr(0, item.size() - rest_.size()), true, false);
    if (json.is_boolean()) return Value(json.get<bool>());
    Expect(json.is_number());
    return json.is_number_float() ? Value(json.get<double>()) : Value(json.get<std::int64_t>());
  }

 private:
  Matrix ReadMatrix() {
    Expect(Head(kArray) == 3);
    const std::uint64_t rows = Head(kCount), cols = Head(kCount);
    Expect(std::max(rows, cols) < 1 << 30 && Head(kTag) == kFloat64ArrayTag);
    const std::string_view bytes = Take(Head(kBytes));
    Expect(bytes.size() == rows * cols * sizeof(double));
    Matrix matrix(static_cast<int>(rows), static_cast<int>(cols));
    bytes.copy(reinterpret_cast<char*>(matrix.mutable_values().data()), bytes.size());
    return matrix;
  }

  void Expect(bool condition) const {
    Require(condition, "{} is damaged, {} bytes before its end", name_, rest_.size());
  }
  int NextType() const { return rest_.empty() ? -1 : static_cast<unsigned char>(rest_[0]) >> 5; }
  std::string_view Take(size_t count) {
    Expect(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string_view rest_;
  std::string name_;
};

// Checks a file, and reads up to its kind.
Reader Open(std::string_view bytes, const std::string& name) {
  Require(bytes.starts_with(kMagic), "{} is not a file saved by knr", name);
  const std::uint32_t crc = Crc32(bytes.substr(0, bytes.size() - kChecksumBytes));
  Require(bytes.ends_with(Checksum(crc)), "{} is cut short or damaged: its checksum is wrong",
          name);
  Reader reader(bytes.substr(kMagic.size()), name);
  const std::uint64_t version = reader.Head(kCount);
  Require(version <= Record::kFormatVersion, "{} has format version {}; this knr reads up to {}",
          name, version, Record::kFormatVersion);
  return reader;
}

}  // namespace

void Record::Encode(std::string_view kind, const std::string& name,
                    const std::function<void(const std::vector<std::string_view>&)>& write) const {
  std::deque<std::string> heads = {std::string(kMagic)};  // what lies between the matrices' numbers
  std::vector<std::string_view> pieces;
  WriteHead(kCount, kFormatVersion, heads.back());
  Json::to_cbor(kind, heads.back());
  WriteHead(kMap, entries_.size(), heads.back());
  for (const auto& [key, entry] : entries_) {
    Require(key.size() <= kMostKeyBytes, "the parts of {} are nested too deeply to be saved", name);
    Json::to_cbor(key, heads.back());
    const std::string_view numbers = WriteEntry(entry, heads.back());
    pieces.insert(pieces.end(), {heads.back(), numbers});
    heads.emplace_back();
  }
  WriteHead(kBytes, kChecksumBytes, heads.back());
  pieces.emplace_back(heads.back());
  std::uint32_t crc = 0;
  size_t size = kChecksumBytes;
  for (const std::string_view piece : pieces) crc = Crc32(piece, crc), size += piece.size();
  Require(size <= kMaxBytes, "{} would be larger than the limit of {} bytes", name, kMaxBytes);
  pieces.emplace_back(heads.emplace_back(Checksum(crc)));
  write(pieces);
}

void Record::Save(const std::filesystem::path& path, std::string_view kind,
                  Durability durability) const {
  Encode(kind, path, [&](const auto& pieces) { WriteFile(path, pieces, durability); });
}

std::string Record::ToBytes(std::string_view kind) const {
  std::string bytes;
  Encode(kind, "the record", [&](const auto& pieces) {
    for (const std::string_view piece : pieces) bytes += piece;
  });
  return bytes;
}

Record Record::Load(const std::filesystem::path& path, std::string_view kind) {
  return FromBytes(ReadFile(path, kMaxBytes), kind, path);
}

std::string SavedKind(std::string_view bytes, const std::string& name) {
  return std::string(Open(bytes, name).Text(kMostKeyBytes));
}

Record Record::FromBytes(std::string_view bytes, std::string_view kind, const std::string& name) {
  Reader reader = Open(bytes, name);
  const std::string_view held = reader.Text(kMostKeyBytes);
  Require(held == kind, "{} holds a {}, not a {}", name, held, kind);
  Record record;
  for (std::uint64_t left = reader.Head(kMap); left > 0; --left) {
    const std::string key(reader.Text(kMostKeyBytes));
    record.entries_[key] = reader.Entry();
  }
  return record;
}

}  // namespace knr
