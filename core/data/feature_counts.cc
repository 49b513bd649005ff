#include "core/data/feature_counts.h"

#include <algorithm>
#include <cmath>

namespace beliefnet {
namespace {

constexpr double kPseudoCount = 0.5;

}  // namespace

void FeatureCounts::Add(RowSpan rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    for (size_t k = 0; k < row.features.size(); ++k) {
      ++feature_rows_[row.features[k]];
      feature_tokens_[row.features[k]] += row.counts[k];
    }
  }
  rows_ += rows.size();
  AddUnobserved(rows);
}

void FeatureCounts::AddUnobserved(RowSpan rows) {
  uint64_t blind_rows = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    const bool blind = row.unlisted == State::kUnobserved;
    if (!blind && (row.evidence.empty() || row.evidence.front().node.hidden())) continue;
    unobserved_rows_.resize(feature_rows_.size());
    // A blind row counts for every feature below, so here its observed ones take that off.
    for (const Evidence& item : row.evidence) {
      if (!item.node.hidden()) unobserved_rows_[item.node.index] += blind ? -1 : 1;
    }
    if (!blind) continue;
    for (const FeatureId feature : row.features) --unobserved_rows_[feature];
    ++blind_rows;
  }
  if (blind_rows == 0) return;
  for (uint64_t& count : unobserved_rows_) count += blind_rows;
}

void FeatureCounts::AdmitFeatures(std::span<const FeatureId> features) {
  for (const FeatureId feature : features) {
    const size_t size = std::max(feature_rows_.size(), size_t{feature} + 1);
    feature_rows_.resize(size);
    feature_tokens_.resize(size);
    feature_rows_[feature] = 0;
    feature_tokens_[feature] = 0;
    if (unobserved_rows_.empty()) continue;
    unobserved_rows_.resize(size);
    unobserved_rows_[feature] = 0;
  }
}

void FeatureCounts::Save(ByteWriter& out) const {
  out.Write(rows_);
  std::vector<uint64_t> row_counts = feature_rows_;
  row_counts.insert(row_counts.end(), unobserved_rows_.begin(), unobserved_rows_.end());
  out.WriteArray(row_counts);
  out.WriteArray(feature_tokens_);
}

absl::StatusOr<FeatureCounts> FeatureCounts::Load(ByteReader& in, size_t num_features) {
  FeatureCounts counts;
  counts.rows_ = in.Read<uint64_t>();
  counts.feature_rows_ = in.ReadArray<uint64_t>();
  counts.feature_tokens_ = in.ReadArray<double>();
  const bool possible_rows = std::ranges::all_of(
      counts.feature_rows_, [&](uint64_t rows) { return rows <= counts.rows_; });
  if (counts.feature_rows_.size() == 2 * num_features) {
    counts.unobserved_rows_.assign(counts.feature_rows_.begin() + num_features,
                                   counts.feature_rows_.end());
    counts.feature_rows_.resize(num_features);
  }
  const auto possible_tokens = [](double tokens) { return tokens >= 0 && std::isfinite(tokens); };
  if (!in.Require(counts.feature_rows_.size() == num_features &&
                      counts.feature_tokens_.size() == num_features && possible_rows &&
                      std::ranges::all_of(counts.feature_tokens_, possible_tokens),
                  "the feature counts are invalid")) {
    return in.status();
  }
  return counts;
}

FrequencyBaseline::FrequencyBaseline(const FeatureCounts& counts) : counts_(counts) {
  for (FeatureId feature = 0; feature < counts.feature_rows_.size(); ++feature) {
    log_all_absent_ += std::log1p(-Presence(feature));
    total_tokens_ += counts.feature_tokens_[feature] + kPseudoCount;
  }
}

double FrequencyBaseline::Presence(FeatureId feature) const {
  const uint64_t present = counts_.feature_rows_[feature];
  const uint64_t unobserved =
      counts_.unobserved_rows_.empty() ? 0 : counts_.unobserved_rows_[feature];
  const uint64_t observed = std::max(counts_.rows_ - unobserved, present);
  return (static_cast<double>(present) + kPseudoCount) /
         (static_cast<double>(observed) + 2 * kPseudoCount);
}

double FrequencyBaseline::BinaryLogLikelihood(const Row& row) const {
  // Starts from every feature being as the unlisted ones are, and corrects the listed ones.
  const bool absent = row.unlisted == State::kAbsent;
  double sum = absent ? log_all_absent_ : 0;
  for (const FeatureId feature : row.features) {
    const double presence = Presence(feature);
    sum += std::log(absent ? presence / (1 - presence) : presence);
  }
  for (const Evidence& item : row.evidence) {
    if (!item.node.hidden()) sum += (absent ? -1 : 1) * std::log1p(-Presence(item.node.index));
  }
  return sum;
}

double FrequencyBaseline::TokenLogLikelihood(const Row& row) const {
  double sum = 0;
  for (size_t k = 0; k < row.features.size(); ++k) {
    const double tokens = counts_.feature_tokens_[row.features[k]] + kPseudoCount;
    sum += row.counts[k] * std::log(tokens / total_tokens_);
  }
  return sum;
}

}  // namespace beliefnet
