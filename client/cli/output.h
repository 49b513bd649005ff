#ifndef BELIEFNET_CLIENT_CLI_OUTPUT_H_
#define BELIEFNET_CLIENT_CLI_OUTPUT_H_

// Results go to standard output, as a table for people or as JSON or CSV for programs. Messages and
// progress go to standard error. Print and Say are thread-safe.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/cli/command_line.h"

namespace beliefnet::cli {

enum class OutputFormat { kTable, kJson, kCsv };

// Declares --json and, for a result that is a table, --csv.
void DeclareJson(CommandLine& line, OutputFormat& format);
void DeclareJsonAndCsv(CommandLine& line, OutputFormat& format);

// Writes and flushes results. Fails if they cannot be written, as on a full disk.
absl::Status Print(const std::string& text);
// Replaces a file atomically. Whatever the cause, it fails with the same code as Print.
absl::Status WriteOutput(const std::string& path, std::string_view contents);
// Writes a line to standard error.
void Say(const std::string& message);

// `text` with a space for each control character, so that a user's token cannot drive the terminal.
std::string Printable(const std::string& text);
// "1,234,567".
std::string WithCommas(uint64_t number);
// "1 row", "1,000 rows".
std::string Counted(uint64_t count, const std::string& noun);

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// A line that a terminal shows in place and that a log gets every ten seconds. For one thread.
class ProgressBar {
 public:
  explicit ProgressBar(std::string activity) : activity_(std::move(activity)) {}
  ~ProgressBar();

  // `done` is the share of the work that is done, if that is known.
  void Show(uint64_t rows, std::optional<double> done, const std::string& detail = "");

 private:
  std::string activity_;
  Stopwatch stopwatch_;
  double shown_at_ = 0;
};

// Turns progress bars off, for --quiet.
void HideProgress();

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_OUTPUT_H_
