// Benchmarks of the sigmoid belief network's core, without the server.
//
//   sbn_bench sweep MNIST_TRAIN     one Gibbs sweep of one row beside its share of an sgemm
//   sbn_bench rate FILE [softmax]   rows trained in a second, on one thread and on two
//   sbn_bench m-steps MNIST_TRAIN   the sampled objective against time, as CSV for sbn_pictures.py

#include <cblas.h>
#include <hwy/targets.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "client/formats/row_reader.h"
#include "core/base/random.h"
#include "core/kernels/denormals.h"
#include "core/sbn/chain.h"
#include "core/sbn/family.h"

namespace beliefnet::sbn {
namespace {

struct Data {
  RowBatch rows;
  size_t features = 0;
};

Data ReadShuffled(const std::string& path) {
  const auto reader = formats::RowReader::Open({path}, {}).value();
  RowBatch all;
  for (v1::Rows batch; reader->Read(4096, batch).value();) {
    const v1::SparseRows& sparse = batch.sparse();
    for (int row = 0; row + 1 < sparse.row_starts_size(); ++row) {
      const size_t first = sparse.row_starts(row);
      const size_t size = sparse.row_starts(row + 1) - first;
      Row entries = {.features = {sparse.feature_ids().data() + first, size}};
      if (!sparse.counts().empty()) entries.counts = {sparse.counts().data() + first, size};
      all.Add(entries);
    }
  }
  std::vector<size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  Random(1).Shuffle(std::span(order));
  Data data = {.features = reader->features().count};
  for (const size_t row : order) data.rows.Add(all[row]);
  return data;
}

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <typename Work>
double BestSeconds(int runs, Work work) {
  double best = Seconds(work);
  while (--runs > 0) best = std::min(best, Seconds(work));
  return best;
}

std::unique_ptr<Learner> NewLearner(const Options& options, const Data& data) {
  const size_t causes = options.likelihood == Likelihood::kBernoulli ? 200 : 128;
  return MakeFamily(options)
      .value()
      ->Build({.num_features = data.features, .layers = {causes}}, data.rows, {})
      .value();
}

void Train(Learner& learner, RowSpan rows, size_t passes, const WorkContext& work) {
  const auto statistics = learner.NewStatistics();
  const size_t total = passes * rows.size();
  for (size_t done = 0; done < total; done += statistics->rows()) {
    const size_t first = done % rows.size();
    statistics->Clear();
    learner.Expect(rows.subspan(first, std::min(learner.step_rows(), rows.size() - first)), 0, work,
                   *statistics);
    learner.Maximize(*statistics,
                     {.progress = static_cast<double>(done) / total, .dataset_rows = rows.size()},
                     work);
  }
}

// A network after one pass, with its tables.
struct Trained {
  explicit Trained(const Data& data) {
    const auto learner = NewLearner({}, data);
    Train(*learner, data.rows, 1, {});
    ByteWriter out;
    learner->Save(out);
    // The parameters follow the seed and the two clocks.
    ByteReader in(std::string_view(out.bytes()).substr(3 * sizeof(uint64_t)));
    parameters = Parameters::Load({}, in).value();
    FillTables(parameters, {}, tables);
  }

  Parameters parameters;
  FlipTables tables;
};

void TimeSweeps(Data data) {
  constexpr int kRows = 256;
  constexpr int kCauses = 200;
  constexpr int kSweeps = 8;
  const int features = data.features = std::max<size_t>(data.features, 784);
  const Trained trained(data);
  openblas_set_num_threads(1);
  const std::vector<float> states(size_t{kRows} * kCauses, 1);
  const std::vector<float> weights(size_t{kCauses} * features, 1);
  std::vector<float> logits(size_t{kRows} * features);
  const double product =
      BestSeconds(200,
                  [&] {
                    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kRows, features, kCauses,
                                1, states.data(), kCauses, weights.data(), features, 0,
                                logits.data(), features);
                  }) /
      kRows;
  std::printf("sgemm (%s kernels): %.2f us a row\n", openblas_get_corename(), 1e6 * product);

  const kernels::FlushDenormals flush;
  std::vector<Tile> tiles(kRows / kernels::kSweepChains);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_SSSE3) continue;  // The kernels are not built for it.
    hwy::SetSupportedTargetsForTest(target);
    for (size_t row = 0; row < kRows; ++row) {
      Chain& chain = tiles[row / kernels::kSweepChains][row % kernels::kSweepChains];
      chain.Reset(trained.parameters, trained.tables, data.rows[row], StreamKey(row));
      chain.Propose();
    }
    const double sweep = BestSeconds(5,
                                     [&] {
                                       for (Tile& tile : tiles) {
                                         for (int k = 0; k < kSweeps; ++k) Chain::Sweep(tile, {});
                                       }
                                     }) /
                         (kRows * kSweeps);
    std::printf("sweep (%s): %.2f us a row, %.1f times the sgemm\n", hwy::TargetName(target),
                1e6 * sweep, sweep / product);
  }
}

void TimeTraining(const Data& data, Likelihood likelihood) {
  const size_t passes = std::max<size_t>(1, 180000 / data.rows.size());
  for (const int threads : {1, 2}) {
    ThreadPool pool(threads);
    const auto learner = NewLearner({.likelihood = likelihood}, data);
    const double seconds = Seconds([&] { Train(*learner, data.rows, passes, {&pool}); });
    std::printf("%d thread(s), %zu passes: %.0f rows/s\n", threads, passes,
                passes * data.rows.size() / seconds);
  }
}

// Rows with every cause given as a trained network samples it.
RowBatch SampleCauses(const Data& data, size_t count) {
  const Trained trained(data);
  RowBatch samples;
  Chain chain;
  for (size_t index = 0; index < count; ++index) {
    Row row = data.rows[index];
    chain.Reset(trained.parameters, trained.tables, row, StreamKey(index));
    chain.Propose();
    for (int sweep = 0; sweep < 5; ++sweep) Chain::Sweep({&chain, 1}, {});
    std::vector<Evidence> causes;
    for (CauseId cause = 0; cause < trained.parameters.width(1); ++cause) {
      causes.push_back({NodeId::Cause(cause),
                        chain.layer(1).states[cause] != 0 ? State::kPresent : State::kAbsent});
    }
    row.evidence = causes;
    samples.Add(row);
  }
  return samples;
}

// Every method starts from the same weights and takes batch steps on the same samples. With all
// causes given, the E-step's score is the sampled objective.
void CompareMSteps(const Data& data) {
  constexpr double kSeconds = 8;
  const RowBatch samples = SampleCauses(data, 10000);
  std::printf("method,seconds,objective\n");
  for (const auto& [name, method] : {std::pair{"Polya-Gamma", MStep::kPolyaGamma},
                                     {"Adam", MStep::kAdam},
                                     {"Gradient ascent", MStep::kGradient}}) {
    const auto learner = NewLearner(
        {.samples = 1, .burn_in_sweeps = 0, .m_step = method, .prior = Prior::kNone}, data);
    const auto statistics = learner->NewStatistics();
    for (double spent = 0; spent < kSeconds;) {
      const double before = spent;
      spent += Seconds([&] {
        statistics->Clear();
        learner->Expect(samples, 0, {}, *statistics);
        learner->Maximize(*statistics, {.progress = 0, .full_batch = true}, {});
      });
      std::printf("%s,%.3f,%.3f\n", name, before, statistics->score() / samples.size());
    }
  }
}

int Run(const std::vector<std::string>& arguments) {
  const std::string benchmark = arguments.size() >= 2 ? arguments[0] : "";
  if (benchmark == "sweep") {
    TimeSweeps(ReadShuffled(arguments[1]));
  } else if (benchmark == "rate") {
    TimeTraining(ReadShuffled(arguments[1]),
                 arguments.back() == "softmax" ? Likelihood::kSoftmax : Likelihood::kBernoulli);
  } else if (benchmark == "m-steps") {
    CompareMSteps(ReadShuffled(arguments[1]));
  } else {
    std::fputs("usage: sbn_bench sweep|rate|m-steps FILE [softmax]\n", stderr);
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace beliefnet::sbn

int main(int argc, char** argv) { return beliefnet::sbn::Run({argv + 1, argv + argc}); }
