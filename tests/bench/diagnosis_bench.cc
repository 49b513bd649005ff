// Accuracy and CPU time of noisy-OR diagnosis on seeded graphs, on one thread.
//
//   diagnosis_bench small [GRAPHS]     default and sampled posteriors against enumeration
//   diagnosis_bench faults [ROWS]      150 rare causes and 400 findings, against exact or long runs
//   diagnosis_bench tempering [ROWS]   the deep ones of those against an unrelated sampler
//   diagnosis_bench scale [ROWS]       as many findings on ever larger graphs
//
// A long run is the product's own sampler. Tempering mixes slowly when the other findings are
// unknown: its runs differ from each other by up to 0.2 there, so it shows only gross errors.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tests/reference/diagnosis_cases.h"
#include "tests/reference/noisy_or_posterior.h"

namespace beliefnet::reference {
namespace {

constexpr int kLongRunSweeps = 60'000;
constexpr int kTemperingSweeps = 60'000;

double CpuMilliseconds() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// One line of results.
class Tally {
 public:
  // `truth` may be empty.
  void Run(const Diagnosed& model, RowSpan row, Method method, const std::vector<double>& truth) {
    const double start = CpuMilliseconds();
    const Posterior posterior = model.Infer(row, {.method = method});
    times_.push_back(CpuMilliseconds() - start);
    exact_ += posterior.method == Method::kExact;
    unconverged_ += !posterior.converged;
    largest_reported_ = std::max<double>(largest_reported_, posterior.standard_error);
    if (truth.empty()) return;
    errors_.push_back(LargestDifference(model.Dense(posterior), truth));
  }

  static void PrintHeader() {
    absl::PrintF("%-44s %5s %5s %7s %9s %9s %9s %6s %9s %8s\n", "", "rows", "exact", "flagged",
                 "median ms", "mean ms", "most ms", ">0.01", "worst err", "worst SE");
  }

  void Print(const std::string& name) {
    if (times_.empty()) return;
    std::ranges::sort(times_);
    double total = 0;
    for (const double time : times_) total += time;
    absl::PrintF("%-44s %5d %5d %7d %9.3f %9.3f %9.1f %6d %9s %8.4f\n", name, times_.size(), exact_,
                 unconverged_, times_[times_.size() / 2],
                 total / static_cast<double>(times_.size()), times_.back(),
                 std::ranges::count_if(errors_, [](double e) { return e > 0.01; }),
                 errors_.empty() ? "-" : absl::StrFormat("%.2g", std::ranges::max(errors_)),
                 largest_reported_);
    std::fflush(stdout);
  }

 private:
  std::vector<double> times_;
  std::vector<double> errors_;
  int exact_ = 0;
  int unconverged_ = 0;
  double largest_reported_ = 0;
};

void Small(int graphs) {
  for (const bool extremes : {false, true}) {
    Tally automatic;
    Tally sampled;
    for (int seed = 0; seed < graphs; ++seed) {
      const DiagnosisCase problem = SmallCase(seed, extremes);
      const std::vector<double> truth = EnumerateNoisyOr(problem.network, problem.rows[0]).causes;
      if (truth.empty()) continue;
      const Diagnosed model(problem.network);
      automatic.Run(model, problem.rows, Method::kAuto, truth);
      sampled.Run(model, problem.rows, Method::kSampling, truth);
    }
    const char* kind = extremes ? "with 0s and 1s" : "open values";
    automatic.Print(absl::StrCat(kind, ", default"));
    sampled.Print(absl::StrCat(kind, ", sampling"));
  }
}

std::string Name(const FaultGraphShape& shape, size_t present, State unlisted) {
  return absl::StrCat(absl::StrJoin(shape.layers, "-"), ", ", present, " present, rest ",
                      unlisted == State::kAbsent ? "absent" : "unknown");
}

void Faults(const FaultGraphShape& shape, size_t present, State unlisted, int rows, bool temper) {
  Tally automatic;
  Tally sampled;
  for (int seed = 0; seed < rows; ++seed) {
    const Network network = FaultGraph(shape, seed);
    const Diagnosed model(network);
    Random random(StreamKey(seed, present));
    RowBatch row;
    AddIncident(network, present, unlisted, random, row);
    Posterior best = model.Infer(row, {.method = Method::kExact});
    const bool known = best.status.ok();
    if (!known && !temper) best = model.Infer(row, {Method::kSampling, kLongRunSweeps});
    const std::vector<double> truth =
        temper ? TemperNoisyOr(network, row[0], kTemperingSweeps, seed) : model.Dense(best);
    automatic.Run(model, row, Method::kAuto, truth);
    if (known) sampled.Run(model, row, Method::kSampling, truth);
  }
  automatic.Print(Name(shape, present, unlisted));
  sampled.Print("  sampling forced, where exact is known");
}

void AllFaults(int rows, bool temper) {
  for (const FaultGraphShape& shape : {FaultGraphShape{{150}}, FaultGraphShape{{100, 35, 15}}}) {
    if (temper && shape.layers.size() == 1) continue;
    for (const size_t present : {12, 25}) {
      for (const State unlisted : {State::kAbsent, State::kUnobserved}) {
        Faults(shape, present, unlisted, rows, temper);
      }
    }
  }
}

void Scale(int rows) {
  for (const size_t size : {500, 5'000, 50'000}) {
    const FaultGraphShape shape = {
        {size * 3 / 4, size * 9 / 50, size / 20, size / 50}, 4 * size, 6};
    const Network network = FaultGraph(shape, 1);
    const Diagnosed model(network);
    Random random(1);
    RowBatch batch;
    for (int row = 0; row <= rows; ++row) AddIncident(network, 40, State::kAbsent, random, batch);
    model.Infer(RowSpan(batch).subspan(rows, 1), {});  // Builds the tables.
    Tally tally;
    for (int row = 0; row < rows; ++row) {
      tally.Run(model, RowSpan(batch).subspan(row, 1), Method::kAuto, {});
    }
    tally.Print(absl::StrCat(size, " causes, ", network.edges.size(), " edges, 40 present"));
  }
}

int Run(const std::vector<std::string>& arguments) {
  const std::string section = arguments.empty() ? "" : arguments[0];
  int count = section == "small" ? 1000 : section == "tempering" ? 1 : 10;
  const bool counted =
      arguments.size() < 2 || (absl::SimpleAtoi(arguments[1], &count) && count > 0);
  if (!counted ||
      (section != "small" && section != "faults" && section != "tempering" && section != "scale")) {
    std::fputs("usage: diagnosis_bench small|faults|tempering|scale [COUNT]\n", stderr);
    return 2;
  }
  Tally::PrintHeader();
  if (section == "small") {
    Small(count);
  } else if (section == "scale") {
    Scale(count);
  } else {
    AllFaults(count, section == "tempering");
  }
  return 0;
}

}  // namespace
}  // namespace beliefnet::reference

int main(int argc, char** argv) { return beliefnet::reference::Run({argv + 1, argv + argc}); }
