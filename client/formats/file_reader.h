#ifndef BELIEFNET_CLIENT_FORMATS_FILE_READER_H_
#define BELIEFNET_CLIENT_FORMATS_FILE_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/formats/input_files.h"
#include "client/formats/line_reader.h"
#include "client/formats/row_parser.h"

namespace beliefnet::formats {

// Takes one file from bytes to rows: it gathers the head, chooses a parser and feeds it lines.
class FileReader {
 public:
  enum class Progress { kGoing, kSilent, kEnded };

  static absl::StatusOr<std::unique_ptr<FileReader>> Open(const InputFile& file,
                                                          RowBuilder& builder);

  // Does a little work, which ends at most one row. Errors come with file and line.
  absl::StatusOr<Progress> Step(Deadline deadline);

  bool has_parser() const { return parser_ != nullptr; }
  uint64_t stored_bytes_read() const { return lines_.source().stored_bytes_read(); }

 private:
  FileReader(const InputFile& file, std::string name, std::unique_ptr<ByteSource> source,
             RowBuilder& builder);

  // The next line past --skip-lines.
  absl::StatusOr<bool> NextLine(Deadline deadline, Line& line);
  absl::StatusOr<Progress> GatherHead(Deadline deadline);
  bool NeedsHead() const;
  bool HeadShowsRow() const;
  ParserOrError MakeParser();
  ParserOrError MakeParser(Format format);
  // Returns OK if `error` is that of a row that may be skipped.
  absl::Status SkipOrFail(uint64_t line, const absl::Status& error);

  const InputFile& file_;
  const std::string name_;
  LineReader lines_;
  RowBuilder& builder_;
  Head head_;
  Deadline head_deadline_ = kNoDeadline;
  size_t next_in_head_ = 0;
  std::unique_ptr<RowParser> parser_;
  bool looking_ahead_ = false;
  bool finished_ = false;
};

// `path` as valid UTF-8, which ids and messages must be.
std::string DisplayName(const std::string& path);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_FILE_READER_H_
