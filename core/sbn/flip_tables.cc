#include "core/sbn/flip_tables.h"

#include <algorithm>

#include "core/base/cache_lines.h"
#include "core/kernels/denormals.h"

namespace beliefnet::sbn {

void FlipTable::Reshape(const Matrix& map) {
  const size_t parents = map.rows() - 1;
  turn_on_.Grow(parents, map.columns());
  turn_off_.Grow(parents, map.columns());
  by_child_.Grow(map.columns(), parents);
  summaries_.resize((parents + kBlock - 1) / kBlock);
}

void FlipTable::Fill(const Matrix& map, size_t block) {
  const size_t first = block * kBlock;
  const size_t parents = std::min(kBlock, turn_on_.rows() - first);
  ClaimAndZero(turn_on_.Rows(first, parents));
  ClaimAndZero(turn_off_.Rows(first, parents));
  kernels::WeightSummary summary;
  for (size_t j = first; j < first + parents; ++j) {
    kernels::FillFlipFactors(map[1 + j], map.stride(), turn_on_[j], turn_off_[j], summary);
  }
  summaries_[block] = summary;

  const size_t stride = map.stride();
  for (size_t child = 0; child < map.columns(); ++child) {
    const float* from = map[1 + first] + child;
    float* to = by_child_[child] + first;
    for (size_t j = 0; j < parents; ++j) to[j] = from[j * stride];
  }
}

bool FlipTable::overflows() const {
  return std::ranges::any_of(summaries_, [](kernels::WeightSummary summary) {
    return summary.largest_magnitude > kernels::kMaxTableWeight;
  });
}

size_t FlipTable::non_zero_weights() const {
  size_t count = 0;
  for (const kernels::WeightSummary summary : summaries_) count += summary.non_zero;
  return count;
}

size_t CountEdges(const FlipTables& tables) {
  size_t count = 0;
  for (const FlipTable& table : tables) count += table.non_zero_weights();
  return count;
}

void FillTables(const Parameters& parameters, const WorkContext& work, FlipTables& tables) {
  tables.resize(parameters.depth());
  for (size_t layer = 0; layer < tables.size(); ++layer) {
    tables[layer].Reshape(parameters.generative[layer]);
    work.ParallelFor(tables[layer].blocks(), [&](size_t block, int /*worker*/) {
      const kernels::FlushDenormals flush;
      tables[layer].Fill(parameters.generative[layer], block);
    });
  }
}

}  // namespace beliefnet::sbn
