#ifndef BELIEFNET_CLIENT_FORMATS_CSV_SPLITTER_H_
#define BELIEFNET_CLIENT_FORMATS_CSV_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/line_reader.h"

struct csv_parser;

namespace beliefnet::formats {

struct Dialect {
  // A space stands for any run of spaces and tabs.
  char separator = ',';
  // When false a quote is an ordinary character, as in most TSV files.
  bool quotes = true;
  // No line so far has a quote, so the first that has may yet turn `quotes` on.
  bool quotes_undecided = false;
  // 1.500 may be 1500, as where spreadsheets write semicolons, and so it is not read as a number.
  bool point_may_group = false;
  // Other cells, such as 0,5, show that 1,500 is 1.5.
  bool comma_is_decimal = false;
};

// Turns lines into the cells of records, by RFC 4180. Spaces around an unquoted cell are dropped.
// A stray quote is forgiven within one line; across lines it would silently merge rows.
class CsvSplitter {
 public:
  explicit CsvSplitter(Dialect dialect);
  ~CsvSplitter();

  // Returns true if `line` ends a record. Its cells are valid while `line` is, until the next call.
  absl::StatusOr<bool> Add(const Line& line);
  // Turns Dialect::quotes on for the lines that follow.
  void UseQuotes() { dialect_.quotes = true; }
  // Fails if a quote is still open.
  absl::Status Finish() const;

  const std::vector<absl::string_view>& cells() const { return cells_; }
  // The number of cells up to the last one that is not empty.
  size_t extent() const;
  // The record has only empty cells. A lone "" is not blank: it is how an empty row is written.
  bool blank() const { return extent() == 0 && !(quoted_ && cells_.size() == 1); }
  // Whether the record has a quote.
  bool quoted() const { return quoted_; }
  uint64_t first_line() const { return first_line_; }
  bool saw_stray_quote() const { return saw_stray_quote_; }

 private:
  absl::Status SplitPlain(absl::string_view text);
  void StartRecord(bool strict);
  bool Feed(const Line& line);
  absl::Status Unclosed() const;

  Dialect dialect_;
  const std::unique_ptr<csv_parser> parser_;
  std::vector<absl::string_view> cells_;
  // What libcsv has found of the record: the cells, one after another, and where each ends.
  std::string content_;
  std::vector<size_t> ends_;
  size_t record_bytes_ = 0;
  uint64_t first_line_ = 0;
  bool open_ = false;
  bool quoted_ = false;
  bool saw_stray_quote_ = false;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_CSV_SPLITTER_H_
