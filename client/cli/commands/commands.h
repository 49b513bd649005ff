#ifndef BELIEFNET_CLIENT_CLI_COMMANDS_COMMANDS_H_
#define BELIEFNET_CLIENT_CLI_COMMANDS_COMMANDS_H_

// The subcommands, each in the file of its name. One declares its options on `line`, parses it and
// does its work.

#include "absl/status/status.h"
#include "client/cli/command_line.h"

namespace beliefnet::cli {

absl::Status Apply(CommandLine& line);
absl::Status Checkpoint(CommandLine& line);
absl::Status Checkpoints(CommandLine& line);
absl::Status Create(CommandLine& line);
absl::Status Delete(CommandLine& line);
absl::Status Download(CommandLine& line);
absl::Status Edit(CommandLine& line);
absl::Status Evaluate(CommandLine& line);
absl::Status Export(CommandLine& line);
absl::Status Infer(CommandLine& line);
absl::Status List(CommandLine& line);
absl::Status Neighbours(CommandLine& line);
absl::Status Offsets(CommandLine& line);
absl::Status Pin(CommandLine& line);
absl::Status Report(CommandLine& line);
absl::Status Rollback(CommandLine& line);
absl::Status Sample(CommandLine& line);
absl::Status Set(CommandLine& line);
absl::Status Show(CommandLine& line);
absl::Status Statistics(CommandLine& line);
absl::Status Tokenize(CommandLine& line);
absl::Status Topics(CommandLine& line);
absl::Status Train(CommandLine& line);
absl::Status Update(CommandLine& line);
absl::Status Upload(CommandLine& line);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_COMMANDS_COMMANDS_H_
