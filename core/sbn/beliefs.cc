#include "core/sbn/beliefs.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/base/random.h"

namespace beliefnet::sbn {
namespace {

// Calls `visit` with the chain in each state of its free causes.
template <typename Visit>
void ForEachState(Chain& chain, const WorkContext& work, Visit visit) {
  std::vector<Place> free;
  for (const Place place : chain.parameters().places) {
    const auto& clamps = chain.layer(place.layer).clamps;
    if (std::ranges::count(clamps, place.unit, &Chain::Clamp::unit) == 0) free.push_back(place);
  }
  // A Gray code changes one cause at a time, and the lowest bit changes most often: the top layers
  // go there, because they leave the features' logits as they are.
  std::ranges::stable_sort(free, std::greater<>(), &Place::layer);
  for (uint64_t code = 1;; ++code) {
    visit();
    if (code >> free.size() != 0 || (code % 256 == 0 && work.Cancelled())) return;
    const Place place = free[std::countr_zero(code)];
    float& state = chain.layer(place.layer).states[place.unit];
    state = 1 - state;
    chain.Changed(place.layer);
  }
}

}  // namespace

size_t FreeCauses(const Parameters& parameters, const Row& row) {
  return parameters.places.size() -
         std::ranges::count_if(row.evidence, [](Evidence given) { return given.node.hidden(); });
}

std::span<Chain> Reasoner::Start(std::span<const Row> rows, size_t copies) {
  for (size_t row = 0; row < rows.size(); ++row) {
    Row content = rows[row];
    // A binary model ignores counts, so they must not change its answer.
    const std::vector<float> ones(parameters_.models_counts() ? 0 : content.counts.size(), 1);
    if (!parameters_.models_counts()) content.counts = ones;
    const uint64_t key = content.Fingerprint();
    for (size_t copy = 0; copy < copies; ++copy) {
      tile_[row * copies + copy].Reset(parameters_, tables_, rows[row], StreamKey(key, copy));
    }
  }
  return std::span(tile_).first(rows.size() * copies);
}

Beliefs Reasoner::NoBeliefs(bool predict) const {
  return {.causes = std::vector<float>(parameters_.places.size()),
          .features = Floats(predict ? parameters_.generative[0].stride() : 0)};
}

void Reasoner::AddPrediction(const Chain& chain, float weight, Beliefs& beliefs) {
  if (beliefs.features.empty()) return;
  const float* prediction = chain.layer(0).means.data();
  if (!chain.observation().means_predict()) {
    prediction_.resize(beliefs.features.size());
    Apply(parameters_.generative[0], chain.Active(1), prediction_.data());
    Predict(parameters_, prediction_);
    prediction = prediction_.data();
  }
  const uint32_t only = 0;
  kernels::SumRows(prediction, beliefs.features.size(), {{&only, 1}, &weight},
                   beliefs.features.data(), beliefs.features.data());
}

Beliefs Reasoner::Enumerate(const Row& row, bool predict) {
  Chain& chain = Start({&row, 1}, 1).front();
  Beliefs beliefs = NoBeliefs(predict);
  // Sums are kept relative to the likeliest state so far.
  double peak = chain.LogJoint();
  double total = 0;
  std::vector<double> sums(beliefs.causes.size());
  ForEachState(chain, work_, [&] {
    const double log_joint = chain.LogJoint();
    if (log_joint > peak) {
      const double shrink = std::exp(peak - log_joint);
      total *= shrink;
      for (double& sum : sums) sum *= shrink;
      for (float& sum : beliefs.features) sum *= shrink;
      peak = log_joint;
    }
    const double weight = std::exp(log_joint - peak);
    total += weight;
    for (size_t layer = 1; layer <= parameters_.depth(); ++layer) {
      for (const uint32_t unit : chain.Active(layer).ids) {
        sums[parameters_.causes[layer][unit]] += weight;
      }
    }
    AddPrediction(chain, weight, beliefs);
  });
  for (size_t cause = 0; cause < sums.size(); ++cause) beliefs.causes[cause] = sums[cause] / total;
  for (float& sum : beliefs.features) sum /= total;
  beliefs.log_evidence = peak + std::log(total);
  return beliefs;
}

std::vector<Beliefs> Reasoner::Recognize(std::span<const Row> rows, bool predict) {
  std::vector<Beliefs> beliefs;
  std::array<const float*, kernels::kSweepChains> guesses{};
  std::array<float*, kernels::kSweepChains> logits{};
  for (size_t row = 0; row < rows.size(); ++row) {
    Chain& chain = tile_[row];
    chain.Reset(parameters_, tables_, rows[row], 0);
    chain.Recognize();
    Beliefs& found = beliefs.emplace_back(NoBeliefs(predict));
    for (CauseId cause = 0; cause < found.causes.size(); ++cause) {
      const Place place = parameters_.places[cause];
      found.causes[cause] = chain.layer(place.layer).guesses[place.unit];
    }
    guesses[row] = chain.layer(1).guesses.data();
    logits[row] = found.features.data();
  }
  if (!predict) return beliefs;
  const Matrix& map = parameters_.generative[0];
  kernels::SumAllRows(map[1], map.stride(), parameters_.width(1),
                      std::span(guesses).first(rows.size()), map[0], logits.data());
  for (Beliefs& found : beliefs) Predict(parameters_, found.features);
  return beliefs;
}

std::vector<Beliefs> Reasoner::Sample(std::span<const Row> rows, int samples, bool predict) {
  // Chains mix slowly between modes, so many short ones do better than one long one.
  const size_t copies = samples < 8 ? 2 : samples < 32 ? 4 : 8;
  const size_t rows_per_tile = tile_.size() / copies;
  std::vector<Beliefs> beliefs(rows.size());
  for (Beliefs& found : beliefs) found = NoBeliefs(predict);
  for (size_t first = 0; first < rows.size(); first += rows_per_tile) {
    const size_t count = std::min(rows_per_tile, rows.size() - first);
    SampleTile(rows.subspan(first, count), copies, (samples + copies - 1) / copies,
               std::span(beliefs).subspan(first, count));
  }
  return beliefs;
}

void Reasoner::SampleTile(std::span<const Row> rows, size_t copies, int sweeps,
                          std::span<Beliefs> beliefs) {
  const std::span<Chain> chains = Start(rows, copies);
  for (Chain& chain : chains) chain.Propose();
  for (int sweep = 0; sweep < sweeps / 3 && !work_.Cancelled(); ++sweep) Chain::Sweep(chains, {});

  const size_t num_causes = parameters_.places.size();
  std::vector<double> means(chains.size() * num_causes);
  for (int sweep = 0; sweep < sweeps && !work_.Cancelled(); ++sweep) {
    Chain::Sweep(chains, {.conditionals = true});
    for (size_t c = 0; c < chains.size(); ++c) {
      for (CauseId cause = 0; cause < num_causes; ++cause) {
        const Place place = parameters_.places[cause];
        means[c * num_causes + cause] += chains[c].layer(place.layer).conditionals[place.unit];
      }
      AddPrediction(chains[c], 1.0 / (copies * sweeps), beliefs[c / copies]);
    }
  }

  for (size_t row = 0; row < rows.size(); ++row) {
    double largest_variance = 0;
    for (CauseId cause = 0; cause < num_causes; ++cause) {
      double sum = 0;
      double square_sum = 0;
      for (size_t c = row * copies; c < (row + 1) * copies; ++c) {
        const double mean = means[c * num_causes + cause] / sweeps;
        sum += mean;
        square_sum += mean * mean;
      }
      beliefs[row].causes[cause] = sum / copies;
      largest_variance = std::max(largest_variance, square_sum - sum * sum / copies);
    }
    beliefs[row].standard_error = std::sqrt(largest_variance / (copies * (copies - 1)));
  }
}

}  // namespace beliefnet::sbn
