#ifndef BELIEFNET_CORE_DATA_VOCABULARY_H_
#define BELIEFNET_CORE_DATA_VOCABULARY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/base/byte_codec.h"

namespace beliefnet {

// Distinct names and their ids, counted from 0. Thread-compatible.
class Vocabulary {
 public:
  static constexpr size_t kMaxNameBytes = 1024;

  // Whether `name` is UTF-8 of 1 to kMaxNameBytes bytes.
  static bool IsValidName(absl::string_view name);

  // Names that are the numbers from `first`, which take no memory and cannot change.
  static Vocabulary Numbered(uint32_t count, uint32_t first);

  size_t size() const { return numbered() ? numbered_count_ : names_.size(); }
  bool numbered() const { return numbered_count_ > 0; }
  // Roughly the memory held.
  uint64_t bytes() const { return 2 * name_bytes_ + 96 * names_.size(); }

  std::string Name(uint32_t id) const;
  std::optional<uint32_t> Find(absl::string_view name) const;
  // A name that `name` could be a misspelling of. Its time grows with size().
  std::optional<std::string> FindSimilar(absl::string_view name) const;

  // Both need a valid name that is not there yet.
  uint32_t Add(absl::string_view name);
  void Replace(uint32_t id, absl::string_view name);

  void Save(ByteWriter& out) const;
  static absl::StatusOr<Vocabulary> Load(ByteReader& in);

 private:
  uint32_t numbered_count_ = 0;
  uint32_t first_number_ = 0;
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, uint32_t> ids_;
  uint64_t name_bytes_ = 0;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_VOCABULARY_H_
