#ifndef BELIEFNET_SERVER_HOSTING_WRITER_FENCE_H_
#define BELIEFNET_SERVER_HOSTING_WRITER_FENCE_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "beliefnet/v1/training_service.pb.h"
#include "server/storage/model_store.h"

namespace beliefnet::server {

// Decides who may write to each source of one model. A new writer takes a source over, and those
// it displaced stay out. Of one writer's streams, the one opened last wins. Thread-compatible.
class WriterFence {
 public:
  // Displaced writers that a source remembers.
  static constexpr size_t kMemory = 64;

  WriterFence() = default;
  explicit WriterFence(const std::vector<SourceClaim>& stored);

  // `stream` rises with each stream that is opened. A stream that names no writer is its own.
  absl::Status Check(const v1::Position& position, uint64_t stream) const;
  // Records a write that passed Check. Returns what to store, if the source has changed hands.
  std::vector<SourceClaim> Claim(const v1::Position& position, uint64_t stream);
  // Forgets the sources that have no offset any more, and returns what to store.
  std::vector<SourceClaim> Prune(const v1::GetOffsetsResponse& offsets);

  size_t size() const { return sources_.size(); }

 private:
  struct Source {
    std::vector<uint64_t> writers;  // The owner is last.
    uint64_t stream = 0;
  };

  absl::flat_hash_map<uint64_t, Source> sources_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_WRITER_FENCE_H_
