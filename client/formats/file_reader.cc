#include "client/formats/file_reader.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "client/formats/coordinate_parsers.h"
#include "client/formats/errors.h"
#include "client/formats/json_parser.h"
#include "client/formats/sparse_parsers.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"
#include "client/formats/table_parser.h"
#include "client/formats/text_parsers.h"

namespace beliefnet::formats {
namespace {

// How long after its first line a stream may take to fill the head.
constexpr auto kHeadWait = std::chrono::milliseconds(250);

bool IsTable(Format format) {
  return format == Format::kCsv || format == Format::kTsv || format == Format::kMatrix ||
         format == Format::kBaskets;
}

// An option that chooses what to read must not pass unnoticed where the format cannot honour it.
absl::Status CheckOptionsApply(Format format, const InputOptions& options) {
  const bool has_fields = IsTable(format) || format == Format::kJsonLines;
  const char* flag = nullptr;
  if (!options.id_column.empty() && !has_fields) flag = "--id-column";
  if (!options.text_columns.empty() &&
      (!has_fields || format == Format::kMatrix || format == Format::kBaskets)) {
    flag = "--text-column";
  }
  if (!options.label_columns.empty() && (!IsTable(format) || format == Format::kBaskets)) {
    flag = "--label-column";
  }
  if (options.transpose && format != Format::kMatrixMarket && format != Format::kUci) {
    flag = "--transpose";
  }
  if (flag == nullptr) return absl::OkStatus();
  return Malformed(flag, " does not apply to the format ", FormatName(format));
}

}  // namespace

std::string DisplayName(const std::string& path) {
  if (path == "-") return "standard input";
  return CheckText(path).ok() ? path : absl::CHexEscape(path);
}

absl::StatusOr<std::unique_ptr<FileReader>> FileReader::Open(const InputFile& file,
                                                             RowBuilder& builder) {
  const std::string name = DisplayName(file.path);
  absl::StatusOr<std::unique_ptr<ByteSource>> source = ByteSource::Open(file.path);
  if (!source.ok()) return At(name, 0, source.status());
  builder.StartFile(name);
  return std::unique_ptr<FileReader>(new FileReader(file, name, *std::move(source), builder));
}

FileReader::FileReader(const InputFile& file, std::string name, std::unique_ptr<ByteSource> source,
                       RowBuilder& builder)
    : file_(file), name_(std::move(name)), lines_(std::move(source)), builder_(builder) {}

absl::StatusOr<FileReader::Progress> FileReader::Step(Deadline deadline) {
  if (!parser_ || looking_ahead_) return GatherHead(deadline);
  const absl::StatusOr<bool> added = parser_->AddHeldRow();
  if (!added.ok()) return At(name_, 0, added.status());
  if (*added) return Progress::kGoing;
  if (finished_) return Progress::kEnded;

  Line line;
  if (next_in_head_ < head_.lines().size()) {
    line = head_.lines()[next_in_head_++];
  } else {
    ASSIGN_OR_RETURN(const bool found, NextLine(deadline, line));
    if (!found) {
      if (!lines_.ended()) return Progress::kSilent;
      finished_ = true;
      RETURN_IF_ERROR(At(name_, 0, parser_->Finish()));
      return Progress::kGoing;
    }
    if (parser_->NeedsLookahead(line)) {
      looking_ahead_ = true;
      head_ = Head();
      head_.Add(line);
      next_in_head_ = 0;
      head_deadline_ = std::chrono::steady_clock::now() + kHeadWait;
      return Progress::kGoing;
    }
  }
  absl::Status status = CheckText(line.text);
  if (status.ok()) status = parser_->ParseLine(line);
  if (!status.ok()) RETURN_IF_ERROR(SkipOrFail(line.number, status));
  return Progress::kGoing;
}

absl::StatusOr<bool> FileReader::NextLine(Deadline deadline, Line& line) {
  while (true) {
    const absl::StatusOr<bool> found = lines_.Next(deadline, line);
    if (!found.ok()) return At(name_, 0, found.status());
    if (!*found) return false;
    absl::ConsumePrefix(&line.text, kByteOrderMark);  // Each of several joined files may have one.
    if (line.number > builder_.options().skip_lines) return true;
  }
}

absl::StatusOr<FileReader::Progress> FileReader::GatherHead(Deadline deadline) {
  while (NeedsHead() && !head_.full() && !lines_.ended()) {
    Line line;
    ASSIGN_OR_RETURN(const bool found, NextLine(std::min(deadline, head_deadline_), line));
    const Deadline now = std::chrono::steady_clock::now();
    if (found) {
      // Nothing is decided on bytes that are not text, unless their line is going to be skipped.
      if (!builder_.options().skip_bad_rows)
        RETURN_IF_ERROR(At(name_, line.number, CheckText(line.text)));
      head_deadline_ = std::min(head_deadline_, now + kHeadWait);
      head_.Add(line);
    } else if (!lines_.ended()) {
      if (now < head_deadline_) return Progress::kSilent;
      if (looking_ahead_ || HeadShowsRow()) break;
      head_deadline_ = kNoDeadline;
    }
  }
  if (std::exchange(looking_ahead_, false)) {
    parser_->LookAhead(head_);
    return Progress::kGoing;
  }
  ParserOrError parser = MakeParser();
  if (!parser.ok()) return At(name_, 0, parser.status());
  parser_ = *std::move(parser);
  return Progress::kGoing;
}

bool FileReader::NeedsHead() const {
  return !file_.format || IsTable(*file_.format) || file_.format == Format::kVowpalWabbit;
}

// Whether a stream that falls silent now has shown a row. A header says little about those below.
bool FileReader::HeadShowsRow() const {
  const InputOptions& options = builder_.options();
  const TableSample sample = SampleTable(head_, std::nullopt, ',');
  const bool table = file_.format ? IsTable(*file_.format) : !options.text_columns.empty();
  if (sample.records.empty()) return !table && !sample.error.ok();
  if (!table || file_.format == Format::kBaskets || sample.records.size() > 1) return true;
  const absl::StatusOr<TableStart> start = FindTableStart(sample, options);
  return !start.ok() || start->is_header == false;
}

ParserOrError FileReader::MakeParser() {
  if (file_.format) return MakeParser(*file_.format);
  ASSIGN_OR_RETURN(const Format format, FormatOfContent(head_, builder_.options()));
  if (format != Format::kText && !IsTable(format)) {
    builder_.Note(absl::StrCat("read as ", FormatName(format), ", which its lines look like"));
  }
  return MakeParser(format);
}

ParserOrError FileReader::MakeParser(Format format) {
  RETURN_IF_ERROR(CheckOptionsApply(format, builder_.options()));
  switch (format) {
    case Format::kSvmlight:
      return MakeSvmlightParser(builder_);
    case Format::kUci:
      return MakeUciParser(builder_);
    case Format::kMatrixMarket:
      return MakeMatrixMarketParser(builder_);
    case Format::kLdac:
      return MakeLdacParser(builder_);
    case Format::kVowpalWabbit:
      return MakeVowpalWabbitParser(head_, builder_);
    case Format::kMallet:
      return MakeMalletParser(builder_);
    case Format::kCsv:
      return MakeTableParser(head_, std::nullopt, ',', builder_);
    case Format::kTsv:
      return MakeTableParser(head_, std::nullopt, '\t', builder_);
    case Format::kMatrix:
      return MakeTableParser(head_, TableKind::kMatrix, ',', builder_);
    case Format::kBaskets:
      return MakeTableParser(head_, TableKind::kBaskets, ',', builder_);
    case Format::kJsonLines:
      return MakeJsonLinesParser(builder_);
    case Format::kText:
      break;
  }
  return file_.is_document ? MakeDocumentParser(name_, builder_)
                           : MakeTextLineParser(file_.is_stream, builder_);
}

absl::Status FileReader::SkipOrFail(uint64_t line, const absl::Status& error) {
  builder_.DiscardRow();
  if (!builder_.options().skip_bad_rows || !absl::IsInvalidArgument(error) ||
      (parser_ && !parser_->CanSkipLines())) {
    return At(name_, line, error);
  }
  builder_.CountSkippedRow(line, error.message());
  return absl::OkStatus();
}

}  // namespace beliefnet::formats
