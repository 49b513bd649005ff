#ifndef BELIEFNET_CORE_NOISY_OR_STATISTICS_H_
#define BELIEFNET_CORE_NOISY_OR_STATISTICS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/byte_codec.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/learner.h"
#include "core/noisy_or/ascent.h"
#include "core/noisy_or/counts.h"
#include "core/noisy_or/parameters.h"
#include "core/noisy_or/traces.h"

namespace beliefnet::noisy_or {

// What an E-step is asked to do.
struct Expectation {
  const Parameters& parameters;
  AscentOptions ascent;
  // No rows means no traces.
  Traces::Capacity trace_capacity;
  // The key of the step's random streams.
  uint64_t key = 0;
};

// The E-step and what it finds: the counts of ascent.h, and a sample of row traces.
class RowStatistics final : public Statistics {
 public:
  // Adds `rows`, of which the first is row `first_row` of the step.
  void Expect(const Expectation& expectation, RowSpan rows, uint64_t first_row,
              const WorkContext& work);

  const Counts& counts() const { return total().counts; }
  // The rows whose unlisted features are unobserved.
  uint64_t blind_rows() const { return total().blind_rows; }
  // The rows in which a feature is unobserved; 0 for a cause.
  double UnobservedRows(NodeId node) const;
  // Adds the traces to a window, up to its capacity.
  void Fill(Traces& window, Traces::Capacity capacity) const;

  uint64_t rows() const override { return total().rows; }
  double score() const override;
  void Add(const Statistics& other) override;
  void Clear() override;
  void Save(ByteWriter& out) const override;
  static absl::StatusOr<std::unique_ptr<Statistics>> Load(ByteReader& in,
                                                          const Parameters& parameters,
                                                          Traces::Capacity trace_capacity);

 private:
  // One thread's sums, apart from its neighbours' in the cache.
  struct alignas(128) Part {
    uint64_t rows = 0;
    uint64_t blind_rows = 0;
    Counts::Sum score = 0;
    Counts counts;
    Traces traces;
    std::vector<std::vector<Traces::Entry>> row_entries;  // Scratch.
    std::vector<uint64_t> visits;  // Scratch: the rows that infer each cause, or rule it out.

    void AddCounts(const LocalGraph& graph, RowSpan rows);
    void AddVisits(const LocalGraph& graph, RowSpan rows);
    void AddExceptions(const Parameters& parameters, const LocalGraph& graph);
    void AddTraces(const LocalGraph& graph, RowSpan rows, uint64_t key, uint64_t first_row);
    void Add(const Part& other, Traces::Capacity capacity);
    void Clear();
  };

  void AddUnvisited(const Parameters& parameters, uint64_t rows);
  const Part& total() const { return parts_.front(); }

  // All but the first are empty between calls.
  std::vector<Part> parts_ = std::vector<Part>(1);
  Traces::Capacity trace_capacity_;
};

}  // namespace beliefnet::noisy_or

#endif  // BELIEFNET_CORE_NOISY_OR_STATISTICS_H_
