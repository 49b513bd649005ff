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
#include "client/cli/report_examples.h"
#include "client/cli/report_page.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

constexpr uint32_t kTopFeatures = 20;
// The weights of all images together, which keeps the page to some tens of megabytes.
constexpr uint64_t kMostPixels = 4'000'000;

// The weights from each cause that has features for children, by the cause's name.
absl::StatusOr<std::string> ImagesJson(const Session& session, const v1::Model& model,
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
  ASSIGN_OR_RETURN(const v1::Graph graph, session.client().ExportGraph(session.id()));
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

  JsonObject data;
  data.Add("title", session.name()).Add("summary", OneLineSummary(model)).Add("model", model);
  data.AddJson("causes", OutlineJson(described.causes()));
  if (!image_shape.empty()) {
    ASSIGN_OR_RETURN(const std::string images, ImagesJson(session, model, image_shape));
    data.AddJson("images", images);
  }
  if (!paths.empty()) {
    ASSIGN_OR_RETURN(Input input, Input::Open(session, paths, input_flags));
    ASSIGN_OR_RETURN(const std::string examples, ExamplesJson(session, input, example_rows));
    data.AddJson("examples", examples);
  }
  return WriteOutput(page_path, Page(data));
}

}  // namespace beliefnet::cli
