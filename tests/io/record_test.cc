#include "knr/io/record.h"

#include <fstream>

#include "knr/io/files.h"
#include "resealed.h"
#include "testing.h"

namespace knr {
namespace {

Record Sample() {
  Record child, record;
  child.Set("matrix", Matrix{{1.0 / 3, -0.0}, {kInfinity, 1e-320}});
  record.Set("child", child);
  record.Set("count", -7);
  record.Set("number", 2.0);
  record.Set("text", "θ");
  record.Set("empty", Vector{});
  record.Set("space", Space{{0, -1}, {1, 1}, {1}, {{0, {0, 1}}}, {"a", "b"}});
  return record;
}

TEST(Record, ComesBackExactly) {
  const TemporaryFile file;
  Sample().Save(file.path, "sample");
  const Record loaded = Record::Load(file.path, "sample");
  EXPECT_EQ(loaded.GetChild("child").GetMatrix("matrix"),
            (Matrix{{1.0 / 3, 0}, {kInfinity, 1e-320}}));
  EXPECT_EQ(loaded.GetInt("count"), -7);
  EXPECT_EQ(loaded.GetNumber("number"), 2);
  EXPECT_EQ(loaded.GetText("text"), "θ");
  EXPECT_TRUE(loaded.GetVector("empty").empty());
  EXPECT_EQ(loaded.GetSpace("space"), Sample().GetSpace("space"));
  EXPECT_REFUSED(loaded.GetInt("text"), "\"text\" has the wrong type");
  EXPECT_REFUSED(loaded.GetInt("other"), "lacks the entry \"other\"");
  EXPECT_REFUSED(Record::Load(file.path, "model"), "holds a sample, not a model");
}

TEST(Record, AnyCutOrChangedByteIsRefused) {
  const TemporaryFile file;
  Sample().Save(file.path, "sample");
  const std::string good = ReadFile(file.path, 1 << 20);
  for (size_t i = 0; i < good.size(); ++i) {
    std::string changed = good;
    changed[i] ^= 0x10;
    for (const std::string& bad : {changed, good.substr(0, i)}) {
      std::ofstream(file.path) << bad;
      EXPECT_REFUSED(Record::Load(file.path, "sample"), file.path.string());
    }
  }
}

TEST(Record, ALaterFormatIsRefusedByName) {
  const TemporaryFile file;
  Sample().Save(file.path, "sample");
  std::string bytes = ReadFile(file.path, 1 << 20);
  bytes[5] = 9;
  WriteFile(file.path, Resealed(bytes));
  EXPECT_REFUSED(Record::Load(file.path, "sample"), "format version 9");
}

TEST(Record, DeepNestingUnderARightChecksumIsRefused) {
  const TemporaryFile file;
  for (const char opener : {'\x81', '\x83', '\x9f', '\x7f', '\xbf', '\xc6'}) {
    WriteFile(file.path,
              Resealed("\x85\x63knr\x01\x61s\xa1\x61k" + std::string(1'000'000, opener)));
    EXPECT_REFUSED(Record::Load(file.path, "s"), "is damaged");
  }
}

TEST(Files, TheChecksumIsTheStandardOne) { EXPECT_EQ(Crc32("6789", Crc32("12345")), 0xcbf43926); }

TEST(Files, AGrowingFileDropsWhatWasNotMarked) {
  const TemporaryFile file;
  GrowingFile first(file.path), second(file.path), third(file.path);
  first.Append("kept,");
  const std::string mark = first.Mark();
  first.Append("half a ro");
  second.Resume(mark);
  second.Append("new");
  EXPECT_EQ(ReadFile(file.path, 100), "kept,new");
  EXPECT_REFUSED(third.Resume(first.Mark()), "cut short or damaged");
  EXPECT_REFUSED(ReadFile(file.path, 3), "larger than the limit");
}

}  // namespace
}  // namespace knr
