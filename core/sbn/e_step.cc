#include "core/sbn/e_step.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/base/random.h"
#include "core/kernels/activations.h"
#include "core/kernels/denormals.h"
#include "core/sbn/chain.h"
#include "core/sbn/outer_products.h"

namespace beliefnet::sbn {
namespace {

// In deviations. It bounds the harm of a baseline that has not settled yet.
constexpr float kMaxSignal = 10;
constexpr float kFirstBurnInHeat = 0.4;

struct RowSums {
  double score = 0;
  double tokens = 0;
  double signal = 0;
  double signal_square = 0;
};

struct Workspace final : SampleSums::Scratch {
  std::vector<Tile> tiles;
  std::vector<OuterProducts> products;
  std::vector<RowSums> row_sums;
  std::vector<double> signals;
  std::vector<std::vector<Evidence>> sampled_causes;
};

void Subtract(const Floats& from, const Floats& values, float* out) {
  std::transform(from.begin(), from.end(), values.begin(), out, std::minus<>());
}

// Anneals chains that Propose has just drawn from near the recognition network to the posterior.
// Plain sweeps seldom leave the mode of the first guess, and the two networks then only confirm
// each other's habits.
void BurnIn(std::span<Chain> chains, uint32_t sweeps) {
  if (sweeps == 0) return;
  for (Chain& chain : chains) {
    for (size_t index = 1; index <= chain.parameters().depth(); ++index) {
      chain.layer(index).base_logits = chain.layer(index).guess_logits;
    }
  }
  for (uint32_t sweep = 0; sweep < sweeps; ++sweep) {
    const float done = static_cast<float>(sweep) / sweeps;
    Chain::Sweep(chains, {.heat = std::lerp(kFirstBurnInHeat, 1.F, done)});
  }
}

// The E-step on as many rows as the workspace holds.
class Chunk {
 public:
  Chunk(const Recipe& recipe, const Parameters& parameters, const FlipTables& tables, RowSpan rows,
        Workspace& space)
      : recipe_(recipe), parameters_(parameters), tables_(tables), rows_(rows), space_(space) {}

  void Sample(uint64_t key, uint64_t first_row, const WorkContext& work);
  void AddTo(const WorkContext& work, SampleSums& sums);

 private:
  size_t samples() const { return rows_.size() * recipe_.samples; }
  bool with_curvature() const { return recipe_.m_step == MStep::kPolyaGamma; }
  bool keeps_samples() const { return recipe_.inner_iterations > 1; }

  void SampleByGibbs(std::span<Chain> chains, size_t first);
  void SampleByRecognition(Chain& chain, size_t row);
  void WeighBySignals(const Chain& chain, size_t row);
  void Record(Chain& chain, size_t sample);
  void RecordOmegas(Chain& chain, size_t sample);
  void RecordCauses(const Chain& chain, const Row& row, size_t sample);
  RowBatch KeptSamples() const;

  const Recipe& recipe_;
  const Parameters& parameters_;
  const FlipTables& tables_;
  RowSpan rows_;
  Workspace& space_;
};

void Chunk::Sample(uint64_t key, uint64_t first_row, const WorkContext& work) {
  space_.tiles.resize(std::max<size_t>(space_.tiles.size(), work.threads()));
  space_.products.resize(parameters_.num_maps());
  for (size_t map = 0; map < parameters_.num_maps(); ++map) {
    const bool unused = map == parameters_.baseline_map() && recipe_.e_step == EStep::kGibbs;
    space_.products[map].Reset(parameters_.map(map), unused ? 0 : samples(),
                               with_curvature() && map <= parameters_.depth());
  }
  space_.row_sums.assign(rows_.size(), {});
  space_.signals.resize(samples());
  if (keeps_samples()) space_.sampled_causes.resize(samples());

  constexpr size_t kTile = kernels::kSweepChains;
  work.ParallelFor((rows_.size() + kTile - 1) / kTile, [&](size_t task, int worker) {
    const kernels::FlushDenormals flush;
    const size_t first = task * kTile;
    const std::span chains(space_.tiles[worker].data(), std::min(kTile, rows_.size() - first));
    for (size_t c = 0; c < chains.size(); ++c) {
      const size_t row = first + c;
      chains[c].Reset(parameters_, tables_, rows_[row], StreamKey(key, first_row + row));
      space_.row_sums[row].tokens = chains[c].observation().total();
      if (recipe_.e_step == EStep::kRecognition) SampleByRecognition(chains[c], row);
    }
    if (recipe_.e_step == EStep::kGibbs) SampleByGibbs(chains, first);
  });
}

void Chunk::SampleByGibbs(std::span<Chain> chains, size_t first) {
  for (size_t c = 0; c < chains.size(); ++c) {
    const double log_chance = chains[c].Propose();
    space_.row_sums[first + c].score = chains[c].LogJoint() - log_chance;
  }
  BurnIn(chains, recipe_.burn_in_sweeps.value_or(0));
  for (uint32_t k = 0; k < recipe_.samples; ++k) {
    Chain::Sweep(chains, {});
    if (k == 0) space_.products[0].Claim(first * recipe_.samples, chains.size() * recipe_.samples);
    for (size_t c = 0; c < chains.size(); ++c) Record(chains[c], (first + c) * recipe_.samples + k);
  }
}

void Chunk::SampleByRecognition(Chain& chain, size_t row) {
  for (size_t sample = row * recipe_.samples; sample < (row + 1) * recipe_.samples; ++sample) {
    const double log_chance = chain.Propose();
    space_.signals[sample] = chain.LogJoint() - log_chance;
    Record(chain, sample);
  }
  WeighBySignals(chain, row);
}

void Chunk::WeighBySignals(const Chain& chain, size_t row) {
  const size_t count = recipe_.samples;
  const std::span signals(space_.signals.data() + row * count, count);
  const double total = std::reduce(signals.begin(), signals.end());
  alignas(sizeof(float) * kernels::kMaxLanes) float learned[kernels::kMaxLanes];
  Apply(parameters_.baseline, chain.Inputs(0), learned);
  const double baseline = parameters_.signal_mean + learned[0];
  const double deviation = std::max(1.F, std::sqrt(parameters_.signal_variance));

  RowSums& sums = space_.row_sums[row];
  sums.score = total / count;
  for (size_t k = 0; k < count; ++k) {
    const size_t sample = row * count + k;
    OuterProducts& baseline_sums = space_.products[parameters_.baseline_map()];
    baseline_sums.SetInputs(sample, chain.Inputs(0));
    baseline_sums.residuals(sample)[0] = signals[k] - baseline;

    const double signal = signals[k] - (count > 1 ? (total - signals[k]) / (count - 1) : baseline);
    sums.signal += signals[k] - learned[0];
    sums.signal_square += signal * signal;
    const float weight = std::clamp<double>(signal / deviation, -kMaxSignal, kMaxSignal);
    for (size_t layer = 1; layer <= parameters_.depth(); ++layer) {
      float* residuals = space_.products[parameters_.recognition_map(layer - 1)].residuals(sample);
      for (size_t j = 0; j < parameters_.width(layer); ++j) residuals[j] *= weight;
      // A given cause was not drawn, so it is a plain target.
      const Chain::Layer& units = chain.layer(layer);
      for (const Chain::Clamp clamp : units.clamps) {
        residuals[clamp.unit] = clamp.on - units.guesses[clamp.unit];
      }
    }
  }
}

void Chunk::Record(Chain& chain, size_t sample) {
  for (size_t layer = 0; layer <= parameters_.depth(); ++layer) {
    OuterProducts& generative = space_.products[layer];
    generative.SetInputs(sample, chain.Active(layer + 1));
    const Chain::Layer& units = chain.layer(layer);
    if (layer == 0) {
      chain.observation().Residuals(units.means, generative.residuals(sample));
      continue;
    }
    Subtract(units.states, units.means, generative.residuals(sample));
    OuterProducts& recognition = space_.products[parameters_.recognition_map(layer - 1)];
    chain.Guess(layer);
    recognition.SetInputs(sample, chain.Inputs(layer - 1));
    Subtract(units.states, units.guesses, recognition.residuals(sample));
  }
  if (with_curvature()) RecordOmegas(chain, sample);
  if (keeps_samples()) RecordCauses(chain, rows_[sample / recipe_.samples], sample);
}

void Chunk::RecordOmegas(Chain& chain, size_t sample) {
  for (size_t layer = 0; layer <= parameters_.depth(); ++layer) {
    chain.Refresh(layer);
    const Floats& logits = chain.layer(layer).logits;
    float* omegas = space_.products[layer].omegas(sample);
    kernels::PolyaGammaMeans(logits.data(), logits.size(), omegas);
    if (layer == 0) chain.observation().ScaleByTrials({omegas, logits.size()});
  }
}

void Chunk::RecordCauses(const Chain& chain, const Row& row, size_t sample) {
  std::vector<Evidence>& evidence = space_.sampled_causes[sample];
  evidence.clear();
  for (const Evidence& given : row.evidence) {
    if (!given.node.hidden()) evidence.push_back(given);
  }
  for (CauseId cause = 0; cause < parameters_.places.size(); ++cause) {
    const Place place = parameters_.places[cause];
    const bool on = chain.layer(place.layer).states[place.unit] != 0;
    evidence.push_back({NodeId::Cause(cause), on ? State::kPresent : State::kAbsent});
  }
}

RowBatch Chunk::KeptSamples() const {
  RowBatch kept;
  for (size_t sample = 0; keeps_samples() && sample < samples(); ++sample) {
    Row row = rows_[sample / recipe_.samples];
    row.evidence = space_.sampled_causes[sample];
    kept.Add(row);
  }
  return kept;
}

void Chunk::AddTo(const WorkContext& work, SampleSums& sums) {
  work.ParallelFor(space_.products.size(),
                   [&](size_t map, int /*worker*/) { space_.products[map].Index(); });
  ForEachMapTask(parameters_, work, [&](const MapTask& task) {
    space_.products[task.map].AddTo(task, /*overwrite=*/sums.num_rows == 0, sums.maps[task.map]);
  });

  for (const RowSums& row : space_.row_sums) {
    sums.score_sum += row.score;
    sums.token_sum += row.tokens;
    sums.signal_sum += row.signal;
    sums.signal_square_sum += row.signal_square;
  }
  sums.num_rows += rows_.size();
  sums.CountSamples(samples(), KeptSamples());
}

}  // namespace

// The curvature is large, so each pass over it should add many samples.
size_t SamplesPerChunk(const Recipe& recipe) {
  return recipe.m_step == MStep::kPolyaGamma ? 1280 : 256;
}

void RunEStep(const Recipe& recipe, const Parameters& parameters, const FlipTables& tables,
              RowSpan rows, uint64_t key, uint64_t first_row, const WorkContext& work,
              SampleSums& sums) {
  if (!sums.scratch) sums.scratch = std::make_unique<Workspace>();
  sums.Conform(recipe, parameters);
  const size_t chunk_rows = SamplesPerChunk(recipe) / recipe.samples;
  for (size_t first = 0; first < rows.size(); first += chunk_rows) {
    Chunk chunk(recipe, parameters, tables,
                rows.subspan(first, std::min(chunk_rows, rows.size() - first)),
                static_cast<Workspace&>(*sums.scratch));
    chunk.Sample(key, first_row + first, work);
    chunk.AddTo(work, sums);
  }
}

}  // namespace beliefnet::sbn
