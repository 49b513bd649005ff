#ifndef BELIEFNET_CORE_LEARNER_H_
#define BELIEFNET_CORE_LEARNER_H_

// The one learning loop, stepwise EM, that every family implements and that hosting drives:
//
//   learner.Expect(rows, 0, work, *statistics);      // E-step: frozen parameters, statistics add
//   learner.Maximize(*statistics, schedule, work);   // M-step
//
// Everything here is deterministic: the same calls give the same bits at any thread count, with or
// without a Save and Load between them, and however often Snapshot is called.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/model.h"
#include "core/network.h"

namespace beliefnet {

// All that an M-step needs to know about some rows. Its size is bounded by the model's, however
// many rows it stands for. It suits the learner that made it, which it may outlive, across
// AdmitFeatures and, once cleared, across Maximize and Edit.
class Statistics {
 public:
  virtual ~Statistics() = default;

  virtual uint64_t rows() const = 0;
  // The sum over the rows of the E-step's own estimate of their log-likelihood before learning.
  virtual double score() const = 0;

  // `other` comes from the same learner, or a copy of it, in the same state.
  virtual void Add(const Statistics& other) = 0;
  virtual void Clear() = 0;
  virtual void Save(ByteWriter& out) const = 0;
};

// What the caller knows about the run that a step is part of. An endless stream knows nothing.
struct Schedule {
  // The part of a fixed budget that is spent, from 0 to 1: the step size anneals to zero at 1.
  std::optional<double> progress;
  // The number of distinct rows when the stream repeats a data set; the prior weighs against it.
  std::optional<uint64_t> dataset_rows;
  // A row's influence halves after this many later rows, so that the model follows drift.
  std::optional<double> half_life_rows;
  // The statistics cover the whole data set: the step is one of batch EM and forgets earlier ones.
  bool full_batch = false;
};

// The mutable state of one model in training. Thread-compatible.
class Learner {
 public:
  virtual ~Learner() = default;

  virtual size_t num_features() const = 0;
  virtual size_t num_causes() const = 0;
  virtual size_t num_edges() const = 0;
  // Roughly the memory held. Like the sizes above, it is read after every batch, so it is cheap.
  virtual uint64_t bytes() const = 0;

  // The negative binomial's r, whether it was given or chosen. Other likelihoods have none.
  virtual std::optional<double> dispersion() const { return std::nullopt; }

  // The number of rows that makes a good next step. Larger batches are cut to about this size; a
  // smaller one, down to a single row, makes a step of proportionally less weight.
  virtual size_t step_rows() const = 0;

  virtual std::unique_ptr<Statistics> NewStatistics() const = 0;
  // Reads untrusted bytes written by Statistics::Save.
  virtual absl::StatusOr<std::unique_ptr<Statistics>> LoadStatistics(ByteReader& in) const = 0;

  // Adds the statistics of `rows`, of any number. Row i draws from the random stream of
  // `first_row + i` in the coming step, so a step split over calls or machines draws the same.
  virtual void Expect(RowSpan rows, uint64_t first_row, const WorkContext& work,
                      Statistics& statistics) const = 0;

  // Takes one step. Returns false, having changed nothing, if the update would not be finite.
  virtual bool Maximize(const Statistics& statistics, const Schedule& schedule,
                        const WorkContext& work) = 0;

  // Makes each of `features` a fresh, rare feature. Ids from num_features() up, which come in
  // order, extend the model; lower ones forget the evicted token that held them.
  virtual void AdmitFeatures(std::span<const FeatureId> features) = 0;

  // Applies the whole edit or, on error, none of it. Its ids are in range and it makes no cycle.
  virtual absl::Status Edit(const NetworkEdit& edit) = 0;

  // An independent copy of the parameters, for queries.
  virtual std::shared_ptr<const Model> Snapshot() const = 0;

  virtual void Save(ByteWriter& out) const = 0;
};

// What a new model is built from, besides its family's options.
struct Blueprint {
  uint64_t seed = 0;
  size_t num_features = 0;
  // Causes in each layer, nearest the data first. Empty leaves the sizes to the family.
  std::vector<size_t> layers;
  // A given graph, which training keeps: acyclic, with no repeated edge and with `num_features`
  // features. Cause ids are kept too. Values are finite but otherwise unchecked.
  std::optional<Network> network;
  // Cause i is a named topic that starts from, and keeps, the features seed_features[i]. Empty
  // when there is a `network`.
  std::vector<std::vector<FeatureId>> seed_features;
  // Build fails with RESOURCE_EXHAUSTED, before allocating, if the learner would need more.
  uint64_t max_bytes = UINT64_MAX;
};

// A kind of model together with its validated options. Thread-safe.
class Family {
 public:
  virtual ~Family() = default;

  // How many rows Build wants to see when it is given no network.
  virtual size_t warm_up_rows() const = 0;

  // Fails with INVALID_ARGUMENT or RESOURCE_EXHAUSTED as Build would, without building. Lets a
  // model be refused when it is created, before it takes any rows.
  virtual absl::Status Check(const Blueprint& blueprint) const = 0;

  // The memory that a learner needs for each feature, which bounds an open vocabulary.
  virtual uint64_t BytesPerFeature(const Blueprint& blueprint) const = 0;

  // `warm_up` is the start of the stream, of any length, and may be empty. Build takes structure
  // and starting values from it; the caller then trains on it like any other rows.
  virtual absl::StatusOr<std::unique_ptr<Learner>> Build(const Blueprint& blueprint,
                                                         RowSpan warm_up,
                                                         const WorkContext& work) const = 0;

  // Reads untrusted bytes written by Learner::Save under the same options.
  virtual absl::StatusOr<std::unique_ptr<Learner>> Load(ByteReader& in) const = 0;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_LEARNER_H_
