// Files, folders, archives and pipes, whatever the format.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <chrono>
#include <filesystem>
#include <random>

#include "absl/strings/str_cat.h"
#include "beliefnet/rows.h"
#include "client/formats/byte_source.h"
#include "client/formats/input_limits.h"
#include "tests/client/formats/scratch_files.h"
#include "tests/status_matchers.h"

namespace beliefnet::formats {
namespace {

using absl::StatusCode;
using testing::Contains;
using testing::HasSubstr;
using RowReaderTest = ScratchFiles;

std::string Gzip(std::string text, gz_header header = {}, int level = 1) {
  z_stream stream = {};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  deflateSetHeader(&stream, &header);
  std::string out(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string Zstd(std::string text) {
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(ZSTD_compress(out.data(), out.size(), text.data(), text.size(), 1));
  return out;
}

TEST_F(RowReaderTest, LinesOfAnyLengthAndEndingSurviveBuffersAndArchives) {
  std::mt19937 random(5);
  Lines lines;
  std::string text;
  for (int i = 0; i < 3000; ++i) {
    std::string line(1 + random() % (i % 500 == 0 ? 300'000 : 100), 'a');
    for (char& letter : line) letter += random() % 26;
    absl::StrAppend(&text, line, Lines{"\n", "\r\n", "\r"}[random() % 3]);
    lines.push_back(line);
  }
  const size_t cut = text.size() / 3;
  EXPECT_TRUE(Read("a.text", text) == lines);
  EXPECT_TRUE(Read("a.text.gz", Gzip(text.substr(0, cut)) + Gzip(text.substr(cut))) == lines);
  EXPECT_TRUE(Read("a.text.zst", Zstd(text.substr(0, cut)) + Zstd(text.substr(cut))) == lines);
  EXPECT_EQ(report_.bytes_read, report_.bytes_total);
  EXPECT_TRUE(Read("unmarked.text", Gzip(text)) == lines);
  EXPECT_EQ(Read("padded.text", Gzip("a") + std::string(512, '\0')), Lines{"a"});
}

TEST_F(RowReaderTest, GzipArchivesWithAnyHeaderMayArriveInAnyPieces) {
  std::mt19937 random(7);
  Bytef field[] = "a field";
  std::string text;
  std::string archives;
  for (int flags = 0; flags < 256; ++flags) {
    gz_header header = {.extra_len = sizeof field, .hcrc = flags & 1};
    if ((flags & 2) != 0) header.extra = field;
    if ((flags & 4) != 0) header.name = field;
    if ((flags & 8) != 0) header.comment = field;
    std::string part(random() % 3 * 40, 'a');
    for (char& letter : part) letter += random() % 3;
    text += part;
    archives += Gzip(part, header, random() % 10);
  }
  for (const size_t longest : {1, 12, 200}) {
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    ASSERT_OK_AND_ASSIGN(const auto source, ByteSource::Open(absl::StrCat("/dev/fd/", ends[0])));
    std::string found;
    for (absl::string_view rest = archives; !rest.empty();) {
      rest.remove_prefix(
          write(ends[1], rest.data(), std::min(rest.size(), 1 + random() % longest)));
      for (size_t size = 1; size > 0;) {
        char out[50];
        ASSERT_OK_AND_ASSIGN(size, source->Read(out, std::chrono::steady_clock::now()));
        found.append(out, size);
      }
    }
    close(ends[0]);
    close(ends[1]);
    EXPECT_TRUE(found == text) << longest;
  }
}

TEST_F(RowReaderTest, AnArchiveCutAnywhereIsAnError) {
  for (const auto& [name, whole] : {std::pair{"a.svm.gz", Gzip("1 1:1\n1 2:1\n")},
                                    std::pair{"a.svm.zst", Zstd("1 1:1\n1 2:1\n")}}) {
    for (size_t size = 0; size < whole.size(); ++size) {
      EXPECT_TRUE(FailsWith(ReadPaths({Write(name, whole.substr(0, size))}), StatusCode::kDataLoss,
                            "truncated"))
          << name << " " << size;
    }
  }
  std::string flipped = Gzip("1 1:1\n");
  flipped[flipped.size() - 6] ^= 1;
  EXPECT_THAT(Error("a.svm.gz", flipped), HasSubstr("damaged"));
}

TEST_F(RowReaderTest, WhatIsNotUtf8IsRefused) {
  EXPECT_THAT(Error("a.txt", "fine\ncaf\xE9\n"), HasSubstr("a.txt:2: this is not UTF-8"));
  EXPECT_THAT(Error("a.csv", std::string("a\0,\0b\0", 6)), HasSubstr("a.csv:1: this is not UTF-8"));
}

TEST_F(RowReaderTest, ALinePastTheLimitIsRefused) {
  EXPECT_TRUE(FailsWith(ReadPaths({Write("a.txt", "a\n" + std::string(kMaxLineBytes + 1, 'a'))}),
                        StatusCode::kResourceExhausted,
                        "line 2 is longer than the limit of 32 MiB"));
}

TEST_F(RowReaderTest, BadOptionsAndPathsFailAtOnce) {
  const std::string path = Write("a.svm", "1 1:1\n");
  const auto fails = [&](const InputOptions& options, const char* text) {
    return FailsWith(RowReader::Open({path}, options), StatusCode::kInvalidArgument, text);
  };
  EXPECT_TRUE(fails({.format = "svn"}, "give one of svmlight, uci"));
  EXPECT_TRUE(fails({.index_base = 2}, "--index-base"));
  EXPECT_TRUE(fails({.separator = "ab"}, "--separator"));
  EXPECT_TRUE(fails({.vocab = Write("v.txt", "a\nb\n"), .features = 3}, "--vocab names 2"));
  EXPECT_TRUE(FailsWith(RowReader::Open({path, Path("none")}, {}), StatusCode::kNotFound, "none"));
}

TEST_F(RowReaderTest, RowsAreNumberedThroughAllFilesOfOneForm) {
  const Lines paths = {Write("a.svm", "1 1:1\n0\n"), Write("b.ldac", "1 6:2\n")};
  EXPECT_EQ(ReadPaths(paths, {.with_ids = true}).value(), (Lines{"1=0", "2=", "3=6:2"}));
  EXPECT_EQ(features_.count, 7u);
  EXPECT_TRUE(FailsWith(ReadPaths({paths[0], Write("c.txt", "words\n")}),
                        StatusCode::kInvalidArgument, "c.txt: this holds text"));
}

TEST_F(RowReaderTest, RowsBeforeAnErrorAreHandedOver) {
  ASSERT_OK_AND_ASSIGN(const auto reader,
                       RowReader::Open({Write("a.svm", "1 1:1\n1 2:1 x\n")}, {}));
  v1::Rows rows;
  ASSERT_OK(reader->Read(10, rows));
  EXPECT_EQ(Describe(rows), Lines{"0"});
  EXPECT_EQ(rows.sparse().feature_ids_size(), 1);
  EXPECT_TRUE(FailsWith(reader->Read(10, rows), StatusCode::kInvalidArgument, "a.svm:2"));
}

TEST_F(RowReaderTest, SkippedRowsAreCountedAndLeaveNoTrace) {
  const InputOptions skipping = {.skip_bad_rows = true, .with_ids = true};
  EXPECT_EQ(Read("a.svm", "1 1:1\n1 9:1 x\n\xFF\n1 2:1\n", skipping), (Lines{"1=0", "4=1"}));
  EXPECT_EQ(report_.skipped_rows, 2u);
  EXPECT_EQ(features_.count, 2u);
  EXPECT_THAT(report_.notes, Contains(HasSubstr("a.svm: skipped line 2")));
  EXPECT_EQ(Read("a.vw", "| a\n| b c:1x\n\xFF\n| d\n", skipping), (Lines{"1=a", "4=d"}));
  EXPECT_THAT(Error("a.uci", "1\n1\n1\nx\n", skipping), HasSubstr("a.uci:4"));
}

TEST_F(RowReaderTest, AFolderOfDocumentsGivesARowForEachAndCountsTheRest) {
  Write("docs/b.md", "second\r\ndocument\n");
  Write("docs/a/deep", "first");
  Write("docs/c.txt.gz", Gzip("third"));
  Write("docs/d.txt", "");
  Write("docs/e\xE9.txt", "odd name");
  Write("docs/.hidden", "no");
  Write("docs/index.csv", "a,b\n");
  Write("docs/picture.png", "\x89PNG\r\n");
  std::filesystem::create_directory_symlink(Path("docs"), Path("docs/loop"));
  const std::string at = Path("docs/");
  EXPECT_EQ(ReadPaths({Path("docs")}, {.with_ids = true}).value(),
            (Lines{at + "a/deep=first", at + "b.md=second\ndocument", at + "c.txt.gz=third",
                   at + "d.txt=", at + "e\\xe9.txt=odd name"}));
  EXPECT_EQ(report_.skipped_files, 4u);
  EXPECT_THAT(report_.notes, Contains(HasSubstr("picture.png:1: this is not UTF-8")));
}

TEST_F(RowReaderTest, SkippedFilesDoNotCrowdOutWhatWasDecided) {
  for (int i = 0; i < 12; ++i) Write("parts/." + std::to_string(i), "");
  Write("parts/a.csv", "id,text\n1,hello\n");
  ASSERT_OK(ReadPaths({Path("parts")}));
  EXPECT_THAT(report_.notes, Contains(HasSubstr("text from column")));
}

TEST_F(RowReaderTest, AFolderOfDataFilesGivesTheirRows) {
  Write("parts/1.svm", "1 1:1\n");
  Write("parts/2.svm", "1 2:1\n1 3:1\n");
  Write("parts/README", "about");
  EXPECT_EQ(ReadPaths({Path("parts")}).value(), (Lines{"0", "1", "2"}));
  Write("bare/part-0", "0 1:1\n0 2:1\n0 3:1\n");
  EXPECT_TRUE(
      FailsWith(ReadPaths({Path("bare")}), StatusCode::kInvalidArgument, "--format svmlight"));
  EXPECT_EQ(ReadPaths({Path("bare")}, {.format = "svmlight"}).value(), (Lines{"0", "1", "2"}));
}

// The test holds the writing end of a named pipe open, so the input never ends until it says so.
class PipeTest : public ScratchFiles {
 protected:
  ~PipeTest() override { close(pipe_); }

  void Start(const InputOptions& options) {
    ASSERT_EQ(mkfifo(Path("pipe").c_str(), 0600), 0);
    pipe_ = open(Path("pipe").c_str(), O_RDWR);
    reader_ = RowReader::Open({Path("pipe")}, options).value();
  }

  // Sends `bytes` and returns the next rows, or none after `calls` empty batches.
  Lines Send(const std::string& bytes, int calls = 50) {
    EXPECT_EQ(write(pipe_, bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
    v1::Rows rows;
    while (calls-- > 0 && client::RowCount(rows) == 0)
      EXPECT_TRUE(reader_->Read(1000, rows).value());
    return Describe(rows);
  }

  int pipe_ = -1;
  std::unique_ptr<RowReader> reader_;
};

TEST_F(PipeTest, RowsComeAsTheyArrive) {
  Start({});
  EXPECT_TRUE(reader_->is_stream());
  EXPECT_EQ(Send("", 1), Lines{});
  EXPECT_EQ(Send("a\nhalf"), Lines{"a"});
  EXPECT_EQ(Send(" more\n\n"), (Lines{"half more", ""}));
  EXPECT_EQ(Send("split\r", 1), Lines{});
  EXPECT_EQ(Send("\nlast"), Lines{"split"});
  close(std::exchange(pipe_, -1));
  v1::Rows rows;
  EXPECT_TRUE(reader_->Read(1000, rows).value());
  EXPECT_EQ(Describe(rows), Lines{"last"});
  EXPECT_FALSE(reader_->Read(1000, rows).value());
}

TEST_F(PipeTest, AHeaderWaitsForItsFirstRow) {
  Start({.format = "csv"});
  EXPECT_EQ(Send("fever,cough\n", 3), Lines{});
  EXPECT_EQ(Send("0,2\n"), Lines{"cough:2"});
}

TEST_F(PipeTest, ArchivesStreamToo) {
  Start({.format = "svmlight"});
  const std::string archive = Gzip("1 1:1\n");
  EXPECT_EQ(Send(archive.substr(0, 1), 1), Lines{});
  EXPECT_EQ(Send(archive.substr(1)), Lines{"0"});
  EXPECT_EQ(Send(Gzip("1 2:1\n")), Lines{"1"});
}

}  // namespace
}  // namespace beliefnet::formats
