#include "core/data/coherence.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace beliefnet {

void Coherence::AddTopic(std::span<const FeatureId> features) {
  if (features.size() < 2) return;
  const auto topic = static_cast<uint32_t>(topics_.size());
  topics_.push_back({.size = std::min(features.size(), kTopFeatures)});
  for (uint32_t rank = 0; rank < topics_.back().size; ++rank) {
    places_[features[rank]].push_back({topic, rank});
  }
}

void Coherence::AddRows(RowSpan rows) {
  std::vector<Topic*> touched;
  for (size_t i = 0; i < rows.size(); ++i) {
    for (const FeatureId feature : rows[i].features) {
      const auto found = places_.find(feature);
      if (found == places_.end()) continue;
      for (const Place& place : found->second) {
        Topic& topic = topics_[place.topic];
        if (topic.ranks_in_row == 0) touched.push_back(&topic);
        topic.ranks_in_row |= 1u << place.rank;
        for (uint32_t rest = topic.ranks_in_row; rest != 0; rest &= rest - 1) {
          const auto other = static_cast<uint32_t>(std::countr_zero(rest));
          ++topic.together[std::max(place.rank, other)][std::min(place.rank, other)];
        }
      }
    }
    for (Topic* topic : touched) topic->ranks_in_row = 0;
    touched.clear();
  }
  rows_ += rows.size();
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
