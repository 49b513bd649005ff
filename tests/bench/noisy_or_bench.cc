// The speed of noisy-OR training in core/ alone. Rates are by the wall clock.
//
//   noisy_or_bench rate FOLDER       against the scalar reference, and on two threads. FOLDER has
//                                    train.svm.gz, vocab.txt and peer-edges.csv
//   noisy_or_bench paper [ROWS]      a planted model of the paper's size, given and built from rows
//   noisy_or_bench scale [ROWS]      the same rows on a graph and on ten times that graph
//   noisy_or_bench write DIR [ROWS]  the paper-size rows as DIR/train.svm, its graph as edges.csv

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "client/formats/graph_tables.h"
#include "client/formats/row_reader.h"
#include "core/base/thread_pool.h"
#include "core/noisy_or/family.h"
#include "server/model/graph_resolver.h"
#include "tests/reference/noisy_or_bound.h"
#include "tests/reference/planted_noisy_or.h"

namespace beliefnet::reference {
namespace {

constexpr size_t kTimedEntries = 3'000'000;
constexpr size_t kReferenceRows = 512;

// 200,000 tokens, 50,000 causes, 1.25 million edges, and some 50 tokens a row.
HierarchyShape PaperShape(size_t divisor = 1) {
  return {.features = 200'000 / divisor,
          .layers = {40'000 / divisor, 8'000 / divisor, 1'600 / divisor, 400 / divisor}};
}

template <typename Work>
double Seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::unique_ptr<Learner> Import(const Network& network, const noisy_or::Options& options = {}) {
  const Blueprint blueprint{.num_features = network.features.size(), .network = network};
  return noisy_or::MakeFamily(options).value()->Build(blueprint, RowBatch(), {}).value();
}

double TrainingRate(Learner& learner, RowSpan rows, int passes, int threads) {
  ThreadPool pool(threads);
  return passes * rows.size() / Seconds([&] { Train(learner, rows, passes, {&pool}); });
}

double MeanBound(const Learner& learner, RowSpan rows) {
  const std::unique_ptr<Statistics> statistics = learner.NewStatistics();
  learner.Expect(rows, 0, {}, *statistics);
  return statistics->score() / rows.size();
}

Network ReadFolder(const std::string& folder, RowBatch& rows) {
  const auto reader =
      formats::RowReader::Open({folder + "/train.svm.gz"}, {.vocab = folder + "/vocab.txt"})
          .value();
  for (v1::Rows batch; reader->Read(1, batch).value();) {
    const auto& ids = batch.sparse().feature_ids();
    rows.Add(std::span(ids.data(), ids.size()));
  }
  v1::ModelSpec spec;
  *spec.mutable_graph() = formats::ReadGraphTables("", folder + "/peer-edges.csv").value().graph;
  Vocabulary features;
  Vocabulary causes;
  for (const std::string& name : reader->features().names) features.Add(name);
  return server::ResolveGraph(spec, features, causes).value();
}

void Rate(const std::string& folder) {
  RowBatch rows;
  const Network graph = ReadFolder(folder, rows);
  const auto learner = Import(graph);
  const int passes = kTimedEntries / rows.entries() + 1;
  const double one = TrainingRate(*learner, rows, passes, 1);
  const double two = TrainingRate(*Import(graph), rows, passes, 2);

  NoisyOrWeights weights(learner->Snapshot()->ToNetwork());
  const RowSpan some = RowSpan(rows).subspan(0, std::min(rows.size(), kReferenceRows));
  double reference_bound = 0;
  for (size_t row = 0; row < some.size(); ++row) {
    NoisyOrBound bound(weights, some[row], false);
    bound.Run(10, 10, 10);
    reference_bound += bound.Value() / some.size();
  }
  const double reference = some.size() / Seconds([&] { PaperStep(some, 0.01, 100, weights); });
  absl::PrintF("scalar reference %.0f rows/s, one thread %.0f (%.0fx), two threads %.0f (%.2fx)\n",
               reference, one, one / reference, two, two / one);
  const Scores scores = learner->Snapshot()->Score(some, std::nullopt, {}, {}).value();
  double scored = 0;
  for (const RowScore& score : scores.rows) scored += score.log_likelihood / some.size();
  absl::PrintF("ELBO of %d rows: paper's schedule %.3f, training E-step %.3f, evaluation %.3f\n",
               some.size(), reference_bound, MeanBound(*learner, some), scored);
}

void Paper(size_t count) {
  const HierarchyShape shape = PaperShape();
  const Network planted = PlantedHierarchy(shape, 1);
  const RowBatch rows = DrawRows(planted, count, 2);
  const RowBatch fresh = DrawRows(planted, 2000, 3);
  absl::PrintF("%d edges, %.1f tokens a row\n", planted.edges.size(), 1.0 * rows.entries() / count);
  auto learner = Import(WithoutValues(planted));
  double rate = TrainingRate(*learner, rows, 1, 1);
  absl::PrintF("given graph: %.0f rows/s, held-out bound %.1f\n", rate, MeanBound(*learner, fresh));

  const auto family = noisy_or::MakeFamily({}).value();
  const RowSpan warm_up = RowSpan(rows).subspan(0, std::min(count, family->warm_up_rows()));
  const double building = Seconds([&] {
    learner = family->Build({.num_features = shape.features, .layers = shape.layers}, warm_up, {})
                  .value();
  });
  rate = TrainingRate(*learner, rows, 1, 1);
  absl::PrintF("own graph: built in %.1f s, %.0f rows/s, %d edges, held-out bound %.1f\n", building,
               rate, learner->num_edges(), MeanBound(*learner, fresh));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  absl::PrintF("peak memory, with the rows and the planted model: %d MiB\n",
               usage.ru_maxrss / 1024);
}

// The larger graph is ten copies side by side, and the rows use the first.
void Scale(size_t count) {
  const Network small = PlantedHierarchy(PaperShape(10), 1);
  const RowBatch rows = DrawRows(small, count, 2);
  Network large;
  for (int copy = 0; copy < 10; ++copy) {
    for (Network::Edge edge : small.edges) {
      edge.parent += large.causes.size();
      edge.child.index += (edge.child.hidden() ? large.causes : large.features).size();
      large.edges.push_back(edge);
    }
    large.causes.insert(large.causes.end(), small.causes.begin(), small.causes.end());
    large.features.insert(large.features.end(), small.features.begin(), small.features.end());
  }
  for (const Network* network : {&small, &std::as_const(large)}) {
    absl::PrintF("%d edges: %.0f rows/s\n", network->edges.size(),
                 TrainingRate(*Import(*network), rows, 1, 1));
  }
}

void Write(const std::string& folder, size_t count) {
  const Network planted = PlantedHierarchy(PaperShape(), 1);
  std::ofstream edges(folder + "/edges.csv");
  edges << "parent,child\n";
  for (const auto& [parent, child, value, locked] : planted.edges) {
    edges << "cause_" << parent << (child.hidden() ? ",cause_" : ",")
          << child.index + !child.hidden() << '\n';
  }
  const RowBatch rows = DrawRows(planted, count, 2);
  std::ofstream svm(folder + "/train.svm");
  for (size_t row = 0; row < rows.size(); ++row) {
    svm << '0';
    for (const FeatureId feature : rows[row].features) svm << ' ' << feature + 1 << ":1";
    svm << '\n';
  }
}

int Main(std::span<char*> arguments) {
  const std::string command = arguments.size() > 1 ? arguments[1] : "";
  size_t rows = 0;
  if (!absl::SimpleAtoi(arguments.back(), &rows) || rows == 0) rows = 200'000;
  if (command == "rate" && arguments.size() == 3) {
    Rate(arguments[2]);
  } else if (command == "paper") {
    Paper(rows);
  } else if (command == "scale") {
    Scale(rows);
  } else if (command == "write" && arguments.size() >= 3) {
    Write(arguments[2], rows);
  } else {
    std::fputs("usage: noisy_or_bench rate FOLDER | paper | scale | write DIR [ROWS]\n", stderr);
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace beliefnet::reference

int main(int argc, char** argv) {
  return beliefnet::reference::Main({argv, static_cast<size_t>(argc)});
}
