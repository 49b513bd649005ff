#ifndef BELIEFNET_CORE_DATA_CAUSE_NAMES_H_
#define BELIEFNET_CORE_DATA_CAUSE_NAMES_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/data/node.h"
#include "core/data/vocabulary.h"

namespace beliefnet {

// The name of each cause, which never changes, and the labels that users give to some.
// Thread-compatible.
class CauseNames {
 public:
  const Vocabulary& names() const { return names_; }
  Vocabulary& names() { return names_; }

  // Names the causes below `count` that have no name yet.
  void NameUpTo(size_t count);

  // Empty for a cause without a label.
  std::string Label(CauseId cause) const;
  void SetLabel(CauseId cause, const std::string& label);

  void Save(ByteWriter& out) const;
  static absl::StatusOr<CauseNames> Load(ByteReader& in);

 private:
  Vocabulary names_;
  std::map<CauseId, std::string> labels_;
};

// The causes whose names are not of the kind that CauseNames::NameUpTo gives.
std::vector<CauseId> NamedByUser(const Vocabulary& causes);

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_CAUSE_NAMES_H_
