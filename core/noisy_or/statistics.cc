#include "core/noisy_or/statistics.h"

#include <algorithm>
#include <cmath>

#include "core/base/random.h"
#include "core/noisy_or/graph.h"

namespace beliefnet::noisy_or {
namespace {

// Long tasks fill the vectors' lanes. The last tasks are short, so that threads finish together.
constexpr size_t kLongTaskRows = 16;
constexpr size_t kShortTaskRows = 4;
constexpr size_t kShortTasksPerHelper = 12;

// Scores are larger than counts and need less resolution.
constexpr double kScoreScale = 0x1p-14;
constexpr double kLowestScore = -1e12;

// A cause less likely than this says little about which edges are missing.
constexpr float kLeastTracedQ = 0.1f;
// Searching a row's trace takes time quadratic in its length.
constexpr size_t kLongestTrace = 16384;

}  // namespace

void RowStatistics::Expect(const Expectation& expectation, RowSpan rows, uint64_t first_row,
                           const WorkContext& work) {
  parts_.resize(std::max<size_t>(parts_.size(), work.threads()));
  const bool tracing = expectation.trace_capacity.rows > 0;
  if (tracing) trace_capacity_ = expectation.trace_capacity;
  const bool propagating = expectation.ascent.only_propagates;
  for (Part& part : parts_) {
    part.visits.assign(propagating ? expectation.parameters.num_causes() : 0, 0);
  }

  const size_t tail = kShortTaskRows * kShortTasksPerHelper * (work.threads() - 1);
  const size_t long_tasks =
      (rows.size() + kLongTaskRows - std::min(rows.size(), tail)) / kLongTaskRows;
  const auto start = [&](size_t task) {
    const size_t long_ones = std::min(task, long_tasks);
    return std::min(rows.size(), long_ones * kLongTaskRows + (task - long_ones) * kShortTaskRows);
  };
  const size_t short_tasks =
      (rows.size() - start(long_tasks) + kShortTaskRows - 1) / kShortTaskRows;
  work.ParallelFor(long_tasks + short_tasks, [&](size_t task, int worker) {
    Part& part = parts_[worker];
    LocalGraph& graph = ThreadLocalGraph();
    const size_t end = start(task + 1);
    for (size_t row = start(task); row < end; row += graph.bounds.size()) {
      const RowSpan rest = rows.subspan(row, end - row);
      Ascend(expectation.parameters, rest, expectation.ascent, graph);
      part.AddCounts(graph, rest);
      part.AddExceptions(expectation.parameters, graph);
      if (propagating) part.AddVisits(graph, rest);
      if (tracing) part.AddTraces(graph, rest, expectation.key, first_row + row);
      work.GiveWay();
    }
    if (tracing) part.traces.Limit(trace_capacity_);
  });
  for (size_t worker = 1; worker < parts_.size(); ++worker) {
    if (parts_[worker].rows == 0) continue;
    parts_.front().Add(parts_[worker], trace_capacity_);
    parts_[worker].Clear();
  }
  if (propagating) AddUnvisited(expectation.parameters, rows.size());
}

// In the other rows all of a root's children are absent, which gives it the same posterior in each.
void RowStatistics::AddUnvisited(const Parameters& parameters, uint64_t rows) {
  for (CauseId cause = 0; cause < parameters.num_causes(); ++cause) {
    uint64_t unvisited = rows;
    for (const Part& part : parts_) unvisited -= part.visits[cause];
    const NodeId node = NodeId::Cause(cause);
    const double leak = std::min(parameters.Leak(node), kMaxWeight);
    const double odds = std::expm1(leak) * std::exp(-parameters.OutgoingWeight(cause));
    const double on = odds / (1 + odds);
    Counts::Sum* sums = parts_.front().counts.Touch(node, parameters.parents(node).size());
    sums[Counts::kOn] += unvisited * Counts::ToSum(on);
    sums[Counts::kLeakCount] += unvisited * Counts::ToSum(on * leak / ProbabilityOf(leak));
    parts_.front().score += unvisited * Counts::ToSum(std::log1p(odds) * kScoreScale);
  }
}

void RowStatistics::Part::AddVisits(const LocalGraph& graph, RowSpan graph_rows) {
  graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
    if (block.hidden) ++visits[graph.Id(block, lane).index];
  });
  for (size_t row = 0; row < graph.bounds.size(); ++row) {
    for (const auto [node, state] : graph_rows[row].evidence) {
      if (node.hidden() && state == State::kAbsent) ++visits[node.index];
    }
  }
}

void RowStatistics::Part::AddCounts(const LocalGraph& graph, RowSpan graph_rows) {
  uint32_t blind = 0;
  for (size_t row = 0; row < graph.bounds.size(); ++row, ++rows) {
    score += Counts::ToSum(std::clamp(graph.bounds[row], kLowestScore, 0.0) * kScoreScale);
    if (graph_rows[row].unlisted != State::kUnobserved) continue;
    blind |= 1U << row;
    ++blind_rows;
  }
  if (counts.large()) {
    graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
      counts.Fetch(graph.Id(block, lane));
    });
  }
  const size_t lanes = graph.lanes;
  graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
    const size_t node = block.first_node + lane;
    const size_t degree = graph.nodes.degree[node];
    Counts::Sum* sums = counts.Touch(graph.Id(block, lane), degree);
    const Counts::Sum on = Counts::ToSum(graph.nodes.q[node]);
    sums[Counts::kLeakCount] += Counts::ToSum(graph.nodes.leak_count[node]);
    sums[Counts::kOn] += on;
    if (block.hidden && (blind >> graph.nodes.row[node] & 1)) sums[Counts::kBlind] += on;
    const float* edge_counts = graph.edges.effect.data() + block.first_edge + lane;
    for (size_t j = 0; j < degree; ++j) {
      sums[Counts::kEdgeCounts + j] += Counts::ToSum(edge_counts[j * lanes]);
    }
  });
}

// An unobserved feature counts as the model expects it to, which leaves its weights where they
// are. The M-step adds that for all features of a blind row, so here the observed ones take it off.
void RowStatistics::Part::AddExceptions(const Parameters& parameters, const LocalGraph& graph) {
  for (const auto& [row, feature, sign] : graph.exceptions) {
    const NodeId node = NodeId::Feature(feature);
    const std::span<const Parameters::Edge> edges = parameters.parents(node);
    Counts::Sum* sums = counts.Touch(node, edges.size());
    sums[Counts::kBlind] += Counts::ToSum(sign);
    sums[Counts::kLeakCount] += Counts::ToSum(sign * std::min(parameters.Leak(node), kMaxWeight));
    for (size_t j = 0; j < edges.size(); ++j) {
      const float q = graph.cell_q[graph.Cell(row, edges[j].parent)];
      sums[Counts::kEdgeCounts + j] += Counts::ToSum(sign * q * parameters.Weight(edges[j]));
    }
  }
}

void RowStatistics::Part::AddTraces(const LocalGraph& graph, RowSpan graph_rows, uint64_t key,
                                    uint64_t first_row) {
  row_entries.resize(LocalGraph::kMaxRows);
  graph.ForEachNode([&](const LocalGraph::Block& block, uint32_t lane) {
    const size_t node = block.first_node + lane;
    if (graph.nodes.q[node] < kLeastTracedQ) return;
    row_entries[graph.nodes.row[node]].push_back(
        {KeyOf(graph.Id(block, lane)), graph.nodes.q[node], graph.nodes.odds[node]});
  });
  for (size_t row = 0; row < graph.bounds.size(); ++row) {
    std::vector<Traces::Entry>& entries = row_entries[row];
    // The content is part of the rank in case several machines number their rows alike.
    if (entries.size() <= kLongestTrace) {
      traces.Add(StreamKey(key, first_row + row, graph_rows[row].Fingerprint()), entries);
    }
    entries.clear();
  }
}

void RowStatistics::Part::Add(const Part& other, Traces::Capacity capacity) {
  rows += other.rows;
  blind_rows += other.blind_rows;
  score += other.score;
  counts.Add(other.counts);
  if (!other.traces.empty()) traces.Merge(other.traces, capacity);
}

void RowStatistics::Part::Clear() {
  rows = blind_rows = score = 0;
  counts.Clear();
  traces.Clear();
}

double RowStatistics::UnobservedRows(NodeId node) const {
  if (node.hidden()) return 0;
  const std::span<const Counts::Sum> record = counts().Find(node);
  const double listed = record.empty() ? 0 : Counts::ValueOf(record[Counts::kBlind]);
  return std::clamp<double>(blind_rows() + listed, 0, rows());
}

// A trace cannot tell unobserved from absent, so its odds become those against a feature being both
// on and observed. Otherwise the gaps would count against every new edge.
void RowStatistics::Fill(Traces& window, Traces::Capacity capacity) const {
  const size_t first = window.size();
  window.Fill(total().traces, capacity);
  for (size_t row = first; row < window.size(); ++row) {
    for (Traces::Entry& entry : window[row]) {
      const double unobserved = UnobservedRows(NodeOf(entry.key));
      if (unobserved == 0) continue;
      const double odds = (entry.odds + 1) * rows() / std::max(rows() - unobserved, 1.0) - 1;
      entry.odds = std::min<double>(odds, 1 / kMinWeight);
    }
  }
}

double RowStatistics::score() const { return Counts::ValueOf(total().score) / kScoreScale; }

void RowStatistics::Add(const Statistics& other) {
  const auto& added = static_cast<const RowStatistics&>(other);
  if (added.trace_capacity_.rows > 0) trace_capacity_ = added.trace_capacity_;
  parts_.front().Add(added.total(), trace_capacity_);
}

void RowStatistics::Clear() { parts_.front().Clear(); }

void RowStatistics::Save(ByteWriter& out) const {
  out.Write(total().rows);
  out.Write(total().blind_rows);
  out.Write(total().score);
  counts().Save(out);
  Traces sample;
  sample.Fill(total().traces, trace_capacity_);
  sample.Save(out);
}

absl::StatusOr<std::unique_ptr<Statistics>> RowStatistics::Load(ByteReader& in,
                                                                const Parameters& parameters,
                                                                Traces::Capacity trace_capacity) {
  auto statistics = std::make_unique<RowStatistics>();
  statistics->trace_capacity_ = trace_capacity;
  Part& part = statistics->parts_.front();
  part.rows = in.Read<uint64_t>();
  part.blind_rows = in.Read<uint64_t>();
  part.score = in.Read<Counts::Sum>();
  in.Require(part.blind_rows <= part.rows && part.rows < uint64_t{1} << 40, "the number of rows");
  part.counts.Load(in, parameters);
  part.traces.Load(in, parameters);
  if (!in.ok()) return in.status();
  return statistics;
}

}  // namespace beliefnet::noisy_or
