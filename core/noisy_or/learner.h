#ifndef BELIEFNET_CORE_NOISY_OR_LEARNER_H_
#define BELIEFNET_CORE_NOISY_OR_LEARNER_H_

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "core/learner.h"
#include "core/noisy_or/options.h"
#include "core/noisy_or/statistics.h"
#include "core/noisy_or/training_state.h"

namespace beliefnet::noisy_or {

class NoisyOrLearner : public Learner {
 public:
  NoisyOrLearner(const Options& options, TrainingState state)
      : options_(options), state_(std::move(state)) {}

  // Finds the first edges of a state that has none, by passes over `rows` with a review of the
  // structure after each. Fails only if `work` is cancelled.
  absl::Status BuildGraph(RowSpan rows, const WorkContext& work);

  // Is due whenever the graph has been given or edited.
  void ChooseEStep();

  size_t num_features() const override { return state_.parameters.num_features(); }
  size_t num_causes() const override { return state_.parameters.num_causes(); }
  size_t num_edges() const override { return state_.parameters.num_edges(); }
  uint64_t bytes() const override;
  size_t step_rows() const override;

  std::unique_ptr<Statistics> NewStatistics() const override;
  absl::StatusOr<std::unique_ptr<Statistics>> LoadStatistics(ByteReader& in) const override;
  void Expect(RowSpan rows, uint64_t first_row, const WorkContext& work,
              Statistics& statistics) const override;
  bool Maximize(const Statistics& statistics, const Schedule& schedule,
                const WorkContext& work) override;

  void AdmitFeatures(std::span<const FeatureId> features) override;
  absl::Status Edit(const NetworkEdit& edit) override;
  std::shared_ptr<const Model> Snapshot() const override;
  void Save(ByteWriter& out) const override { state_.Save(out); }

 private:
  Traces::Capacity TraceCapacity() const;
  AscentOptions AscentFor(const Options& options) const;
  void StartFromFrequencies(RowSpan rows);
  void Step(const RowStatistics& statistics, const Schedule& schedule, const Options& options,
            bool learns_structure);

  Options options_;
  TrainingState state_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_LEARNER_H_
