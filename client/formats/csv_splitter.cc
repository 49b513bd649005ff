#include "client/formats/csv_splitter.h"

#include <csv.h>

#include <utility>

#include "absl/strings/match.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

absl::Status TooManyCells() {
  return PastLimit("the row passes the limit of ", kMaxColumns, " columns");
}

}  // namespace

CsvSplitter::CsvSplitter(Dialect dialect)
    : dialect_(dialect), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), dialect.separator);
  // libcsv grows its buffer by this much at a time.
  csv_set_blk_size(parser_.get(), 64 << 10);
}

CsvSplitter::~CsvSplitter() { csv_free(parser_.get()); }

absl::StatusOr<bool> CsvSplitter::Add(const Line& line) {
  if (!open_) {
    first_line_ = line.number;
    quoted_ = dialect_.quotes && absl::StrContains(line.text, '"');
    if (!quoted_) {
      RETURN_IF_ERROR(SplitPlain(line.text));
      return true;
    }
    StartRecord(/*strict=*/true);
  }
  record_bytes_ += line.text.size() + line.ending.size();
  if (record_bytes_ > kMaxLineBytes) {
    return PastLimit("the row that starts on line ", first_line_, " is longer than the limit of ",
                     kMaxLineBytes >> 20, " MiB; is a quote left open?");
  }
  if (!Feed(line)) {
    saw_stray_quote_ = true;
    if (line.number == first_line_) {
      StartRecord(/*strict=*/false);
      Feed(line);
    }
    if (std::exchange(open_, false)) return Unclosed();
  }
  if (ends_.size() > kMaxColumns) return TooManyCells();
  if (open_) return false;
  cells_.clear();
  size_t start = 0;
  for (const size_t end : ends_) {
    cells_.emplace_back(content_.data() + start, end - start);
    start = end;
  }
  return true;
}

absl::Status CsvSplitter::Finish() const { return open_ ? Unclosed() : absl::OkStatus(); }

size_t CsvSplitter::extent() const {
  size_t extent = cells_.size();
  while (extent > 0 && cells_[extent - 1].empty()) --extent;
  return extent;
}

absl::Status CsvSplitter::SplitPlain(absl::string_view text) {
  cells_.clear();
  // A table copied from Markdown brings its code fence along.
  if (absl::StartsWith(text, "```") && !absl::StrContains(text, dialect_.separator)) {
    return absl::OkStatus();
  }
  if (dialect_.separator == ' ') {
    for (absl::string_view word; !(word = TakeWord(text)).empty();) {
      if (cells_.size() == kMaxColumns) return TooManyCells();
      cells_.push_back(word);
    }
    return absl::OkStatus();
  }
  // The cells of a matrix are too short for a call to memchr to pay.
  const char separator = dialect_.separator;
  for (size_t start = 0, end = 0; start <= text.size(); start = ++end) {
    while (end < text.size() && text[end] != separator) ++end;
    if (cells_.size() == kMaxColumns) return TooManyCells();
    const absl::string_view cell = Trimmed({text.data() + start, end - start});
    cells_.emplace_back(cell.data(), cell.size());
  }
  return absl::OkStatus();
}

void CsvSplitter::StartRecord(bool strict) {
  csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  csv_set_opts(parser_.get(), strict ? CSV_STRICT : 0);
  content_.clear();
  ends_.clear();
  record_bytes_ = 0;
  open_ = true;
}

bool CsvSplitter::Feed(const Line& line) {
  const auto on_cell = [](void* data, size_t size, void* context) {
    auto& self = *static_cast<CsvSplitter*>(context);
    if (self.ends_.size() > kMaxColumns) return;
    self.content_.append(static_cast<const char*>(data), size);
    self.ends_.push_back(self.content_.size());
  };
  const auto on_record = [](int, void* context) {
    static_cast<CsvSplitter*>(context)->open_ = false;
  };
  for (const absl::string_view part : {line.text, line.ending.empty() ? "\n" : line.ending}) {
    if (csv_parse(parser_.get(), part.data(), part.size(), on_cell, on_record, this) <
        part.size()) {
      return false;
    }
  }
  return true;
}

absl::Status CsvSplitter::Unclosed() const {
  return Malformed("a quote on line ", first_line_, " is not closed at the end of its cell; ",
                   "inside a quoted cell, write a quote twice");
}

}  // namespace beliefnet::formats
