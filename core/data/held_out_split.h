#ifndef BELIEFNET_CORE_DATA_HELD_OUT_SPLIT_H_
#define BELIEFNET_CORE_DATA_HELD_OUT_SPLIT_H_

#include "core/data/row_batch.h"

namespace beliefnet {

struct HeldOutSplit {
  RowBatch observed;
  RowBatch held_out;
};

// Holds out each token of each row with probability 0.2, by a draw that depends on the row's
// content alone. Unless the rows are `counts`, a present feature is one token.
HeldOutSplit SplitTokens(RowSpan rows, bool counts);

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_HELD_OUT_SPLIT_H_
