#ifndef BELIEFNET_SERVER_HOSTING_OPTIONS_H_
#define BELIEFNET_SERVER_HOSTING_OPTIONS_H_

#include <cstdint>
#include <string>

#include "server/model/limits.h"

namespace beliefnet::server {

// A model takes a checkpoint in the background when its log passes any of these.
struct CheckpointPolicy {
  // The age of the oldest logged command. It sets how fine the history for roll backs is.
  double seconds = 300;
  uint64_t log_bytes = uint64_t{256} << 20;
  // The time that the logged commands took to run, which recovery spends again.
  double replay_seconds = 30;
  // Checkpoints kept for a model whose settings do not say. As many requested ones, and a pinned
  // one, are kept however old they are.
  uint32_t kept = 5;
};

struct HostingOptions {
  // Created if it is missing. When empty, nothing is written and models end with the process.
  std::string data_dir;
  // Threads that share one training step or one large query. 0 means the CPUs that the process may
  // use, by its affinity and its cgroup's quota.
  int threads = 0;
  uint64_t max_models = 1000;
  // Training requests of one model that wait for its trainer. One request of any size is admitted.
  uint64_t queue_bytes = uint64_t{32} << 20;
  // After a failed write, the least time before a model reads its store again and resumes.
  double retry_seconds = 5;
  ModelLimits limits;
  CheckpointPolicy checkpoints;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_OPTIONS_H_
