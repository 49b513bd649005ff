// The beliefnet command: finds the subcommand, runs it, and turns its status into an exit code.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands/commands.h"
#include "client/cli/interruption.h"
#include "client/cli/output.h"

namespace beliefnet::cli {
namespace {

struct Subcommand {
  const char* name;
  absl::Status (*run)(CommandLine&);
  const char* summary;
  // The heading that the help puts before this subcommand and those that follow.
  const char* heading = nullptr;
};

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"train", Train, "Create a model or continue it, from files, folders or a stream", "Learn"},
    {"evaluate", Evaluate, "Score rows, beside a model of frequencies alone"},
    {"topics", Topics, "Print the hierarchy of causes with their top features", "Ask"},
    {"infer", Infer, "Find the causes of each row, or diagnose one case"},
    {"report", Report, "Write one HTML page about a model"},
    {"export", Export, "Write nodes.csv, edges.csv and a Graphviz file"},
    {"sample", Sample, "Draw rows from a model"},
    {"neighbours", Neighbours, "List the features that have the most similar causes"},
    {"tokenize", Tokenize, "Show how text is split into tokens"},
    {"create", Create, "Create a model without training it", "Manage"},
    {"show", Show, "Print a model's size, state and settings"},
    {"set", Set, "Change settings and the labels of causes"},
    {"edit", Edit, "Add, change or remove edges and nodes, keeping the rest"},
    {"offsets", Offsets, "Print the last row that a model has from each source"},
    {"update", Update, "End warm-up, or take the step of manual updates", "Step by step"},
    {"statistics", Statistics, "Compute the statistics of rows, and add up those of others"},
    {"apply", Apply, "Take a step with such statistics"},
    {"list", List, "List the models", "On a server"},
    {"delete", Delete, "Delete a model"},
    {"download", Download, "Copy a model to a file"},
    {"upload", Upload, "Copy a model file to the server"},
    {"checkpoint", Checkpoint, "Take a checkpoint now"},
    {"checkpoints", Checkpoints, "List a model's checkpoints"},
    {"rollback", Rollback, "Return to a checkpoint"},
    {"pin", Pin, "Answer queries from a checkpoint while training goes on"},
});

std::string Help() {
  std::string help =
      "Learns the hidden causes behind documents, baskets, alerts and other sparse rows.\n"
      "Usage: beliefnet SUBCOMMAND MODEL ...\n\n"
      "MODEL is a file or, with --server ADDRESS, the name of a model on that server.\n";
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.heading != nullptr) absl::StrAppend(&help, "\n", subcommand.heading, ":\n");
    absl::StrAppendFormat(&help, "  %-13s%s\n", subcommand.name, subcommand.summary);
  }
  return help +
         "\nExamples:\n"
         "  beliefnet train topics.bnet my-folder/\n"
         "  beliefnet topics topics.bnet\n"
         "  beliefnet train --help\n";
}

absl::Status Run(std::vector<std::string> arguments) {
  if (arguments.empty()) arguments = {"--help"};
  if (arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  // Options such as --server may stand before the subcommand.
  const std::string first = arguments.front();
  const auto end = first.starts_with('-') ? arguments.end() : arguments.begin() + 1;
  for (auto word = arguments.begin(); word != end; ++word) {
    for (const Subcommand& subcommand : kSubcommands) {
      if (*word != subcommand.name) continue;
      arguments.erase(word);
      CommandLine line(subcommand.name, subcommand.summary, std::move(arguments));
      return subcommand.run(line);
    }
  }
  if (first == "--help" || first == "-h") return Print(Help());
  if (first == "--version") return Print("beliefnet " BELIEFNET_VERSION "\n");
  std::vector<std::string> names(kSubcommands.size());
  std::ranges::transform(kSubcommands, names.begin(), &Subcommand::name);
  if (first.starts_with('-')) names.clear();
  return absl::InvalidArgumentError(
      absl::StrCat("\"", first, "\" is not a subcommand", Advice(first, names, "beliefnet")));
}

// docs/cli.md lists these.
int ExitCode(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return Interrupted() ? 130 : 0;
    case absl::StatusCode::kInvalidArgument:
      return 2;
    case absl::StatusCode::kNotFound:
      return 3;
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kAborted:
      return 4;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return 5;
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
      return 6;
    case absl::StatusCode::kResourceExhausted:
      return 7;
    case absl::StatusCode::kDataLoss:
      return 8;
    case absl::StatusCode::kOutOfRange:
      return 9;
    default:
      return 1;
  }
}

}  // namespace
}  // namespace beliefnet::cli

int main(int argc, char** argv) {
  const absl::Status status = beliefnet::cli::Run({argv + 1, argv + argc});
  if (!status.ok()) beliefnet::cli::Say(absl::StrCat("beliefnet: ", status.message()));
  if (absl::IsUnavailable(status)) {
    beliefnet::cli::Say("Is beliefnet-server running at that address?");
  }
  return beliefnet::cli::ExitCode(status);
}
