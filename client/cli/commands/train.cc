#include <algorithm>
#include <cmath>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands/commands.h"
#include "client/cli/interruption.h"
#include "client/cli/json.h"
#include "client/cli/model_setup.h"
#include "client/cli/model_summary.h"
#include "client/cli/training_input.h"
#include "client/cli/training_passes.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

struct TrainFlags {
  explicit TrainFlags(CommandLine& line) : session(line), model(line), input(line) {
    line.Arguments("INPUT", paths, "Files, folders, or - for standard input", /*required=*/false);
    line.Option("--epochs N", budget.epochs, "Passes over the input; 0 only creates the model");
    line.Option("--seconds S", budget.seconds,
                "Time to train, loading aside. With neither, held-out rows decide");
    line.Action(
        "--no-early-stop", [this] { budget.early_stop = false; },
        "Spend the whole budget even if the model overfits");
    line.Flag("--stream", stream, "Send the rows once, in their order");
    line.Option("--source NAME", run.source,
                "Stream, and skip the rows that the model has from this source already");
    line.Flag("--score-first", run.score_first,
              "Stream, and print each row's score from before it was learned");
    line.Flag("--full-batch", full_batch, "Take one step of batch EM for each of the --epochs");
    line.Option("--batch-rows N", run.batch_rows, "Rows in each request");
    line.Option("--save-every SECONDS", run.save_seconds,
                "How often a model file is saved; 5 by default");
    DeclareJson(line, format);
  }

  // Checks the options against each other, and fills in those that follow from others.
  absl::Status Settle() {
    stream = stream || !run.source.empty() || run.score_first;
    if (paths.empty() && budget.epochs != 0) {
      return absl::InvalidArgumentError(
          "give MODEL and then INPUT, as in \"beliefnet train topics.bnet my-folder/\", or "
          "--epochs 0 to only create the model");
    }
    if (stream && (budget.epochs.value_or(1) > 1 || full_batch)) {
      return absl::InvalidArgumentError("--stream, --source and --score-first make a single pass");
    }
    if (full_batch && (!budget.epochs.has_value() || budget.seconds.has_value())) {
      return absl::InvalidArgumentError("--full-batch needs --epochs, and no --seconds");
    }
    if (run.score_first && format == OutputFormat::kJson) {
      return absl::InvalidArgumentError("--score-first prints CSV, so it cannot go with --json");
    }
    input.options.with_ids = stream;
    input.for_training = true;
    if (session.client.timeout.count() > 0) run.reconnect_for = session.client.timeout;
    return absl::OkStatus();
  }

  SessionFlags session;
  ModelFlags model;
  InputFlags input;
  std::vector<std::string> paths;
  Budget budget;
  RunOptions run;
  bool stream = false;
  bool full_batch = false;
  OutputFormat format = OutputFormat::kTable;
};

struct Outcome {
  client::TrainingSummary summary;
  uint64_t input_rows = 0;
  double load_seconds = 0;
  double train_seconds = 0;
  double rows_per_second = 0;
  bool overfitted = false;
  std::vector<v1::CurvePoint> held_out_curve;
};

absl::Status PrintOutcome(const Session& session, const Outcome& outcome, OutputFormat format) {
  ASSIGN_OR_RETURN(v1::Model model, session.GetModel());
  model.clear_learning_curve();
  const client::TrainingSummary& summary = outcome.summary;
  const auto rows = static_cast<double>(summary.accepted_rows);
  const double epochs = rows / static_cast<double>(std::max<uint64_t>(outcome.input_rows, 1));

  if (Interrupted()) Say("Interrupted: the model keeps what it has learned.");
  if (outcome.overfitted) Say("Cut the run short: more training lowered the held-out score.");
  if (summary.skipped_rows > 0) {
    Say(absl::StrCat("The model had ", Counted(summary.skipped_rows, "row"), " already."));
  }
  if (rows > 0) {
    Say(absl::StrFormat("Trained on %s for %.3g %s in %.2f s (%s rows/s).",
                        Counted(outcome.input_rows, "row"), epochs, epochs == 1 ? "pass" : "passes",
                        outcome.train_seconds, WithCommas(outcome.rows_per_second)));
  }
  if (model.settings().manual_updates() && model.state() == v1::Model::STATE_READY &&
      model.pending_rows() > 0) {
    Say(absl::StrCat("Under manual updates, \"beliefnet update\" takes the step with ",
                     Counted(model.pending_rows(), "row"), "."));
  }
  if (summary.unknown_tokens > 0 && !model.open_vocabulary()) {
    const auto each_pass =
        std::llround(static_cast<double>(summary.unknown_tokens) / std::max(epochs, 1.0));
    Say("Ignored " + Counted(each_pass, "token") + " that the model does not have.");
  }
  Say(absl::StrCat(session.name(), ": ", OneLineSummary(model), "."));
  if (model.state() == v1::Model::STATE_READY && model.cause_count() == 0) {
    Say("No features occur together often enough to show a cause: it takes more rows.");
  }
  if (format != OutputFormat::kJson) return absl::OkStatus();
  return Print(JsonObject()
                   .Add("input_rows", outcome.input_rows)
                   .Add("trained_rows", summary.accepted_rows)
                   .Add("skipped_rows", summary.skipped_rows)
                   .Add("epochs", epochs)
                   .Add("load_seconds", outcome.load_seconds)
                   .Add("train_seconds", outcome.train_seconds)
                   .Add("rows_per_second", outcome.rows_per_second)
                   .Add("stopped_early", outcome.overfitted)
                   .AddJson("held_out_curve", JsonArrayOf(outcome.held_out_curve))
                   .Add("model", model)
                   .Text() +
               "\n");
}

absl::Status CreateOnly(const Session& session, ModelSetup& setup, const InputFeatures& features,
                        OutputFormat format) {
  RETURN_IF_ERROR(setup.Finish(features).status());
  RETURN_IF_ERROR(session.Save());
  return PrintOutcome(session, {}, format);
}

// Reads as much as must be read before the model is created. Returns whether the rows then go
// straight through rather than in passes.
absl::StatusOr<bool> BeginReading(const TrainFlags& flags, bool is_pipe, TrainingInput& rows) {
  const bool may_be_endless = is_pipe && flags.budget.epochs.value_or(1) <= 1 && !flags.full_batch;
  if (flags.stream || may_be_endless) {
    RETURN_IF_ERROR(rows.ReadAhead());
    if (flags.stream || !rows.stopped()) return true;
  }
  RETURN_IF_ERROR(rows.Load());
  return false;
}

Budget BudgetFor(const TrainFlags& flags, const Session& session, const v1::Model& model,
                 bool streams, uint64_t input_rows) {
  Budget budget = flags.budget;
  if (!streams && !budget.given() && model.state() == v1::Model::STATE_READY &&
      OnlyAdjusts(input_rows, model.fresh_rows_seen())) {
    Say("So few rows are shown once, to adjust the model; --epochs N would fit it to them.");
    budget.epochs = 1;
    budget.adjusts = true;
  }
  const bool manual = flags.full_batch || model.settings().manual_updates();
  // Under manual updates a second pass would only count the rows twice.
  if (manual && !budget.epochs.has_value()) budget.epochs = 1;
  // The score of rows that the model has seen falls when they are held out, overfitted or not.
  // Only a run with no budget, which needs some end, heeds it then.
  const bool untrained = !streams && model.rows_seen() == 0;
  if (manual || !untrained) budget.early_stop = false;
  budget.can_overfit = model.spec().has_sbn();
  // On a server, others may have trained or queried the model in the meantime.
  budget.can_restart = budget.can_overfit && untrained && session.embedded();
  return budget;
}

// One run over the input, from its first batch to the saved model.
struct Attempt {
  const TrainFlags& flags;
  const Session& session;
  const v1::Model& model;
  Input& input;
  TrainingInput& rows;
  bool streams;

  // Returns the budget of another attempt if this one overfitted, and then saves nothing.
  absl::StatusOr<std::optional<Budget>> Run(const Budget& budget, Outcome& outcome) const {
    RunOptions options = flags.run;
    options.seconds = budget.seconds;
    TrainingRun run(session, model, options);
    absl::Status status;
    if (streams) status = rows.Stream(run, budget.seconds, !flags.stream && budget.epochs != 1);
    if (status.ok() && rows.spool() != nullptr) {
      TrainingPasses passes(session, model, input, *rows.spool(), run, budget, flags.full_batch);
      status = passes.Run(outcome.held_out_curve);
      outcome.overfitted = outcome.overfitted || passes.plan().overfitted();
      if (passes.plan().overfitted() && budget.can_restart && !Interrupted()) {
        outcome.train_seconds = run.ExpectedSeconds(0);
        return passes.plan().RestartBudget({run.rows_sent(), outcome.train_seconds});
      }
    }
    // A bad line or a failed call stops the run, but what came before it is saved.
    if (!status.ok() && run.rows_sent() == 0) return status;
    ASSIGN_OR_RETURN(outcome.summary, run.Finish());
    outcome.input_rows = input.reader().report().rows;
    outcome.rows_per_second = static_cast<double>(outcome.summary.accepted_rows) / run.seconds();
    outcome.train_seconds += run.seconds();
    status.Update(PrintOutcome(session, outcome, flags.format));
    status.Update(run.rejected().Verdict(flags.input));
    RETURN_IF_ERROR(status);
    return std::nullopt;
  }
};

absl::Status TrainOn(const TrainFlags& flags, const Session& session, ModelSetup& setup,
                     Input& input) {
  const Stopwatch loading;
  TrainingInput rows(input, flags.model.seed);
  ASSIGN_OR_RETURN(const bool streams, BeginReading(flags, input.reader().is_stream(), rows));
  const bool no_rows = input.reader().report().rows == 0;
  if (Interrupted() && (!streams || no_rows)) {
    Say("Interrupted before training began.");
    return absl::OkStatus();
  }
  if (flags.budget.epochs == 0) return CreateOnly(session, setup, rows.features(), flags.format);
  if (no_rows) return absl::InvalidArgumentError("the input has no rows");
  ASSIGN_OR_RETURN(const v1::Model model, setup.Finish(rows.features()));
  const Budget budget = BudgetFor(flags, session, model, streams, input.reader().report().rows);
  std::stringstream untrained;
  if (budget.can_restart) {
    RETURN_IF_ERROR(session.client().ExportModel(session.id(), untrained).status());
  }

  const Attempt attempt = {flags, session, model, input, rows, streams};
  Outcome outcome = {.load_seconds = loading.seconds()};
  ASSIGN_OR_RETURN(const std::optional<Budget> shorter, attempt.Run(budget, outcome));
  if (!shorter.has_value()) return absl::OkStatus();
  RETURN_IF_ERROR(session.client().ImportModel(session.id(), untrained, /*replace=*/true).status());
  return attempt.Run(*shorter, outcome).status();
}

}  // namespace

absl::Status Train(CommandLine& line) {
  TrainFlags flags(line);
  RETURN_IF_ERROR(line.Parse({
      "topics.bnet my-folder/",
      "news.bnet articles.csv --text-column title --text-column body --layers 100,15",
      "digits.bnet train.svm.gz --kind sbn --layers 200 --seconds 10",
      "faults.bnet --edges edges.csv --nodes nodes.csv --epochs 0",
      "tickets - --server 127.0.0.1:50051 --half-life 100000",
  }));
  RETURN_IF_ERROR(flags.Settle());
  ASSIGN_OR_RETURN(const Session session, Session::OpenOrCreate(flags.session));
  ASSIGN_OR_RETURN(ModelSetup setup, ModelSetup::Start(session, flags.model));
  if (flags.paths.empty()) {
    ASSIGN_OR_RETURN(const InputFeatures features, DeclaredFeatures(flags.input.options));
    return CreateOnly(session, setup, features, flags.format);
  }
  ASSIGN_OR_RETURN(Input input,
                   Input::Open(session, flags.paths, flags.input, setup.graph_names()));
  CatchInterruptions();
  return TrainOn(flags, session, setup, input);
}

}  // namespace beliefnet::cli
