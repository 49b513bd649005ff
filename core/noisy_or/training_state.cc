#include "core/noisy_or/training_state.h"

#include <algorithm>
#include <functional>

#include "core/base/status_macros.h"

namespace beliefnet::noisy_or {
namespace {

constexpr uint32_t kLayout = 1;

enum Flag : uint32_t { kLearnsStructure = 1, kAddsCauses = 2, kSearching = 4, kPropagates = 8 };

bool IsMass(double mass) { return mass >= 1e-6 && mass <= 1e30; }

void LoadSeeds(ByteReader& in, TrainingState& state) {
  const auto seeded = in.Read<uint64_t>();
  in.Require(seeded <= state.parameters.num_causes(), "the number of seeded causes");
  while (in.ok() && state.seeds.size() < seeded) {
    const auto& seeds = state.seeds.emplace_back(in.ReadArray<FeatureId>());
    in.Require(std::ranges::adjacent_find(seeds, std::greater_equal()) == seeds.end() &&
                   (seeds.empty() || seeds.back() < state.parameters.num_features()),
               "the seed features of a cause");
  }
}

}  // namespace

CauseId TrainingState::AddCause(uint32_t layer) {
  memory.cause_mass.push_back(1);
  kept.push_back(0);
  return parameters.AddCause(layer);
}

bool TrainingState::IsSeed(CauseId parent, NodeId child) const {
  return parent < seeds.size() && !child.hidden() &&
         std::ranges::binary_search(seeds[parent], child.index);
}

void TrainingState::Save(ByteWriter& out) const {
  out.Write(kLayout);
  out.Write<uint32_t>(kLearnsStructure * learns_structure | kAddsCauses * adds_causes |
                      kSearching * searching | kPropagates * propagates);
  out.Write(seed);
  parameters.Save(out);
  out.Write(memory.rows);
  out.Write(memory.leak_mass);
  out.WriteArray(memory.cause_mass);
  out.WriteArray(kept);
  given.Save(out);
  out.Write<uint64_t>(seeds.size());
  for (const std::vector<FeatureId>& features : seeds) out.WriteArray(features);
  out.Write(rows_since_review);
  window.Save(out);
  out.WriteArray(admitted_at);
}

absl::StatusOr<TrainingState> TrainingState::Load(ByteReader& in) {
  if (!in.Require(in.Read<uint32_t>() == kLayout, "the layout of a noisy-OR model")) {
    return in.status();
  }
  TrainingState state;
  const auto flags = in.Read<uint32_t>();
  state.learns_structure = flags & kLearnsStructure;
  state.adds_causes = flags & kAddsCauses;
  state.searching = flags & kSearching;
  state.propagates = flags & kPropagates;
  state.seed = in.Read<uint64_t>();
  ASSIGN_OR_RETURN(state.parameters, Parameters::Load(in));
  Memory& memory = state.memory;
  memory.rows = in.Read<uint64_t>();
  memory.leak_mass = in.Read<double>();
  memory.cause_mass = in.ReadArray<float>();
  state.kept = in.ReadArray<uint8_t>();
  const size_t causes = state.parameters.num_causes();
  in.Require(memory.cause_mass.size() == causes && state.kept.size() == causes &&
                 IsMass(memory.leak_mass) && std::ranges::all_of(memory.cause_mass, IsMass),
             "the memory of a noisy-OR model");
  state.given.Load(in, state.parameters);
  LoadSeeds(in, state);
  state.rows_since_review = in.Read<uint64_t>();
  state.window.Load(in, state.parameters);
  state.admitted_at = in.ReadArray<uint32_t>();
  if (!in.ok()) return in.status();
  return state;
}

}  // namespace beliefnet::noisy_or
