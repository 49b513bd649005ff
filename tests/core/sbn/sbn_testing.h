#ifndef BELIEFNET_TESTS_CORE_SBN_SBN_TESTING_H_
#define BELIEFNET_TESTS_CORE_SBN_SBN_TESTING_H_

#include <algorithm>
#include <memory>
#include <string>

#include "core/sbn/family.h"
#include "tests/reference/sbn_oracle.h"

namespace beliefnet::sbn {

inline constexpr Likelihood kLikelihoods[] = {Likelihood::kBernoulli, Likelihood::kSoftmax,
                                              Likelihood::kNegativeBinomial};
inline constexpr double kDispersion = 0.6;

inline Options OptionsFor(Likelihood likelihood) {
  Options options = {.likelihood = likelihood};
  if (likelihood == Likelihood::kNegativeBinomial) options.dispersion = kDispersion;
  return options;
}

inline std::unique_ptr<Learner> Build(const Options& options, const Blueprint& blueprint,
                                      const RowBatch& warm_up = {}) {
  return MakeFamily(options).value()->Build(blueprint, warm_up, {}).value();
}

inline std::unique_ptr<Learner> Import(const Options& options, const Network& network) {
  return Build(options, {.num_features = network.features.size(), .network = network});
}

// Rows drawn from a model, with their causes left unknown or else all given.
inline RowBatch Draw(const Model& model, size_t count, uint64_t seed, bool give_causes = false) {
  const RowBatch drawn =
      model.Sample({.seed = seed, .rows = count, .tokens_per_row = 12}, {}).value();
  RowBatch rows;
  for (size_t index = 0; index < count; ++index) {
    Row row = drawn[index];
    std::vector<Evidence> causes;
    for (CauseId cause = 0; give_causes && cause < model.num_causes(); ++cause) {
      const bool on = std::ranges::count(row.evidence, NodeId::Cause(cause), &Evidence::node) > 0;
      causes.push_back({NodeId::Cause(cause), on ? State::kPresent : State::kAbsent});
    }
    row.evidence = causes;
    rows.Add(row);
  }
  return rows;
}

inline void Step(Learner& learner, RowSpan rows, const Schedule& schedule = {},
                 const WorkContext& work = {}) {
  const auto statistics = learner.NewStatistics();
  learner.Expect(rows, 0, work, *statistics);
  learner.Maximize(*statistics, schedule, work);
}

// Passes over the rows with an annealed step.
inline void Train(Learner& learner, RowSpan rows, size_t epochs) {
  const size_t total = epochs * rows.size();
  for (size_t done = 0; done < total;) {
    const size_t first = done % rows.size();
    const size_t size = std::min(learner.step_rows(), rows.size() - first);
    Step(learner, rows.subspan(first, size),
         {.progress = static_cast<double>(done) / total, .dataset_rows = rows.size()});
    done += size;
  }
}

template <typename State>
std::string Saved(const State& state) {
  ByteWriter out;
  state.Save(out);
  return std::move(out).bytes();
}

inline reference::SbnOracle OracleOf(const Learner& learner, Likelihood likelihood) {
  return {learner.Snapshot()->ToNetwork(), likelihood, kDispersion};
}

}  // namespace beliefnet::sbn

#endif  // BELIEFNET_TESTS_CORE_SBN_SBN_TESTING_H_
