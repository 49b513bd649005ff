#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/cli/commands/commands.h"
#include "client/cli/input.h"
#include "client/cli/json.h"
#include "client/cli/output.h"
#include "client/cli/proto_fields.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

using Cell = Table::Cell;

// Reads the rows and, in step with them, their held-out tokens.
class Batches {
 public:
  Batches(Input input, std::optional<Input> held_out, std::optional<uint64_t> limit)
      : input_(std::move(input)), held_out_(std::move(held_out)), rows_left_(limit) {}

  absl::StatusOr<std::optional<client::EvaluationBatch>> Next() {
    if (client::RowCount(waiting_) == 0) {
      if (rows_left_ == 0) return std::nullopt;
      ASSIGN_OR_RETURN(auto rows,
                       input_.Read(std::min(kBatchRows, rows_left_.value_or(kBatchRows))));
      if (!rows.has_value()) return End();
      waiting_ = *std::move(rows);
      if (rows_left_.has_value()) *rows_left_ -= client::RowCount(waiting_);
    }
    if (!held_out_.has_value()) return client::EvaluationBatch{std::exchange(waiting_, {})};
    const size_t count = client::RowCount(waiting_);
    ASSIGN_OR_RETURN(std::optional<v1::Rows> tokens, held_out_->Read(count));
    if (!tokens.has_value()) return Mismatch("fewer");
    const size_t paired = client::RowCount(*tokens);
    client::EvaluationBatch batch = {client::SliceRows(waiting_, 0, paired), std::move(tokens)};
    waiting_ = client::SliceRows(waiting_, paired, count);
    return batch;
  }

 private:
  static constexpr uint64_t kBatchRows = 1024;

  static absl::Status Mismatch(const std::string& comparison) {
    return absl::InvalidArgumentError(
        absl::StrCat("--heldout has ", comparison, " rows than INPUT; they must pair up"));
  }

  absl::StatusOr<std::optional<client::EvaluationBatch>> End() {
    if (input_.reader().report().rows == 0) {
      return absl::InvalidArgumentError("the input has no rows");
    }
    if (!held_out_.has_value()) return std::nullopt;
    ASSIGN_OR_RETURN(const std::optional<v1::Rows> extra, held_out_->Read(1));
    if (extra.has_value()) return Mismatch("more");
    return std::nullopt;
  }

  Input input_;
  std::optional<Input> held_out_;
  std::optional<uint64_t> rows_left_;
  v1::Rows waiting_;
};

struct Totals {
  v1::EvaluateResponse last;
  uint64_t unknown_tokens = 0;
  RejectedRows rejected;
  double seconds = 0;
};

std::string TotalsJson(const Totals& totals) {
  const v1::Score& score = totals.last.total();
  JsonObject json;
  json.Merge(score);
  if (!score.has_log_likelihood()) json.AddJson("log_likelihood", "null");
  if (!score.has_perplexity()) json.AddJson("perplexity", "null");
  if (totals.last.has_coherence()) json.Add("coherence", totals.last.coherence());
  json.Add("unknown_tokens", totals.unknown_tokens).Add("rejected_rows", totals.rejected.count());
  return json.Add("version", totals.last.version()).Add("seconds", totals.seconds).Text() + "\n";
}

absl::Status PrintTotals(const Totals& totals) {
  const v1::Score& score = totals.last.total();
  const auto real = [](bool known, double value, int decimals) {
    return known ? Cell::Real(value, decimals) : Cell("-");
  };
  RETURN_IF_ERROR(Print(absl::StrCat(
      Counted(score.rows(), "row"), ", ", Counted(totals.unknown_tokens, "unknown token"),
      "; estimator ", EnumWord(score.estimator()),
      score.is_bound() ? ", a lower bound on the likelihood" : "", "\n")));
  Table table(OutputFormat::kTable, {"", "model", "frequencies only", ""});
  table.Add({"log-likelihood", real(score.has_log_likelihood(), score.log_likelihood(), 3),
             real(score.has_baseline_log_likelihood(), score.baseline_log_likelihood(), 3),
             "nats a row; higher is better"});
  table.Add({"perplexity", real(score.has_perplexity(), score.perplexity(), 1),
             real(score.has_baseline_perplexity(), score.baseline_perplexity(), 1),
             absl::StrFormat("over %s %s; lower is better", WithCommas(score.tokens()),
                             absl::StrReplaceAll(EnumWord(score.denominator()), {{"_", " "}}))});
  if (totals.last.has_coherence()) {
    table.Add({"coherence", Cell::Real(totals.last.coherence(), 3), "",
               "NPMI of each cause's top ten features, -1 to 1; few rows lower it"});
  }
  return table.Print();
}

void AddResults(v1::EvaluateResponse& response, Totals& totals, Table* table) {
  for (const v1::EvaluateResponse::Result& result : response.results()) {
    const bool rejected = result.status().code() != 0;
    if (rejected) totals.rejected.Add(result.id(), result.status());
    totals.unknown_tokens += result.unknown_tokens();
    if (table == nullptr) continue;
    table->Add({result.id(), rejected ? Cell("") : Cell::Real(result.log_likelihood(), 0),
                Cell::Real(result.tokens(), 0), Cell::Count(result.unknown_tokens()),
                result.status().message()});
  }
  totals.last = std::move(response);
}

}  // namespace

absl::Status Evaluate(CommandLine& line) {
  SessionFlags where(line);
  InputFlags input_flags(line);
  std::vector<std::string> paths;
  std::string held_out_path;
  std::optional<uint64_t> limit;
  v1::EvaluateOptions options;
  OutputFormat format = OutputFormat::kTable;
  line.Arguments("INPUT", paths, "Files, folders, or - for standard input");
  line.Option("--heldout INPUT", held_out_path, "Score these tokens of each row, given INPUT's");
  FieldOption(line, "--estimator NAME", options, "estimator",
              "exact, elbo, ais or held-out; by default the model's own");
  FieldOption(line, "--effort N", options, "effort", "Annealing steps, samples or rounds");
  line.Option("--rows N", limit, "Score only the first rows");
  DeclareJsonAndCsv(line, format);
  RETURN_IF_ERROR(line.Parse({
      "topics.bnet test.txt",
      "digits.bnet test.svm.gz --estimator ais --effort 1000 --json",
      "news.bnet observed.svm --heldout heldout.svm",
      "topics.bnet test.txt --csv > score-of-each-row.csv",
  }));
  input_flags.options.with_ids = true;
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(Input input, Input::Open(session, paths, input_flags));
  std::optional<Input> held_out;
  if (!held_out_path.empty()) {
    ASSIGN_OR_RETURN(Input opened, Input::Open(session, {held_out_path}, input_flags));
    held_out.emplace(std::move(opened));
  }

  Batches batches(std::move(input), std::move(held_out), limit);
  Table each_row(OutputFormat::kCsv, {"id", "log_likelihood", "tokens", "unknown_tokens", "error"});
  const bool by_row = format == OutputFormat::kCsv;
  options.set_coherence(!by_row);
  Totals totals;
  ProgressBar bar("scoring");
  const Stopwatch stopwatch;
  const auto take = [&](v1::EvaluateResponse& response) {
    bar.Show(response.total().rows(), std::nullopt);
    AddResults(response, totals, by_row ? &each_row : nullptr);
    return by_row ? each_row.Print() : absl::OkStatus();
  };
  RETURN_IF_ERROR(session.client().EvaluateStream(
      session.id(), [&] { return batches.Next(); }, take, options));
  totals.seconds = stopwatch.seconds();
  if (format == OutputFormat::kJson) RETURN_IF_ERROR(Print(TotalsJson(totals)));
  if (format == OutputFormat::kTable) RETURN_IF_ERROR(PrintTotals(totals));
  return totals.rejected.Verdict(input_flags);
}

}  // namespace beliefnet::cli
