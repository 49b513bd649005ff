#ifndef BELIEFNET_CORE_NOISY_OR_GIVEN_VALUES_H_
#define BELIEFNET_CORE_NOISY_OR_GIVEN_VALUES_H_

#include <cstdint>
#include <utility>

#include "absl/container/btree_map.h"
#include "core/base/byte_codec.h"
#include "core/data/node.h"
#include "core/noisy_or/parameters.h"

namespace beliefnet::noisy_or {

// The probabilities that a user wrote and training has not changed. Parameters holds them rounded
// and moved away from 0 and 1; queries and exports take them from here, exactly.
class GivenValues {
 public:
  struct Value {
    double probability = 0;
    bool locked = false;
  };

  // Null if the value is a learned one.
  const Value* Find(CauseId parent, NodeId child) const {
    const auto found = values_.find({KeyOf(child), parent});
    return found == values_.end() ? nullptr : &found->second;
  }
  uint64_t bytes() const { return 32 * values_.size(); }
  // Whether any probability is 0 or 1, without which no evidence is impossible.
  bool AnyCertain() const;
  // The graph of `parameters`, with these values in place of their own.
  Graph ToExactGraph(const Parameters& parameters) const;

  void Set(CauseId parent, NodeId child, Value value);
  void Erase(CauseId parent, NodeId child) { values_.erase({KeyOf(child), parent}); }
  // Called when training takes a step.
  void EraseUnlocked();

  void Save(ByteWriter& out) const;
  // Fails `in` unless every value is one of `parameters`.
  void Load(ByteReader& in, const Parameters& parameters);

 private:
  absl::btree_map<std::pair<uint32_t, CauseId>, Value> values_;
  bool any_unlocked_ = false;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_GIVEN_VALUES_H_
