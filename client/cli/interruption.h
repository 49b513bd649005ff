#ifndef BELIEFNET_CLIENT_CLI_INTERRUPTION_H_
#define BELIEFNET_CLIENT_CLI_INTERRUPTION_H_

namespace beliefnet::cli {

// From here on the first SIGINT or SIGTERM only makes Interrupted() true, so that the work
// can be saved. The same signal again ends the process.
void CatchInterruptions();
bool Interrupted();

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_INTERRUPTION_H_
