#include "client/cli/input.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/cli/output.h"
#include "client/cli/proto_fields.h"
#include "client/formats/format.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

absl::Status ParseCase(const std::string& text, formats::LetterCase& letter_case) {
  const bool keep = absl::EqualsIgnoreCase(text, "keep");
  letter_case = keep ? formats::LetterCase::kKeep : formats::LetterCase::kIgnore;
  if (keep || absl::EqualsIgnoreCase(text, "ignore")) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("give keep or ignore, not ", text));
}

}  // namespace

InputFlags::InputFlags(CommandLine& line) {
  line.Heading("Input");
  line.Option("--format NAME", options.format, "One of " + formats::FormatNames());
  line.Option("--vocab FILE", options.vocab, "Line n names the nth feature");
  line.Option("--features N", options.features, "The number of features");
  line.OptionHandler(
      "--text-column NAME|NUMBER",
      [this](const std::string& text) {
        return ParseValue(text, options.text_columns.emplace_back());
      },
      "A column or JSON field of text; may be repeated");
  line.Option("--id-column NAME|NUMBER|none", options.id_column, "The column or field of row ids");
  line.OptionHandler(
      "--label-column NAME|NUMBER|none",
      [this](const std::string& text) {
        return ParseValue(text, options.label_columns.emplace_back());
      },
      "A column of a matrix that is not a feature; may be repeated");
  line.OptionHandler(
      "--item-case keep|ignore",
      [this](const std::string& text) { return ParseCase(text, options.item_case.emplace()); },
      "Whether Milk and milk are two items or one");
  line.Option("--index-base 0|1", options.index_base, "The number of the first feature");
  line.Action(
      "--header", [this] { options.header = true; }, "A table starts with column names");
  line.Action(
      "--no-header", [this] { options.header = false; }, "It does not");
  line.Option("--separator CHARACTER", options.separator, "Of a table's cells; or tab, or space");
  line.Option("--skip-lines N", options.skip_lines, "Ignore the first lines of each file");
  line.Flag("--transpose", options.transpose, "Read the columns of an mm or uci file as rows");
  line.Flag("--skip-bad-rows", options.skip_bad_rows, "Count bad rows and go on");
  line.OptionHandler(
      "--unlisted absent|unobserved",
      [this](const std::string& text) {
        v1::Rows rows;
        RETURN_IF_ERROR(SetField(rows, "unlisted", text));
        unlisted = rows.unlisted();
        return absl::OkStatus();
      },
      "What a feature is when a row does not list it, absent by default, or has a blank for it");
  line.Heading("Options");
}

Input::Input(const Session& session, std::shared_ptr<ModelNodes> nodes,
             std::unique_ptr<formats::RowReader> reader, v1::Unlisted unlisted)
    : session_(session),
      nodes_(std::move(nodes)),
      reader_(std::move(reader)),
      map_(*nodes_, reader_->features()),
      unlisted_(unlisted) {}

absl::StatusOr<Input> Input::Open(const Session& session, const std::vector<std::string>& paths,
                                  const InputFlags& flags, std::vector<std::string> graph_names) {
  formats::InputOptions options = flags.options;
  auto nodes = std::make_shared<ModelNodes>(session, flags.for_training);
  options.known_names = [nodes, names = std::move(graph_names)]() -> absl::StatusOr<Names> {
    if (!names.empty()) return names;
    RETURN_IF_ERROR(nodes->Fetch());
    return nodes->model().open_vocabulary() ? nodes->names().features : nodes->names().All();
  };
  if (flags.unlisted != v1::UNLISTED_UNSPECIFIED) {
    options.blank_is_absent = flags.unlisted == v1::UNLISTED_ABSENT;
  }
  ASSIGN_OR_RETURN(auto reader, formats::RowReader::Open(paths, options));
  return Input(session, std::move(nodes), std::move(reader), flags.unlisted);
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

absl::Status Input::MeetModel(bool is_matrix, bool has_names) {
  RETURN_IF_ERROR(nodes_->Fetch());
  if (nodes_->grows()) return absl::OkStatus();
  const formats::FeatureInfo& features = reader_->features();
  Names columns(is_matrix ? features.count : 0);
  for (uint32_t id = 0; id < columns.size(); ++id) columns[id] = features.NameOf(id);
  matcher_.emplace(nodes_->names(), columns);
  if (!is_matrix || !has_names || nodes_->model().open_vocabulary()) return absl::OkStatus();
  return CheckHeader(nodes_->names(), columns, unlisted_);
}

absl::Status Input::Prepare(v1::Rows& rows) {
  // Only the reader of a matrix says what is meant by a feature that a row does not list.
  const bool is_matrix = rows.unlisted() != v1::UNLISTED_UNSPECIFIED;
  if (!is_matrix) rows.set_unlisted(unlisted_);
  if (rows.has_text()) return absl::OkStatus();
  if (!std::exchange(met_model_, true)) RETURN_IF_ERROR(MeetModel(is_matrix, rows.has_tokens()));
  RETURN_IF_ERROR(map_.Apply(rows));
  if (is_matrix && rows.has_sparse() && reader_->features().names.empty()) {
    return CheckWidth(nodes_->names(), reader_->features().count, unlisted_);
  }
  if (rows.has_tokens() && matcher_.has_value()) matcher_->Apply(rows);
  return absl::OkStatus();
}

absl::Status Input::CheckSomeAreKnown(const v1::Rows& rows) const {
  constexpr size_t kProbedRows = 64;
  if (rows.has_sparse()) return absl::OkStatus();
  RETURN_IF_ERROR(nodes_->Fetch());
  if (nodes_->names().features.empty()) return absl::OkStatus();
  v1::Rows probe = client::SliceRows(rows, 0, std::min(kProbedRows, client::RowCount(rows)));
  if (rows.has_text()) {
    v1::TokenizeRequest request;
    request.set_model(session_.id());
    *request.mutable_texts() = probe.text().rows();
    ASSIGN_OR_RETURN(const v1::TokenizeResponse split, session_.client().Tokenize(request));
    *probe.mutable_tokens()->mutable_rows() = split.rows();
  }
  Names names;
  for (const v1::TokenRow& row : probe.tokens().rows()) {
    names.insert(names.end(), row.tokens().begin(), row.tokens().end());
  }
  if (names.empty() || Missing(names, nodes_->names().features).size() < names.size()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      rows.has_text() ? "the input was read as text, and none of its words is a feature of the "
                        "model; for lists of names, give --format baskets"
                      : "none of the input's names is a feature of the model");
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
  absl::string_view message = status.message();
  const bool names_row = absl::StartsWith(message, "row ");
  // The server knows a row without an id by its place in a shuffled batch, which tells nothing.
  if (names_row && id.empty()) message.remove_prefix(message.find(' ', message.find(':')) + 1);
  const std::string row = id.empty() ? "a row: " : names_row ? "" : "row " + id + ": ";
  Say(absl::StrCat("Rejected ", row, message));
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
