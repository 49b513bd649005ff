#include "client/cli/interruption.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace beliefnet::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

void CatchInterruptions() {
  struct sigaction action = {};
  action.sa_handler = [](int) {
    interrupted = true;
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

bool Interrupted() { return interrupted; }

}  // namespace beliefnet::cli
