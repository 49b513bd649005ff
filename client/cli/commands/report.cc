#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/cli/commands/commands.h"
#include "client/cli/input.h"
#include "client/cli/json.h"
#include "client/cli/model_summary.h"
#include "client/cli/report_page.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"
#include "server/storage/files.h"

namespace beliefnet::cli {
namespace {

constexpr uint32_t kTopFeatures = 20;
constexpr size_t kExamplesPerCause = 3;
constexpr size_t kExampleBytes = 280;
// The weights of all images together, which keeps the page to some tens of megabytes.
constexpr uint64_t kMostPixels = 4'000'000;

struct Example {
  float fit = 0;
  float probability = 0;
  std::string id;
  std::string text;
};
using Examples = std::unordered_map<uint32_t, std::vector<Example>>;

// The start of row `i` as a reader would see it. `names` are those of the model's features.
std::string RowText(const v1::Rows& rows, int i, const std::vector<std::string>& names) {
  std::string text;
  const auto add = [&](const std::string& token) {
    if (text.size() <= kExampleBytes) absl::StrAppend(&text, text.empty() ? "" : ", ", token);
  };
  if (rows.has_text()) text = rows.text().rows(i).substr(0, kExampleBytes + 1);
  if (rows.has_tokens()) {
    for (const std::string& token : rows.tokens().rows(i).tokens()) add(token);
  }
  if (rows.has_sparse()) {
    const v1::SparseRows& sparse = rows.sparse();
    for (uint32_t at = sparse.row_starts(i); at < sparse.row_starts(i + 1); ++at) {
      if (sparse.feature_ids(at) < names.size()) add(names[sparse.feature_ids(at)]);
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
    const float fit = probability * probability / total;
    std::vector<Example>& best = examples[row.cause_ids(i)];
    const auto same = [&](const Example& other) { return other.text == text; };
    if (probability < 0.5F || std::any_of(best.begin(), best.end(), same)) continue;
    const auto worse = [&](const Example& other) { return other.fit < fit; };
    best.insert(std::find_if(best.begin(), best.end(), worse), {fit, probability, row.id(), text});
    if (best.size() > kExamplesPerCause) best.pop_back();
  }
}

absl::StatusOr<Examples> FindExamples(const Session& session, Input& input, const v1::Graph& graph,
                                      uint64_t rows_left) {
  std::vector<std::string> names;
  for (const v1::Node& node : graph.nodes()) names.push_back(node.name());
  v1::InferOptions options;
  options.set_method(v1::METHOD_VARIATIONAL);
  options.set_min_probability(0.1F);
  options.set_packed(true);
  Examples examples;
  while (rows_left > 0) {
    ASSIGN_OR_RETURN(const auto rows, input.Read(std::min<uint64_t>(rows_left, 1024)));
    if (!rows.has_value()) break;
    ASSIGN_OR_RETURN(const auto response, session.client().Infer(session.id(), *rows, options));
    for (int i = 0; i < response.results_size(); ++i) {
      Consider(response.results(i), RowText(*rows, i, names), examples);
    }
    rows_left -= response.results_size();
  }
  return examples;
}

std::string ExamplesJson(const Examples& examples, const Causes& causes) {
  JsonObject by_cause;
  for (const v1::Cause& cause : causes) {
    const auto found = examples.find(cause.id());
    if (found == examples.end()) continue;
    std::vector<std::string> items;
    for (const Example& example : found->second) {
      items.push_back(JsonObject()
                          .Add("id", example.id)
                          .Add("probability", example.probability)
                          .Add("text", example.text)
                          .Text());
    }
    by_cause.AddJson(std::to_string(cause.id()), JsonArray(items));
  }
  return by_cause.Text();
}

// The weights from each cause that has features for children, by the cause's name.
absl::StatusOr<std::string> ImagesJson(const v1::Graph& graph, const v1::Model& model,
                                       const std::string& shape) {
  std::vector<uint32_t> sides;
  const absl::Status parsed =
      ParseValue(absl::StrReplaceAll(shape, {{"x", ","}, {"X", ","}}), sides);
  if (!parsed.ok() || sides.size() != 2 || uint64_t{sides[0]} * sides[1] < model.feature_count()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--image-shape must be ROWSxCOLUMNS with room for the model's ",
                     model.feature_count(), " features"));
  }
  const uint64_t pixels = uint64_t{sides[0]} * sides[1];
  if (pixels > kMostPixels / std::max(model.cause_count(), 1U)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the images of all causes would have more than ", WithCommas(kMostPixels), " pixels"));
  }
  std::unordered_map<std::string, size_t> pixel_of;
  for (const v1::Node& node : graph.nodes()) {
    if (node.role() == v1::ROLE_OBSERVED) pixel_of.emplace(node.name(), pixel_of.size());
  }
  std::map<std::string, std::vector<float>> weights;
  for (const v1::Edge& edge : graph.edges()) {
    const auto pixel = pixel_of.find(edge.child());
    if (pixel == pixel_of.end() || pixel->second >= pixels) continue;
    weights[edge.parent()].resize(pixels);
    weights[edge.parent()][pixel->second] =
        static_cast<float>(std::round(edge.value() * 100) / 100);
  }
  JsonObject by_name;
  for (const auto& [name, image] : weights) by_name.AddJson(name, JsonArrayOf(image));
  return JsonObject()
      .Add("rows", sides[0])
      .Add("columns", sides[1])
      .AddJson("weights", by_name.Text())
      .Text();
}

std::string OutlineJson(const Causes& causes) {
  std::vector<std::string> entries;
  for (const auto& [cause, depth] : Outline(causes, /*with_dead=*/true)) {
    entries.push_back(JsonObject().Merge(*cause).Add("depth", static_cast<uint32_t>(depth)).Text());
  }
  return JsonArray(entries);
}

// The page's script shows the data as text. With no "<", nothing in it can end its element.
std::string Page(const JsonObject& data) {
  return absl::StrReplaceAll(
      kReportPage, {{"REPORT_DATA", absl::StrReplaceAll(data.Text(), {{"<", "\\u003c"}})}});
}

}  // namespace

absl::Status Report(CommandLine& line) {
  SessionFlags where(line);
  InputFlags input_flags(line);
  std::vector<std::string> paths;
  std::string page_path;
  std::string image_shape;
  uint64_t example_rows = 50'000;
  line.Arguments("INPUT", paths, "Rows from which to pick examples of each cause",
                 /*required=*/false);
  line.Option("--to FILE", page_path, "The page to write");
  line.Require("--to");
  line.Option("--rows N", example_rows, "Look for examples in this many rows; 50,000 by default");
  line.Option("--image-shape ROWSxCOLUMNS", image_shape, "Draw each cause: features are pixels");
  RETURN_IF_ERROR(line.Parse({
      "topics.bnet my-folder/ --to report.html",
      "digits.bnet --image-shape 28x28 --to report.html",
  }));
  input_flags.options.with_ids = true;
  ASSIGN_OR_RETURN(const Session session, Session::OpenToRead(where));
  ASSIGN_OR_RETURN(const v1::Model model, session.GetModel());
  ASSIGN_OR_RETURN(const auto described,
                   session.client().DescribeCauses(session.id(), kTopFeatures));
  ASSIGN_OR_RETURN(const v1::Graph graph, session.client().ExportGraph(
                                              session.id(), 0, /*nodes_only=*/image_shape.empty()));

  JsonObject data;
  data.Add("title", session.name()).Add("summary", OneLineSummary(model)).Add("model", model);
  data.AddJson("causes", OutlineJson(described.causes()));
  if (!image_shape.empty()) {
    ASSIGN_OR_RETURN(const std::string images, ImagesJson(graph, model, image_shape));
    data.AddJson("images", images);
  }
  if (!paths.empty()) {
    ASSIGN_OR_RETURN(Input input, Input::Open(session, paths, input_flags));
    ASSIGN_OR_RETURN(const Examples examples, FindExamples(session, input, graph, example_rows));
    data.AddJson("examples", ExamplesJson(examples, described.causes()));
  }
  return server::WriteFileAtomically(page_path, Page(data));
}

}  // namespace beliefnet::cli
