#ifndef BELIEFNET_TESTS_SYSTEM_SERVER_PROCESS_H_
#define BELIEFNET_TESTS_SYSTEM_SERVER_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tests/scratch_dir.h"

namespace beliefnet {

// The real beliefnet-server, on a free loopback port and a data directory of its own.
//
//   ServerProcess server;
//   ASSERT_OK(server.Start({"--threads", "1"}));
//   auto client = client::Client::Connect(server.address());
//
// The process is killed when this is destroyed, or when the thread that started it ends.
class ServerProcess {
 public:
  ServerProcess() = default;
  ~ServerProcess() { Kill(); }

  // Returns when the server logs `until`; fails with its log if it exits first. It adds --listen
  // and --data-dir unless `flags` decide those. A second start has the same port and directory.
  // `launcher` is a command that runs the server, such as {"unshare", "--pid", "--fork"}.
  absl::Status Start(std::vector<std::string> flags = {}, const std::string& until = "ready",
                     const std::vector<std::string>& launcher = {});

  // SIGKILL.
  void Kill();
  // SIGTERM, and then Wait.
  int Terminate();
  // The exit code, or 128 plus the signal that ended it.
  int Wait();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  std::string data_dir() const { return scratch_ / "data"; }
  pid_t pid() const { return pid_; }
  // What the last start has written.
  std::string Log() const;
  // A whole-number field of the first such event in the log, or 0.
  uint64_t Logged(const std::string& event, const std::string& field) const;
  // A field of /proc/PID/status, such as "VmRSS" in KiB or "Threads".
  uint64_t ProcessStatus(const std::string& field) const;

 private:
  absl::Status Launch(const std::vector<std::string>& command, const std::string& until);

  ScratchDir scratch_;
  pid_t pid_ = 0;
  uint64_t port_ = 0;
};

// The path of the binary.
std::string ServerBinary();

}  // namespace beliefnet

#endif  // BELIEFNET_TESTS_SYSTEM_SERVER_PROCESS_H_
