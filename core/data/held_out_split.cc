#include "core/data/held_out_split.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/random.h"

namespace beliefnet {
namespace {

constexpr double kHeldOutShare = 0.2;
// A larger count is split as this many equal parts, which bounds the work for one entry.
constexpr float kMaxDraws = 256;

float DrawHeldOut(float count, Random& random) {
  const auto draws = static_cast<int>(std::min(std::ceil(count), kMaxDraws));
  int held = 0;
  for (int draw = 0; draw < draws; ++draw) held += random.Bernoulli(kHeldOutShare) ? 1 : 0;
  return static_cast<float>(static_cast<double>(count) * held / draws);
}

}  // namespace

HeldOutSplit SplitTokens(RowSpan rows, bool counts) {
  HeldOutSplit split;
  std::vector<float> observed;
  std::vector<float> held_out;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    Random random(row.Fingerprint());
    observed.clear();
    held_out.clear();
    for (const float count : row.counts) {
      const float tokens = counts ? count : 1;
      held_out.push_back(DrawHeldOut(tokens, random));
      observed.push_back(tokens - held_out.back());
    }
    split.observed.Add({row.features, observed, row.evidence, row.unlisted});
    split.held_out.Add({.features = row.features, .counts = held_out});
  }
  return split;
}

}  // namespace beliefnet
