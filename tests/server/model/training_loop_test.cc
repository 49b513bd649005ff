#include "server/model/training_loop.h"

#include <memory>

#include "core/noisy_or/learner.h"
#include "tests/status_matchers.h"

namespace beliefnet::server {
namespace {

// Both families bound every step, so only a stand-in can refuse one.
class RefusingLearner final : public noisy_or::NoisyOrLearner {
 public:
  RefusingLearner() : NoisyOrLearner({}, {}) {}

  bool Maximize(const Statistics&, const Schedule&, const WorkContext&) override { return false; }
};

TEST(TrainingLoopTest, ARefusedStepIsCountedAndItsRowsAreDropped) {
  TrainingLoop loop(std::make_unique<RefusingLearner>(), /*lineage=*/1);
  RowBatch rows;
  rows.Add(Row{});
  loop.Gather(rows, {});
  EXPECT_TRUE(loop.Step({}, {}).discarded);

  v1::Model model;
  loop.CopyTo(model);
  EXPECT_EQ(model.discarded_updates(), 1);
  EXPECT_EQ(model.updates(), 0);
  EXPECT_EQ(model.pending_rows(), 0);
  EXPECT_TRUE(model.learning_curve().empty());
}

}  // namespace
}  // namespace beliefnet::server
