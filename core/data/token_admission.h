#ifndef BELIEFNET_CORE_DATA_TOKEN_ADMISSION_H_
#define BELIEFNET_CORE_DATA_TOKEN_ADMISSION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/base/byte_codec.h"
#include "core/data/row_batch.h"
#include "core/data/vocabulary.h"

namespace beliefnet {

// An occurrence of a token that the vocabulary lacks.
struct UnknownToken {
  uint32_t row = 0;
  absl::string_view token;
};

// Decides which tokens of an endless stream are in a bounded vocabulary.
//
// Members and candidates carry the number of rows they were in. All these numbers are halved
// whenever the table of candidates overflows, and every million rows, which bounds memory and lets
// old members fade. In a full vocabulary a candidate takes the id of the rarest of a few members
// drawn at random, if it is commoner than that one. No other id ever moves. Thread-compatible.
class TokenAdmission {
 public:
  struct Options {
    // Unset: from 1 to 5 as rows arrive, so that a small input keeps a vocabulary.
    std::optional<uint32_t> min_rows;
    uint32_t max_size = 0;
    // Tokens in more than this share of the warm-up rows never join.
    double max_row_share = 1;
  };

  explicit TokenAdmission(const Options& options) : options_(options) {}

  // Chooses the first vocabulary, commonest token first, from the warm-up `rows`, whose ids are
  // those of `seen`, and renumbers the rows to match. `kept` tokens are always members.
  Vocabulary Start(const Vocabulary& seen, std::span<const std::string> kept, RowBatch& rows);

  // Counts a batch and admits tokens to `vocabulary`. Returns the ids given out, ascending.
  std::vector<FeatureId> Observe(RowSpan rows, std::span<const UnknownToken> unknown,
                                 Vocabulary& vocabulary);

  // The member is never evicted. It may be one that the caller has just added to the vocabulary.
  void Keep(FeatureId feature);

  uint64_t bytes() const { return 4 * member_rows_.size() + 24 * candidate_rows_.size(); }

  void Save(ByteWriter& out) const;
  // Replaces the counts. `members` is the size of the vocabulary that Start gave, or else 0.
  absl::Status Load(ByteReader& in, size_t members);

 private:
  uint32_t MinRows() const;
  std::optional<FeatureId> FindPlace(uint64_t token_hash, uint32_t rows) const;
  void Halve();

  Options options_;
  uint64_t rows_seen_ = 0;
  std::vector<uint32_t> member_rows_;
  // By a hash of the token, whose text is at hand again when it is admitted.
  absl::flat_hash_map<uint64_t, uint32_t> candidate_rows_;
  std::vector<uint64_t> too_common_;  // Sorted hashes.
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_TOKEN_ADMISSION_H_
