#include "tests/system/server_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/eventually.h"

namespace beliefnet {
namespace {

std::string Contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

uint64_t NumberAfter(const std::string& text, const std::string& label, size_t from = 0) {
  const size_t found = text.find(label, from);
  if (found == std::string::npos) return 0;
  return std::strtoull(text.c_str() + found + label.size(), nullptr, 10);
}

std::string EventLabel(const std::string& event) {
  return absl::StrCat(R"("event":")", event, "\"");
}

}  // namespace

std::string ServerBinary() { return BELIEFNET_SERVER_BINARY; }

absl::Status ServerProcess::Start(std::vector<std::string> flags, const std::string& until,
                                  const std::vector<std::string>& launcher) {
  const auto has = [&](const char* flag) { return std::count(flags.begin(), flags.end(), flag); };
  if (!has("--listen")) flags.insert(flags.end(), {"--listen", address()});
  if (!has("--data-dir") && !has("--in-memory") && !has("--follow")) {
    flags.insert(flags.end(), {"--data-dir", data_dir()});
  }
  flags.insert(flags.begin(), ServerBinary());
  flags.insert(flags.begin(), launcher.begin(), launcher.end());
  absl::Status status;
  // Between two starts, another program's connection can borrow the port for a while.
  [[maybe_unused]] const bool settled = Eventually([&] {
    status = Launch(flags, until);
    return status.ok() || port_ == 0 || Log().find("cannot listen") == std::string::npos;
  });
  if (status.ok() && port_ == 0) port_ = Logged("listening", "port");
  return status;
}

absl::Status ServerProcess::Launch(const std::vector<std::string>& command,
                                   const std::string& until) {
  Kill();
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const int log = open((scratch_ / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  // Unlike fork, this runs none of the handlers that gRPC may have installed in this process.
  const pid_t child = vfork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  close(log);
  if (child < 0) return absl::InternalError("cannot start a process");
  pid_ = child;
  siginfo_t ended{};
  const bool decided = Eventually([&] {
    waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT);
    return ended.si_pid != 0 || Log().find(EventLabel(until)) != std::string::npos;
  });
  if (decided && ended.si_pid == 0) return absl::OkStatus();
  if (!decided) return absl::DeadlineExceededError(Log());
  return absl::AbortedError(absl::StrCat("exit code ", Wait(), ": ", Log()));
}

void ServerProcess::Kill() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  Wait();
}

int ServerProcess::Terminate() {
  if (pid_ != 0) kill(pid_, SIGTERM);
  return Wait();
}

int ServerProcess::Wait() {
  int status = 0;
  if (pid_ == 0 || waitpid(std::exchange(pid_, 0), &status, 0) < 0) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string ServerProcess::Log() const { return Contents(scratch_ / "log"); }

uint64_t ServerProcess::Logged(const std::string& event, const std::string& field) const {
  const std::string log = Log();
  return NumberAfter(log, absl::StrCat("\"", field, "\":"), log.find(EventLabel(event)));
}

uint64_t ServerProcess::ProcessStatus(const std::string& field) const {
  return NumberAfter(Contents(absl::StrCat("/proc/", pid_, "/status")), field + ":");
}

}  // namespace beliefnet
