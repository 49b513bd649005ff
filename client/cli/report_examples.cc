#include "client/cli/report_examples.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/cli/json.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

constexpr size_t kExamplesPerCause = 3;
constexpr size_t kExampleBytes = 280;
constexpr uint64_t kBatchRows = 4096;
// A cause is a rival in a row from the first probability, and is on from the second.
constexpr float kRivalProbability = 0.1F;
constexpr float kOnProbability = 0.5F;

struct Example {
  float fit = 0;
  float probability = 0;
  std::string id;
  std::string text;
};
using Examples = std::map<uint32_t, std::vector<Example>>;

// The start of row `i` as a reader would see it. `graph` names the features of numbered rows.
std::string RowText(const v1::Rows& rows, int i, const v1::Graph& graph) {
  std::string text;
  const auto add = [&](const std::string& token, const auto& counts, int at) {
    if (!counts.empty() && counts[at] == 0) return;
    if (text.size() <= kExampleBytes) absl::StrAppend(&text, text.empty() ? "" : ", ", token);
  };
  if (rows.has_text()) text = rows.text().rows(i).substr(0, kExampleBytes + 1);
  if (rows.has_tokens()) {
    const v1::TokenRow& row = rows.tokens().rows(i);
    for (int at = 0; at < row.tokens_size(); ++at) add(row.tokens(at), row.counts(), at);
  }
  if (rows.has_sparse()) {
    const v1::SparseRows& sparse = rows.sparse();
    for (uint32_t at = sparse.row_starts(i); at < sparse.row_starts(i + 1); ++at) {
      const uint32_t id = sparse.feature_ids(at);
      if (std::cmp_less(id, graph.nodes_size())) add(graph.nodes(id).name(), sparse.counts(), at);
    }
  }
  if (text.size() <= kExampleBytes) return text;
  size_t end = kExampleBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return text.substr(0, end) + "…";
}

// A row is a good example of a cause that is surely on in it and that has few rivals there.
void Consider(const v1::Posterior& row, const std::string& text, Examples& examples) {
  float total = 0;
  for (const float probability : row.probabilities()) total += probability;
  for (int i = 0; i < row.cause_ids_size(); ++i) {
    const float probability = row.probabilities(i);
    if (probability < kOnProbability) continue;
    const float fit = probability * probability / total;
    std::vector<Example>& best = examples[row.cause_ids(i)];
    const auto same = [&](const Example& other) { return other.text == text; };
    if (std::any_of(best.begin(), best.end(), same)) continue;
    const auto worse = [&](const Example& other) { return other.fit < fit; };
    best.insert(std::find_if(best.begin(), best.end(), worse), {fit, probability, row.id(), text});
    if (best.size() > kExamplesPerCause) best.pop_back();
  }
}

absl::StatusOr<Examples> FindExamples(const Session& session, Input& input, uint64_t rows_left) {
  v1::InferOptions options;
  options.set_method(v1::METHOD_VARIATIONAL);
  options.set_min_probability(kRivalProbability);
  options.set_packed(true);
  v1::Graph graph;
  Examples examples;
  while (rows_left > 0) {
    ASSIGN_OR_RETURN(const auto rows, input.Read(std::min(rows_left, kBatchRows)));
    if (!rows.has_value()) break;
    if (rows->has_sparse() && graph.nodes().empty()) {
      ASSIGN_OR_RETURN(graph, session.client().ExportGraph(session.id(), 0, /*nodes_only=*/true));
    }
    ASSIGN_OR_RETURN(const auto response, session.client().Infer(session.id(), *rows, options));
    for (int i = 0; i < response.results_size(); ++i) {
      Consider(response.results(i), RowText(*rows, i, graph), examples);
    }
    rows_left -= response.results_size();
  }
  return examples;
}

}  // namespace

absl::StatusOr<std::string> ExamplesJson(const Session& session, Input& input, uint64_t rows) {
  ASSIGN_OR_RETURN(const Examples examples, FindExamples(session, input, rows));
  JsonObject by_cause;
  for (const auto& [cause, best] : examples) {
    std::vector<std::string> items;
    for (const Example& example : best) {
      items.push_back(JsonObject()
                          .Add("id", example.id)
                          .Add("probability", example.probability)
                          .Add("text", example.text)
                          .Text());
    }
    by_cause.AddJson(std::to_string(cause), JsonArray(items));
  }
  return by_cause.Text();
}

}  // namespace beliefnet::cli
