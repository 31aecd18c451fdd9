#include <rapidcheck.h>

#include <bit>
#include <fstream>

#include "io/csv_writer.h"
#include "io/log_reader.h"
#include "testing.h"

namespace knr {
namespace {

Matrix Read(const std::string& text, const std::vector<std::string>& columns = {"pos_x", "u"}) {
  const TemporaryFile file;
  std::ofstream(file.path) << text;
  return ReadColumns(file.path, columns);
}

TEST(LogReader, FilesAsPeopleSaveThemGiveTheCleanResult) {
  for (const char* text : {
           "pos_x,u\n0.5,-2\n1e-3,3.25\n",
           "pos_x;u\n0,5;-2\n1e-3;3,25",
           "pos_x\tu\r\n0.5\t-2\r\n0.001\t+3.25\r\n",
           "pos_x,u\r0.5,-2\r0.001,3.25\r",
           "\xef\xbb\xbf\"pos_x\",\"u\"\n\"0,5\",\"-2\"\n\"0,001\",\"3,25\"\n",
           "Run 7, \"rig u\n\nsep=;\n,,\n Pos X ; U ;\n\n0.5; -2;\n;;\n0.001;3.25;\n\n",
           "note,u,pos_x\n\"a, \"\"b\"\"\nc\",-2,0.5\n5\" disc,3.25,.001\n",
           "pos_x,u,note\n0.5,-2,first run\n0.001,3.25\n",
           "# pos_x, u\n0.5, -2,\n0.001, 3.25,\n",
           "Run 7 of rig u\n#  pos_x   u\n   0.5  \t-2  \n 0.001  3.25\n",
           "pos_x,u\n[m],N m\n0.5,-2\n\npos_x,u\n[m],N m\n0.001,3.25\n",
       }) {
    EXPECT_EQ(Read(text), (Matrix{{0.5, -2}, {0.001, 3.25}})) << text;
  }
}

Matrix ReadLog(const std::string& text, const std::vector<std::string>& columns) {
  const TemporaryFile file;
  std::ofstream(file.path) << text;
  return ReadColumns(file.path, columns, {.is_log = true, .time = "t", .label = "g"});
}

TEST(LogReader, DatesAndClockTimesAreSeconds) {
  const Matrix dates = ReadLog(
      "t\n2024-02-29\n2024-02-29T00:00:01.5Z\n2024-02-29 00:01\n2024-02-29T02:00:00+01:00\n",
      {"t"});
  constexpr double kLeapDay = 1'709'164'800;  // date -d 2024-02-29 -u +%s
  EXPECT_EQ(dates.values(), (Vector{kLeapDay, kLeapDay + 1.5, kLeapDay + 60, kLeapDay + 3600}));
  EXPECT_EQ(ReadLog("t;u\n23:59:59,5;1\n00:00:00.25;2\n0:00:01;3\n", {"t"}).values(),
            (Vector{86'399.5, 86'400.25, 86'401}));
  EXPECT_REFUSED(ReadLog("t\n1\n03/04/2024\n", {"t"}), "is no number, ISO date or clock time");
}

TEST(LogReader, WordsForTruthAndNamesOfGroupsAreNumbers) {
  const Matrix values = ReadLog("on,g\nTrue,left\nFALSE,right\ntrue,left\n", {"on", "g"});
  EXPECT_EQ(Matrix(values.Cols(0, 1)).values(), (Vector{1, 0, 1}));
  EXPECT_EQ(values(0, 1), values(2, 1));
  EXPECT_NE(values(0, 1), values(1, 1));
}

TEST(LogReader, ALastLineThatWasCutShortIsLeftOut) {
  const std::string whole = "a,b\n1.00001,2.00001\n3.00001,4.00001\n5.00001,6.00001\n";
  for (const char* rest : {"7", "7.00001,", "7.00001,-", "7.00001,8.0"})
    EXPECT_EQ(ReadLog(whole + rest, {"a", "b"}).rows(), 3) << rest;
  EXPECT_EQ(ReadLog(whole + "7.00001,8.00001", {"a", "b"}).rows(), 4);
}

TEST(LogReader, EmptyAndNaNCellsAreNaN) {
  const Matrix values = Read("pos_x,u\n,1\n2,NaN\n");
  EXPECT_TRUE(std::isnan(values(0, 0)) && std::isnan(values(1, 1)));
  EXPECT_EQ(values(1, 0), 2);
}

TEST(LogReader, NamesWhatItCannotRead) {
  EXPECT_REFUSED(Read("title\npos_x,u\n1,2\n3,4 V\n"), "line 4, column \"u\": \"4 V\"");
  EXPECT_REFUSED(Read("pos_x,u\n1,inf\n"), "\"inf\" is not a finite number");
  EXPECT_REFUSED(Read("pos_y,u\n1,2\n"), "did you mean \"pos_y\"");
  EXPECT_REFUSED(Read("pos_x,u,u\n1,2,3\n"), "2 columns are named \"u\"");
  EXPECT_REFUSED(Read("pos_x,u\n0,5,2,5\n"), "line 2: 4 cells under a header of 2");
  EXPECT_REFUSED(Read("pos_x,u\n1,2\n3"), "line 3: 1 cells");
  EXPECT_REFUSED(Read("pos_x,u,t\n1,2,3\n4,5"), "line 3: 2 cells");
  EXPECT_REFUSED(Read("pos_x;u\n1,234;987\n"), "\"1,234\" may have a decimal comma or a thousands");
  EXPECT_REFUSED(Read("pos_x;u\n1.234;0,5\n"), "decimal comma");
  EXPECT_REFUSED(Read("pos_x,u,note\n1,2,\"open\n3,4,x\n"), "line 2: a quote is never closed");
  EXPECT_REFUSED(Read(""), "is empty");
  EXPECT_REFUSED(Read("1,2\n3,4\n"), "has no header");
  EXPECT_REFUSED(Read({"\xff\xfeu\0\n\0", 6}), "but UTF-16");
  EXPECT_REFUSED(ReadColumns("no/such.csv", {"u"}), "no/such.csv");
}

TEST(LogReader, ALargeFileKeepsItsOrderItsLineNumbersAndItsDoubts) {
  std::string text = "pos_x;u;note\n";
  Matrix expected;
  for (int i = 0; i < 150'000; ++i) {
    text += std::to_string(i) + (i == 5 ? ";0.5" : ";1") + (i > 90'000 ? ";\"a\nb\"\n" : "\n");
    expected.AppendRow(Vector{1.0 * i, i == 5 ? 0.5 : 1});
  }
  EXPECT_EQ(Read(text), expected);
  EXPECT_REFUSED(Read(text + "1;0,5\n"), "line 210001, column \"u\": \"0,5\" may have");
  text.replace(text.find("\n70000;1"), 8, "\n70000;x");
  EXPECT_REFUSED(Read(text + "1;y\n"), "line 70002, column \"u\": \"x\"");
}

TEST(CsvWriter, EveryNumberComesBackExactly) {
  EXPECT_TRUE(rc::check([](std::uint64_t bits, int whole) {
    const auto number = std::bit_cast<double>(bits);
    RC_PRE(std::isfinite(number));
    CsvWriter csv;
    csv.Text("pos_x").Text("u").EndRow();
    csv.Number(number).Number(whole).EndRow();
    RC_ASSERT((Read(csv.text()) == Matrix{{number, 1.0 * whole}}));
  }));
}

TEST(CsvWriter, TextStaysText) {
  CsvWriter csv;
  csv.Text("=1+1").Text("a,\"b\"").Number(-1).Number(NAN).Number(100000).EndRow();
  EXPECT_EQ(csv.text(), "'=1+1,\"a,\"\"b\"\"\",-1,,100000\n");
}

}  // namespace
}  // namespace knr
