#include "core/data/coherence.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace beliefnet {

void Coherence::AddTopic(std::span<const FeatureId> features) {
  if (features.size() < 2) return;
  Topic& topic = topics_.emplace_back(Topic{.size = std::min(features.size(), kTopFeatures)});
  std::copy_n(features.begin(), topic.size, topic.features.begin());
  rows_with_.resize(std::max<size_t>(rows_with_.size(), std::ranges::max(topic.features) + 1));
}

void Coherence::AddRows(RowSpan rows) {
  for (size_t first = 0; first < rows.size(); first += 64) {
    const RowSpan some = rows.subspan(first, std::min<size_t>(64, rows.size() - first));
    const auto flip_bits = [&] {
      for (size_t row = 0; row < some.size(); ++row) {
        for (const FeatureId feature : some[row].features) {
          if (feature < rows_with_.size()) rows_with_[feature] ^= uint64_t{1} << row;
        }
      }
    };
    flip_bits();
    for (Topic& topic : topics_) CountPairs(topic);
    flip_bits();
  }
  rows_ += rows.size();
}

void Coherence::CountPairs(Topic& topic) const {
  for (size_t a = 0; a < topic.size; ++a) {
    const uint64_t with_a = rows_with_[topic.features[a]];
    for (size_t b = 0; with_a != 0 && b <= a; ++b) {
      topic.together[a][b] += std::popcount(with_a & rows_with_[topic.features[b]]);
    }
  }
}

double Coherence::Npmi(const Topic& topic, size_t a, size_t b) const {
  const auto share = [&](size_t i, size_t j) {
    return static_cast<double>(topic.together[i][j]) / static_cast<double>(rows_);
  };
  const double independent = share(a, a) * share(b, b);
  const double joint = share(a, b);
  if (independent == 0) return 0;
  if (joint == 0) return -1;
  return joint == 1 ? 1 : std::log(joint / independent) / -std::log(joint);
}

std::optional<double> Coherence::Mean() const {
  if (topics_.empty() || rows_ == 0) return std::nullopt;
  double sum = 0;
  for (const Topic& topic : topics_) {
    const double pairs = static_cast<double>(topic.size * (topic.size - 1)) / 2;
    for (size_t a = 1; a < topic.size; ++a) {
      for (size_t b = 0; b < a; ++b) sum += Npmi(topic, a, b) / pairs;
    }
  }
  return sum / static_cast<double>(topics_.size());
}

}  // namespace beliefnet
