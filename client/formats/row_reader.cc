#include "client/formats/row_reader.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "client/formats/errors.h"
#include "client/formats/file_reader.h"
#include "client/formats/input_files.h"
#include "client/formats/input_limits.h"
#include "client/formats/row_builder.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_sample.h"
#include "client/formats/word_lists.h"

namespace beliefnet::formats {
namespace {

// How long a call waits for a stream's first row, and then for more to go with it.
constexpr auto kFirstRowWait = std::chrono::milliseconds(200);
constexpr auto kMoreRowsWait = std::chrono::milliseconds(25);

absl::Status CheckOptions(const InputOptions& options) {
  if (options.index_base > 1u) {
    return Malformed("--index-base is ", *options.index_base, "; give 0 or 1");
  }
  if (options.features > kMaxFeatures) {
    return PastLimit("--features is ", options.features, ", past the limit of ", kMaxFeatures);
  }
  return ParseSeparator(options.separator).status();
}

// Part files often have no extension, and as documents they would give nonsense without a word.
absl::Status CheckIsDocument(const InputFile& file, const InputOptions& options) {
  Head head;
  ForEachLine(file.path, [&](const Line& line) {
    head.Add(line);
    return head.full() ? absl::CancelledError() : absl::OkStatus();
  }).IgnoreError();  // Reading the file in its turn meets any error again.
  const Format format = FormatOfContent(head, options).value_or(Format::kText);
  if (format == Format::kText || head.lines().size() < 3) return absl::OkStatus();
  return Malformed(DisplayName(file.path), ": this looks like ", FormatName(format),
                   "; give --format ", FormatName(format),
                   ", or --format text to read each file of the folder as one row");
}

class FileSequence final : public RowReader {
 public:
  FileSequence(InputFiles inputs, const InputOptions& options, FeatureInfo features)
      : files_(std::move(inputs.files)), builder_(options, std::move(features)) {
    for (const SkippedFile& file : inputs.skipped) {
      builder_.CountSkippedFile(absl::StrCat(DisplayName(file.path), ": ", file.reason));
    }
    for (const InputFile& file : files_) {
      is_stream_ = is_stream_ || file.is_stream;
      builder_.report().bytes_total += file.bytes;
    }
    if (is_stream_) builder_.report().bytes_total = 0;
  }

  absl::StatusOr<bool> Read(size_t max_rows, v1::Rows& rows) override {
    builder_.StartBatch(rows);
    if (error_.ok()) error_ = FillBatch(std::max<size_t>(max_rows, 1));
    builder_.FinishBatch();
    builder_.report().bytes_read = bytes_done_ + (reader_ ? reader_->stored_bytes_read() : 0);
    if (builder_.batch_rows() > 0) return true;
    RETURN_IF_ERROR(error_);
    return next_file_ < files_.size();
  }

  const FeatureInfo& features() const override { return builder_.features(); }
  const ReadReport& report() const override { return builder_.report(); }
  bool is_stream() const override { return is_stream_; }

 private:
  absl::Status FillBatch(size_t max_rows) {
    Deadline deadline = std::chrono::steady_clock::now() + kFirstRowWait;
    bool has_rows = false;
    while (next_file_ < files_.size() && builder_.batch_rows() < max_rows &&
           !builder_.batch_is_large()) {
      absl::StatusOr<FileReader::Progress> progress = Step(deadline);
      if (!progress.ok()) {
        if (!CanSkipFile(progress.status())) return progress.status();
        builder_.CountSkippedFile(progress.status().message());
        progress = FileReader::Progress::kEnded;
      }
      if (*progress == FileReader::Progress::kSilent) break;
      if (*progress == FileReader::Progress::kEnded) {
        bytes_done_ +=
            std::max(reader_ ? reader_->stored_bytes_read() : 0, files_[next_file_].bytes);
        reader_.reset();
        ++next_file_;
      }
      if (!has_rows && builder_.batch_rows() > 0) {
        has_rows = true;
        deadline = std::chrono::steady_clock::now() + kMoreRowsWait;
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<FileReader::Progress> Step(Deadline deadline) {
    if (!reader_) {
      ASSIGN_OR_RETURN(reader_, FileReader::Open(files_[next_file_], builder_));
    }
    return reader_->Step(deadline);
  }

  // A damaged archive is lost text, and a parser that cannot start is no fault of the file.
  bool CanSkipFile(const absl::Status& error) const {
    return files_[next_file_].is_document && !absl::IsDataLoss(error) &&
           (!reader_ || reader_->has_parser());
  }

  const std::vector<InputFile> files_;
  RowBuilder builder_;
  bool is_stream_ = false;
  size_t next_file_ = 0;
  std::unique_ptr<FileReader> reader_;
  uint64_t bytes_done_ = 0;
  // The first error, which every later call repeats.
  absl::Status error_;
};

}  // namespace

std::string FeatureInfo::NameOf(uint32_t id) const {
  return id < names.size() ? names[id] : absl::StrCat(uint64_t{id} + first_number);
}

absl::StatusOr<FeatureInfo> FeaturesOfOptions(const InputOptions& options) {
  RETURN_IF_ERROR(CheckOptions(options));
  ASSIGN_OR_RETURN(const std::optional<Format> format, ParseFormat(options.format));
  FeatureInfo features = {
      .count = options.features,
      .first_number = options.index_base.value_or(FirstNumber(format.value_or(Format::kSvmlight)))};
  if (options.item_case == LetterCase::kKeep) features.spellings.KeepCase();
  if (!options.vocab.empty()) {
    ASSIGN_OR_RETURN(features.names, ReadVocabulary(options.vocab));
    if (options.features != 0 && options.features != features.names.size()) {
      return Malformed("--features is ", options.features, ", but --vocab names ",
                       features.names.size(), " features");
    }
    features.count = features.names.size();
    RETURN_IF_ERROR(AddKnownNames(options, features.spellings));
    features.spellings.MatchList(features.names);
  }
  features.declared = features.count > 0;
  return features;
}

absl::StatusOr<std::unique_ptr<RowReader>> RowReader::Open(const std::vector<std::string>& paths,
                                                           const InputOptions& options) {
  ASSIGN_OR_RETURN(FeatureInfo features, FeaturesOfOptions(options));
  ASSIGN_OR_RETURN(const std::optional<Format> format, ParseFormat(options.format));
  ASSIGN_OR_RETURN(InputFiles inputs, ListInputFiles(paths, format));
  const auto document = std::find_if(inputs.files.begin(), inputs.files.end(),
                                     [](auto& file) { return file.is_document && file.bytes > 0; });
  if (!format && document != inputs.files.end()) {
    RETURN_IF_ERROR(CheckIsDocument(*document, options));
  }
  return std::make_unique<FileSequence>(std::move(inputs), options, std::move(features));
}

}  // namespace beliefnet::formats
