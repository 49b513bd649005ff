#ifndef BELIEFNET_SERVER_HOSTING_RECOVERY_H_
#define BELIEFNET_SERVER_HOSTING_RECOVERY_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/hosting/hosting_context.h"
#include "server/model/model_state.h"
#include "server/storage/model_store.h"

namespace beliefnet::server {

// What recovery would have to do again.
struct LogSize {
  uint64_t commands = 0;
  uint64_t bytes = 0;
  double seconds = 0;
};

struct Recovered {
  // When this is not OK, `state` is the last version that is intact, if there is one.
  absl::Status status;
  std::unique_ptr<ModelState> state;
  std::shared_ptr<const Snapshot> pinned;
  std::vector<SourceClaim> claims;
  LogSize log;
};

// Loads the newest checkpoint, runs the logged commands under the limits that it holds, and checks
// the store. It writes nothing.
Recovered RecoverModel(ModelStore& store, HostingContext& context);

absl::StatusOr<std::unique_ptr<ModelState>> LoadCheckpoint(ModelStore& store, uint64_t version,
                                                           HostingContext& context);

SavedState SaveState(const ModelState& state);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_RECOVERY_H_
