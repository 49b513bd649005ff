#ifndef BELIEFNET_SERVER_MODEL_SOURCE_OFFSETS_H_
#define BELIEFNET_SERVER_MODEL_SOURCE_OFFSETS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "beliefnet/v1/training_service.pb.h"
#include "core/base/byte_codec.h"

namespace beliefnet::server {

// The offset of the last row taken from each source, which makes rows count exactly once.
class SourceOffsets {
 public:
  // Checks the position of a batch of `rows` rows, and gives how many of them, from the first,
  // were taken before.
  absl::StatusOr<size_t> CountTaken(const v1::Position& position, size_t rows,
                                    uint64_t max_sources) const;

  // Records the last row of a batch for which CountTaken gave less than `rows`.
  void Advance(const v1::Position& position, size_t rows, uint64_t max_sources);

  std::optional<uint64_t> Find(const std::string& source) const;
  void CopyTo(v1::GetOffsetsResponse& response) const;

  void Save(ByteWriter& out) const;
  static absl::StatusOr<SourceOffsets> Load(ByteReader& in);

 private:
  struct Entry {
    uint64_t offset = 0;
    uint64_t last_use = 0;
  };
  using Entries = std::map<std::string, Entry>;

  // The least recently used of the sources that clients name for themselves, or the end.
  Entries::const_iterator OldestAutomatic() const;

  Entries entries_;
  uint64_t uses_ = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_SOURCE_OFFSETS_H_
