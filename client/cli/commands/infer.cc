#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cli/commands/commands.h"
#include "client/cli/input.h"
#include "client/cli/model_flags.h"
#include "client/cli/node_names.h"
#include "client/cli/posterior_printer.h"
#include "client/cli/proto_fields.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

// Shown beside each cause in a table.
constexpr uint32_t kTopFeatures = 5;

struct InferFlags {
  explicit InferFlags(CommandLine& line) : session(line), input(line) {
    line.Arguments("INPUT", paths, "Files, folders, or - for standard input", /*required=*/false);
    line.Heading("One case, or evidence for every row of INPUT");
    line.Option("--present A,B", present,
                "Nodes that are on. With no INPUT or --text, other features are unobserved "
                "unless you say --unlisted absent");
    line.Option("--absent A,B", absent, "Nodes that are off");
    line.Option("--unobserved A,B", unobserved, "Nodes of which nothing is known");
    line.Option("--text TEXT", text, "A text to explain, instead of INPUT");
    line.Heading("Options");
    FieldOption(line, "--method NAME", options, "method",
                "exact, sampling, or variational for bulk; by default exact if feasible");
    FieldOption(line, "--effort N", options, "effort", "Sweeps or rounds");
    FieldOption(line, "--top N", options, "top_causes", "Only the likeliest causes");
    FieldOption(line, "--min-probability P", options, "min_probability", "Only likelier causes");
    FieldOption(line, "--layer N", options, "layer", "Only this layer, 1 being nearest the data");
    FieldOption(line, "--explain", options, "explain",
                "List the evidence that each cause explains");
    FieldOption(line, "--anomaly", options, "anomaly", "Add the surprise at each row, in nats");
    FieldOption(line, "--predict N", options, "predictions", "Add the likeliest unseen features");
    DeclareJsonAndCsv(line, format);
  }

  bool has_evidence() const { return !present.empty() || !absent.empty() || !unobserved.empty(); }

  // Adds the evidence of the options to whatever each of `count` rows has.
  void AddEvidence(size_t count, v1::Rows& rows) const {
    while (std::cmp_less(rows.evidence_size(), count)) rows.add_evidence();
    for (v1::Evidence& evidence : *rows.mutable_evidence()) {
      // They fill in what a file leaves blank.
      for (const std::string& name : std::exchange(*evidence.mutable_unobserved(), {})) {
        if (std::ranges::count(present, name) + std::ranges::count(absent, name) == 0) {
          evidence.add_unobserved(name);
        }
      }
      evidence.mutable_present()->Add(present.begin(), present.end());
      evidence.mutable_absent()->Add(absent.begin(), absent.end());
      evidence.mutable_unobserved()->Add(unobserved.begin(), unobserved.end());
    }
  }

  SessionFlags session;
  InputFlags input;
  std::vector<std::string> paths;
  std::vector<std::string> present;
  std::vector<std::string> absent;
  std::vector<std::string> unobserved;
  std::optional<std::string> text;
  v1::InferOptions options;
  OutputFormat format = OutputFormat::kTable;
};

void WarnIfUnconverged(uint64_t rows) {
  if (rows == 0) return;
  Say(absl::StrCat("The sampler did not converge for ", Counted(rows, "row"), ": raise --effort."));
}

bool Unconverged(const v1::Posterior& row) {
  return row.method() == v1::METHOD_SAMPLING && !row.converged();
}

absl::Status InferOneCase(const InferFlags& flags, const Session& session,
                          PosteriorPrinter& printer) {
  ASSIGN_OR_RETURN(const v1::Model model, session.GetModel());
  v1::Rows rows = flags.text.has_value() ? client::TextRows({*flags.text}) : v1::Rows();
  flags.AddEvidence(1, rows);
  rows.add_ids(std::to_string(1));
  rows.set_unlisted(flags.input.unlisted);
  // A list of findings is silent about the others. A text, or a bag of counts, is complete.
  if (rows.unlisted() == v1::UNLISTED_UNSPECIFIED && !rows.has_text() &&
      !IsOfCounts(model.spec())) {
    rows.set_unlisted(v1::UNLISTED_UNOBSERVED);
  }
  ASSIGN_OR_RETURN(const v1::InferResponse response,
                   session.client().Infer(session.id(), rows, flags.options));
  const v1::RowStatus& status = response.results(0).status();
  RETURN_IF_ERROR(absl::Status(static_cast<absl::StatusCode>(status.code()),
                               absl::StripPrefix(status.message(), "row \"1\": ")));
  if (response.results(0).empty() && response.results(0).unknown_tokens() > 0) {
    Say("The model knows none of these words, so this is its answer for an empty text.");
  }
  WarnIfUnconverged(Unconverged(response.results(0)) ? 1 : 0);
  return printer.Print(response);
}

absl::Status InferRows(const InferFlags& flags, const Session& session, PosteriorPrinter& printer) {
  constexpr size_t kBatchRows = 256;
  constexpr double kSlowSeconds = 2;
  absl::StatusOr<Input> opened = Input::Open(session, flags.paths, flags.input);
  if (absl::IsNotFound(opened.status())) {
    return absl::NotFoundError(absl::StrCat(
        opened.status().message(), "; a text takes --text, and names take commas: --present A,B"));
  }
  ASSIGN_OR_RETURN(Input input, std::move(opened));
  const bool is_stream = input.reader().is_stream();
  // The rows before a malformed one still get their answers.
  absl::Status read_status;
  const auto next = [&]() -> std::optional<v1::Rows> {
    absl::StatusOr<std::optional<v1::Rows>> rows = input.Read(kBatchRows);
    read_status = rows.status();
    if (!rows.ok() || !rows->has_value()) return std::nullopt;
    if (flags.has_evidence()) flags.AddEvidence(client::RowCount(**rows), **rows);
    return *std::move(rows);
  };
  RejectedRows rejected;
  uint64_t answered = 0;
  uint64_t unconverged = 0;
  bool any_known = false;
  bool any_unknown = false;
  bool may_hint = flags.options.method() == v1::METHOD_UNSPECIFIED && !is_stream;
  const Stopwatch stopwatch;
  ProgressBar bar("inferring");
  const auto take = [&](const v1::InferResponse& response) {
    for (const v1::Posterior& row : response.results()) {
      if (row.status().code() != 0) rejected.Add(row.id(), row.status());
      if (Unconverged(row)) ++unconverged;
      any_known = any_known || !row.empty();
      any_unknown = any_unknown || row.unknown_tokens() > 0;
    }
    if (stopwatch.seconds() > kSlowSeconds && std::exchange(may_hint, false)) {
      Say("For many rows, --method variational is the fast choice.");
    }
    bar.Show(answered += response.results_size(), std::nullopt);
    return printer.Print(response);
  };
  RETURN_IF_ERROR(session.client().InferStream(session.id(), next, take, flags.options));
  WarnIfUnconverged(unconverged);
  if (any_unknown && !any_known) {
    Say("The model knows none of the input's words, so these are its answers for empty rows.");
  }
  RETURN_IF_ERROR(read_status);
  return rejected.Verdict(flags.input);
}

}  // namespace

absl::Status Infer(CommandLine& line) {
  InferFlags flags(line);
  RETURN_IF_ERROR(line.Parse({
      "faults.bnet --present high_latency,disk_alert --absent packet_loss",
      "topics.bnet --text \"The shuttle reached orbit\"",
      "topics.bnet tickets.txt --explain",
      "topics.bnet tickets.txt --method variational --csv > tags.csv",
  }));
  const bool one_case = flags.paths.empty();
  if (!one_case && flags.text.has_value()) {
    return absl::InvalidArgumentError("give either INPUT or --text");
  }
  flags.input.options.with_ids = true;
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(flags.session));
  ASSIGN_OR_RETURN(const auto described,
                   session.client().DescribeCauses(session.id(), kTopFeatures));
  RETURN_IF_ERROR(CheckLayer(described.causes(), flags.options.layer()));
  ModelNodes nodes(session, /*for_training=*/false);
  for (Names* typed : {&flags.present, &flags.absent, &flags.unobserved}) {
    RETURN_IF_ERROR(nodes.Respell(*typed));
  }
  // A name that a cause shares with a feature means the cause, so it fills in no blank.
  for (Names* typed : {&flags.present, &flags.absent}) {
    for (std::string& name : *typed) {
      if (std::ranges::count(nodes.names().causes, name + " (cause)") > 0) name += " (cause)";
    }
  }
  const auto printer =
      PosteriorPrinter::Create(flags.format, described.causes(), one_case, flags.options);
  return one_case ? InferOneCase(flags, session, *printer) : InferRows(flags, session, *printer);
}

}  // namespace beliefnet::cli
