#ifndef BELIEFNET_CORE_DATA_NODE_H_
#define BELIEFNET_CORE_DATA_NODE_H_

#include <compare>
#include <cstdint>

namespace beliefnet {

// Features (observed nodes) and causes (hidden nodes) are numbered apart, each from 0, so that
// either set can grow without moving an id of the other.
using FeatureId = uint32_t;
using CauseId = uint32_t;

enum class Role : uint8_t { kObserved, kHidden };

struct NodeId {
  Role role = Role::kObserved;
  uint32_t index = 0;

  static constexpr NodeId Feature(FeatureId id) { return {Role::kObserved, id}; }
  static constexpr NodeId Cause(CauseId id) { return {Role::kHidden, id}; }
  bool hidden() const { return role == Role::kHidden; }

  friend auto operator<=>(const NodeId&, const NodeId&) = default;
};

// A node as one number that stays the same when features or causes are added.
constexpr uint32_t KeyOf(NodeId node) { return 2 * node.index + (node.role == Role::kHidden); }
constexpr NodeId NodeOf(uint32_t key) {
  return key % 2 == 1 ? NodeId::Cause(key / 2) : NodeId::Feature(key / 2);
}

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_NODE_H_
