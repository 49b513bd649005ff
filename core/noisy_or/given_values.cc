#include "core/noisy_or/given_values.h"

#include <algorithm>
#include <vector>

namespace beliefnet::noisy_or {

bool GivenValues::AnyCertain() const {
  return std::any_of(values_.begin(), values_.end(), [](const auto& entry) {
    return entry.second.probability == 0 || entry.second.probability == 1;
  });
}

Graph GivenValues::ToExactGraph(const Parameters& parameters) const {
  return ToGraph(parameters, [&](CauseId parent, NodeId child, double weight) {
    const Value* given = values_.empty() ? nullptr : Find(parent, child);
    return given == nullptr ? weight : WeightOf(given->probability);
  });
}

void GivenValues::Set(CauseId parent, NodeId child, Value value) {
  values_[{KeyOf(child), parent}] = value;
  any_unlocked_ |= !value.locked;
}

void GivenValues::EraseUnlocked() {
  if (!std::exchange(any_unlocked_, false)) return;
  absl::erase_if(values_, [](const auto& entry) { return !entry.second.locked; });
}

void GivenValues::Save(ByteWriter& out) const {
  std::vector<uint32_t> children, parents;
  std::vector<double> probabilities;
  for (const auto& [key, value] : values_) {
    children.push_back(key.first);
    parents.push_back(key.second);
    probabilities.push_back(value.probability);
  }
  out.WriteArray(children);
  out.WriteArray(parents);
  out.WriteArray(probabilities);
}

void GivenValues::Load(ByteReader& in, const Parameters& parameters) {
  const auto children = in.ReadArray<uint32_t>();
  const auto parents = in.ReadArray<uint32_t>();
  const auto probabilities = in.ReadArray<double>();
  in.Require(children.size() == parents.size() && children.size() == probabilities.size(),
             "the number of given values");
  for (size_t i = 0; i < children.size() && in.ok(); ++i) {
    const NodeId child = NodeOf(children[i]);
    const bool valid =
        parameters.Has(child) &&
        (parents[i] == kLeakParent || parameters.FindEdge(parents[i], child) != nullptr) &&
        probabilities[i] >= 0 && probabilities[i] <= 1;
    if (!in.Require(valid, "a given value")) return;
    const bool locked = parents[i] == kLeakParent
                            ? parameters.leak_locked(child)
                            : parameters.FindEdge(parents[i], child)->locked();
    Set(parents[i], child, {probabilities[i], locked});
  }
}

}  // namespace beliefnet::noisy_or
