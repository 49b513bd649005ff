#include "tests/reference/sbn_oracle.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/random.h"

namespace beliefnet::reference {
namespace {

constexpr double kNever = -std::numeric_limits<double>::infinity();

double LogAdd(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kNever ? a : a + std::log1p(std::exp(b - a));
}

double LogSigmoid(double logit) { return -LogAdd(0, -logit); }

struct Logits {
  Logits(const Network& network, uint64_t states) {
    for (const Network::Node& node : network.features) features.push_back(*node.value);
    for (const Network::Node& node : network.causes) causes.push_back(*node.value);
    for (const Network::Edge& edge : network.edges) {
      if ((states >> edge.parent & 1) == 0) continue;
      (edge.child.hidden() ? causes : features)[edge.child.index] += *edge.value;
    }
  }

  std::vector<double> features;
  std::vector<double> causes;
};

// Each feature's count, or -1 if it is unobserved.
std::vector<double> DenseCounts(const Row& row, size_t features) {
  std::vector<double> counts(features, row.unlisted == State::kAbsent ? 0 : -1);
  for (size_t k = 0; k < row.features.size(); ++k) counts[row.features[k]] = row.counts[k];
  for (const Evidence& given : row.evidence) {
    if (!given.node.hidden()) counts[given.node.index] = given.state == State::kAbsent ? 0 : -1;
  }
  return counts;
}

double FeatureScore(const SbnOracle& model, const std::vector<double>& logits,
                    const std::vector<double>& counts) {
  double normaliser = kNever;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] >= 0) normaliser = LogAdd(normaliser, logits[i]);
  }
  double score = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double v = counts[i];
    const double r = model.dispersion;
    if (v < 0) continue;
    if (model.likelihood == sbn::Likelihood::kBernoulli) {
      score += LogSigmoid(v > 0 ? logits[i] : -logits[i]);
    } else if (model.likelihood == sbn::Likelihood::kSoftmax) {
      score += v * (logits[i] - normaliser);
    } else {
      score += std::lgamma(v + r) - std::lgamma(r) - std::lgamma(v + 1) +
               v * LogSigmoid(logits[i]) + r * LogSigmoid(-logits[i]);
    }
  }
  return score;
}

}  // namespace

SbnOracle::Answer SbnOracle::Enumerate(const Row& row) const {
  uint64_t given = 0;
  uint64_t given_on = 0;
  for (const Evidence& evidence : row.evidence) {
    if (!evidence.node.hidden()) continue;
    given |= uint64_t{1} << evidence.node.index;
    given_on |= uint64_t{evidence.state == State::kPresent} << evidence.node.index;
  }
  const std::vector<double> counts = DenseCounts(row, network.features.size());
  Answer answer = {kNever, std::vector<double>(network.causes.size()),
                   std::vector<double>(counts.size())};
  for (uint64_t states = 0; states >> network.causes.size() == 0; ++states) {
    if ((states & given) != given_on) continue;
    const Logits logits(network, states);
    double score = FeatureScore(*this, logits.features, counts);
    for (size_t j = 0; j < logits.causes.size(); ++j) {
      score += LogSigmoid(states >> j & 1 ? logits.causes[j] : -logits.causes[j]);
    }
    // The means are updated by this state's share of all the states so far.
    answer.log_evidence = LogAdd(answer.log_evidence, score);
    const double share = std::exp(score - answer.log_evidence);
    for (size_t j = 0; j < answer.causes.size(); ++j) {
      answer.causes[j] += share * ((states >> j & 1) - answer.causes[j]);
    }
    double normaliser = kNever;
    for (const double logit : logits.features) normaliser = LogAdd(normaliser, logit);
    for (size_t i = 0; i < counts.size(); ++i) {
      const double logit = logits.features[i];
      const double chance = std::exp(
          likelihood == sbn::Likelihood::kBernoulli ? LogSigmoid(logit) : logit - normaliser);
      answer.features[i] += share * (chance - answer.features[i]);
    }
  }
  return answer;
}

double SbnOracle::LogLikelihood(RowSpan rows) const {
  double total = 0;
  for (size_t row = 0; row < rows.size(); ++row) total += Enumerate(rows[row]).log_evidence;
  return total;
}

Network RandomSbn(size_t features, const std::vector<size_t>& layers, double scale, uint64_t seed) {
  Random random(StreamKey(seed));
  Network network;
  for (size_t i = 0; i < features; ++i) network.features.push_back({random.Normal() - 1});
  for (size_t layer = layers.size(); layer-- > 0;) {
    const size_t first_child = network.causes.size() + layers[layer];
    for (size_t unit = 0; unit < layers[layer]; ++unit) {
      const CauseId parent = network.causes.size();
      network.causes.push_back({random.Normal() / 2 - 0.5});
      for (uint32_t child = 0; child < (layer == 0 ? features : layers[layer - 1]); ++child) {
        network.edges.push_back(
            {parent, layer == 0 ? NodeId::Feature(child) : NodeId::Cause(first_child + child),
             scale * random.Normal()});
      }
    }
  }
  return network;
}

}  // namespace beliefnet::reference
