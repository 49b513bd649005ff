#include "client/cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/storage/files.h"

namespace beliefnet::cli {
namespace {

std::mutex terminal_mutex;
bool bar_on_screen = false;
bool progress_hidden = false;

void EraseBar() {
  if (std::exchange(bar_on_screen, false)) std::fputs("\r\033[K", stderr);
}

std::string Duration(double seconds) {
  const int64_t whole = std::llround(std::min(seconds, 1e9));
  if (whole < 120) return absl::StrCat(whole, " s");
  return whole < 7200 ? absl::StrCat(whole / 60, " min") : absl::StrCat(whole / 3600, " h");
}

size_t TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 120;
}

}  // namespace

void DeclareJson(CommandLine& line, OutputFormat& format) {
  line.Action(
      "--json", [&format] { format = OutputFormat::kJson; }, "Print JSON");
}

void DeclareJsonAndCsv(CommandLine& line, OutputFormat& format) {
  DeclareJson(line, format);
  line.Action(
      "--csv", [&format] { format = OutputFormat::kCsv; }, "Print CSV");
}

absl::Status Print(const std::string& text) {
  const std::lock_guard lock(terminal_mutex);
  if (isatty(STDOUT_FILENO)) EraseBar();
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return absl::DataLossError(absl::StrCat("cannot write the output: ", std::strerror(errno)));
}

absl::Status WriteOutput(const std::string& path, std::string_view contents) {
  const absl::Status status = server::WriteFileAtomically(path, contents);
  return status.ok() ? status : absl::DataLossError(status.message());
}

void Say(const std::string& message) {
  const std::lock_guard lock(terminal_mutex);
  EraseBar();
  std::fprintf(stderr, "%s\n", Printable(message).c_str());
}

std::string Printable(const std::string& text) {
  const auto is_suspect = [](char byte) { return byte == '\xC2' || absl::ascii_iscntrl(byte); };
  if (std::none_of(text.begin(), text.end(), is_suspect)) return text;
  std::string result;
  for (const char byte : text) {
    const bool is_c1_control = result.ends_with('\xC2') && (byte & 0xE0) == 0x80;
    if (is_c1_control) result.pop_back();
    result += is_c1_control || absl::ascii_iscntrl(byte) ? ' ' : byte;
  }
  return result;
}

std::string WithCommas(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return absl::StrCat(WithCommas(number / 1000), ",", absl::Dec(number % 1000, absl::kZeroPad3));
}

std::string Counted(uint64_t count, const std::string& noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

ProgressBar::~ProgressBar() {
  const std::lock_guard lock(terminal_mutex);
  EraseBar();
}

void ProgressBar::Show(uint64_t rows, std::optional<double> done, const std::string& detail) {
  static const bool kIsTerminal = isatty(STDERR_FILENO);
  constexpr int kBarWidth = 10;
  const double seconds = stopwatch_.seconds();
  if (progress_hidden || seconds - shown_at_ < (kIsTerminal ? 0.2 : 10)) return;
  shown_at_ = seconds;
  std::string line = activity_;
  if (done.has_value()) {
    const int filled = static_cast<int>(std::clamp(*done, 0.0, 1.0) * kBarWidth);
    absl::StrAppend(&line, " [", std::string(filled, '#'), std::string(kBarWidth - filled, '.'),
                    "]");
    if (*done > 0) absl::StrAppend(&line, " ", Duration(seconds * (1 / *done - 1)), " left,");
  }
  absl::StrAppend(&line, " ", Counted(rows, "row"), ", ", WithCommas(rows / seconds), "/s",
                  detail.empty() ? "" : ", ", detail);
  if (!kIsTerminal) return Say(line);
  const std::lock_guard lock(terminal_mutex);
  std::fprintf(stderr, "\r%s\033[K", line.substr(0, TerminalColumns() - 1).c_str());
  bar_on_screen = true;
}

void HideProgress() { progress_hidden = true; }

}  // namespace beliefnet::cli
