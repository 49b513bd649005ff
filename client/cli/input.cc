#include "client/cli/input.h"

#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "client/cli/proto_fields.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

InputFlags::InputFlags(CommandLine& line) {
  line.Heading("Input");
  line.Option("--format NAME", options.format,
              "svmlight, uci, mm, ldac, vw, mallet, csv, tsv, matrix, baskets, jsonl or text");
  line.Option("--vocab FILE", options.vocab, "Line n names the nth feature");
  line.Option("--features N", options.features, "The number of features");
  line.OptionHandler(
      "--text-column NAME|NUMBER",
      [this](const std::string& text) {
        return ParseValue(text, options.text_columns.emplace_back());
      },
      "A column or JSON field of text; may be repeated");
  line.Option("--id-column NAME|NUMBER", options.id_column, "The column or field of row ids");
  line.Option("--index-base 0|1", options.index_base, "The number of the first feature");
  line.Action(
      "--header", [this] { options.header = true; }, "A table starts with column names");
  line.Action(
      "--no-header", [this] { options.header = false; }, "It does not");
  line.Option("--separator CHARACTER", options.separator, "Of a table's cells; or tab, or space");
  line.Option("--skip-lines N", options.skip_lines, "Ignore the first lines of each file");
  line.Flag("--transpose", options.transpose, "Read the columns of a Matrix Market file as rows");
  line.Flag("--skip-bad-rows", options.skip_bad_rows, "Count bad rows and go on");
  line.OptionHandler(
      "--unlisted absent|unobserved",
      [this](const std::string& text) {
        v1::Rows rows;
        RETURN_IF_ERROR(SetField(rows, "unlisted", text));
        unlisted = rows.unlisted();
        return absl::OkStatus();
      },
      "What a feature is when a row of INPUT does not list it; absent by default");
  line.Heading("Options");
}

Input::Input(const Session& session, std::unique_ptr<formats::RowReader> reader,
             v1::Unlisted unlisted)
    : reader_(std::move(reader)), map_(session, reader_->features()), unlisted_(unlisted) {}

absl::StatusOr<Input> Input::Open(const Session& session, const std::vector<std::string>& paths,
                                  const InputFlags& flags) {
  ASSIGN_OR_RETURN(auto reader, formats::RowReader::Open(paths, flags.options));
  return Input(session, std::move(reader), flags.unlisted);
}

absl::StatusOr<std::optional<v1::Rows>> Input::ReadRaw(size_t max_rows) {
  if (ended_) return std::nullopt;
  v1::Rows rows;
  const absl::StatusOr<bool> more = reader_->Read(max_rows, rows);
  const formats::ReadReport& report = reader_->report();
  while (notes_said_ < report.notes.size()) Say(report.notes[notes_said_++]);
  RETURN_IF_ERROR(more.status());
  if (*more) return rows;
  ended_ = true;
  if (report.skipped_files > 0) Say("Skipped " + Counted(report.skipped_files, "file") + ".");
  if (report.skipped_rows > 0) Say("Skipped " + Counted(report.skipped_rows, "row") + ".");
  return std::nullopt;
}

absl::Status Input::Prepare(v1::Rows& rows) {
  if (rows.unlisted() == v1::UNLISTED_UNSPECIFIED) rows.set_unlisted(unlisted_);
  return map_.Apply(rows);
}

absl::StatusOr<std::optional<v1::Rows>> Input::Read(size_t max_rows) {
  while (true) {
    ASSIGN_OR_RETURN(std::optional<v1::Rows> rows, ReadRaw(max_rows));
    if (!rows.has_value()) return rows;
    if (client::RowCount(*rows) == 0) continue;
    RETURN_IF_ERROR(Prepare(*rows));
    return rows;
  }
}

std::optional<double> Input::done() const {
  const formats::ReadReport& report = reader_->report();
  if (report.bytes_total == 0) return std::nullopt;
  return static_cast<double>(report.bytes_read) / static_cast<double>(report.bytes_total);
}

void RejectedRows::Add(const std::string& id, const v1::RowStatus& status) {
  constexpr uint64_t kReported = 5;
  if (++count_ > kReported) return;
  const std::string row = id.empty() ? "a row: " : "row " + id + ": ";
  const bool names_itself = !id.empty() && status.message().starts_with("row ");
  Say(absl::StrCat("Rejected ", names_itself ? "" : row, status.message()));
}

absl::Status RejectedRows::Verdict(const InputFlags& flags) const {
  if (count_ == 0) return absl::OkStatus();
  const std::string rejected = Counted(count_, "row");
  if (!flags.options.skip_bad_rows) {
    return absl::OutOfRangeError(absl::StrCat("the model rejected ", rejected,
                                              " and took the rest; --skip-bad-rows allows that"));
  }
  Say(absl::StrCat("The model rejected ", rejected, "."));
  return absl::OkStatus();
}

}  // namespace beliefnet::cli
