#include "client/cli/model_flags.h"

#include <google/protobuf/util/message_differencer.h>

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "client/cli/feature_map.h"
#include "client/cli/output.h"
#include "client/cli/proto_fields.h"
#include "client/formats/word_lists.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

std::string KindOf(const v1::ModelSpec& spec) { return spec.has_sbn() ? "sbn" : "noisy-or"; }

// Fails if `change` gave a spec that had one family the other.
template <typename Change>
absl::Status KeepingFamily(v1::ModelSpec& spec, const std::string& culprit, const Change& change) {
  const v1::ModelSpec::FamilyCase family = spec.family_case();
  const std::string kind = KindOf(spec);
  RETURN_IF_ERROR(change());
  if (family == v1::ModelSpec::FAMILY_NOT_SET || family == spec.family_case()) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat(culprit, " is for a model of kind ", KindOf(spec), ", but this one is ", kind));
}

absl::StatusOr<formats::Family> ParseKind(const std::string& kind) {
  const std::string word = absl::StrReplaceAll(absl::AsciiStrToLower(kind), {{"_", "-"}});
  if (word == "sbn") return formats::Family::kSbn;
  if (word == "noisy-or") return formats::Family::kNoisyOr;
  return absl::InvalidArgumentError(absl::StrCat("--kind is noisy-or or sbn, not ", kind));
}

absl::Status SetFamily(formats::Family family, const std::string& culprit, v1::ModelSpec& spec) {
  return KeepingFamily(spec, culprit, [&] {
    if (family == formats::Family::kSbn) {
      spec.mutable_sbn();
    } else {
      spec.mutable_noisy_or();
    }
    return absl::OkStatus();
  });
}

// Replaces the seed topics. Tokens that `spec` has already keep their spelling.
absl::Status ReadSeeds(const std::string& path, v1::ModelSpec& spec) {
  ASSIGN_OR_RETURN(const auto topics, formats::ReadSeedTopics(path));
  formats::Spellings stored;
  for (const v1::SeedTopic& topic : spec.seed_topics()) {
    for (const std::string& token : topic.tokens()) stored.Add(token);
  }
  spec.clear_seed_topics();
  for (const formats::SeedWords& topic : topics) {
    v1::SeedTopic& seeded = *spec.add_seed_topics();
    seeded.set_name(topic.name);
    seeded.mutable_tokens()->Assign(topic.words.begin(), topic.words.end());
  }
  RespellSeeds(stored, spec);
  return absl::OkStatus();
}

// Spells out the likelihood, so that naming the default one is no change.
v1::ModelSpec Comparable(v1::ModelSpec spec) {
  if (spec.has_sbn() && spec.sbn().likelihood() == v1::SbnOptions::LIKELIHOOD_UNSPECIFIED) {
    spec.mutable_sbn()->set_likelihood(v1::SbnOptions::LIKELIHOOD_BERNOULLI);
  }
  spec.mutable_features();
  spec.mutable_tokenizer();
  return spec;
}

// The first difference, as in "layers[0]: 200 -> 100", or nothing.
std::string FirstDifference(const v1::ModelSpec& stored, const v1::ModelSpec& asked) {
  std::string report;
  {
    google::protobuf::util::MessageDifferencer differencer;
    differencer.TreatAsSet(v1::ModelSpec::descriptor()->FindFieldByName("seed_topics"));
    differencer.TreatAsSet(v1::SeedTopic::descriptor()->FindFieldByName("tokens"));
    differencer.ReportDifferencesToString(&report);
    if (differencer.Compare(Comparable(stored), Comparable(asked))) return "";
  }
  return report.substr(0, report.find('\n'));
}

std::set<std::pair<std::string, std::string>> EdgeSet(const v1::Graph& graph) {
  std::set<std::pair<std::string, std::string>> edges;
  for (const v1::Edge& edge : graph.edges()) edges.emplace(edge.parent(), edge.child());
  return edges;
}

}  // namespace

void DeclareSettings(CommandLine& line, v1::Settings& settings) {
  FieldOption(line, "--half-life ROWS", settings, "half_life_rows",
              "A row's influence halves after this many more, to follow drift");
  FieldOption(line, "--step-rows N", settings, "step_rows", "Rows in each learning step");
  FieldOption(line, "--manual-updates", settings, "manual_updates",
              "Only gather statistics until \"beliefnet update\"");
  FieldOption(line, "--kept-checkpoints N", settings, "kept_checkpoints",
              "Checkpoints that a server keeps");
}

absl::StatusOr<v1::Graph> ReadGraph(const std::string& nodes_path, const std::string& edges_path,
                                    v1::ModelSpec& spec, formats::GraphUse use) {
  if (nodes_path.empty() && edges_path.empty()) return v1::Graph();
  ASSIGN_OR_RETURN(formats::GraphTables tables,
                   formats::ReadGraphTables(nodes_path, edges_path, FamilyOf(spec), use));
  if (tables.family.has_value()) {
    RETURN_IF_ERROR(SetFamily(*tables.family, "the graph's column of values", spec));
  }
  return std::move(tables.graph);
}

void TokenizerFlags::Declare(CommandLine& line) {
  line.Option("--stop-words FILE", stop_words_path_, "Words to drop, besides the English list");
  FieldOption(line, "--keep-stop-words", given_, "keep_english_stop_words",
              "Do not drop the English list");
  FieldOption(line, "--keep-case", given_, "keep_case", "Do not fold the letter case of text");
  FieldOption(line, "--keep-numbers", given_, "keep_numbers", "Keep tokens with no letter");
  FieldOption(line, "--min-length N", given_, "min_length", "The fewest characters in a token");
}

absl::Status TokenizerFlags::Apply(v1::Tokenizer& tokenizer) const {
  tokenizer.MergeFrom(given_);
  if (stop_words_path_.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto words, formats::ReadStopWords(stop_words_path_));
  tokenizer.mutable_stop_words()->Assign(words.begin(), words.end());
  return absl::OkStatus();
}

ModelFlags::ModelFlags(CommandLine& line) {
  line.Heading("Model");
  line.Option("--kind noisy-or|sbn", kind_, "The family; noisy-or by default");
  SpecOption(line, "--likelihood NAME", "sbn.likelihood",
             "bernoulli, softmax or negative-binomial; implies --kind sbn");
  SpecOption(line, "--layers N,N", "layers", "Causes in each layer, nearest the data first");
  line.Option("--edges FILE", edges_path_, "Fix the graph: parent,child[,probability|weight]");
  line.Option("--nodes FILE", nodes_path_, "Its nodes: name[,role][,leak|bias]");
  line.Option("--seed N", seed, "Seeds the model and the order of rows");
  line.Option("--seed-words FILE", seed_words_path_, "Named topics, a line each: name: word word");
  tokenizer_.Declare(line);
  SpecOption(line, "--min-rows N", "features.min_rows", "Leave out tokens in fewer rows");
  SpecOption(line, "--max-row-share SHARE", "features.max_row_share",
             "Leave out tokens in a larger share of the rows");
  SpecOption(line, "--max-vocabulary N", "features.max_size", "Keep at most this many tokens");
  DeclareSettings(line, settings);
  line.OptionHandler(
      "--set PATH=VALUE", [this](const std::string& text) { return AddAssignment(text); },
      "Any field of the API's ModelSpec, such as sbn.m_step=polya_gamma");
  line.Heading("Options");
}

void ModelFlags::SpecOption(CommandLine& line, const std::string& usage, const std::string& path,
                            const std::string& help) {
  line.OptionHandler(
      usage, [this, path](const std::string& text) { return AddField(path, text); }, help);
}

absl::Status ModelFlags::AddField(const std::string& path, const std::string& text) {
  fields_.emplace_back(path, text);
  v1::ModelSpec trial;
  return SetField(trial, path, text);
}

absl::Status ModelFlags::AddAssignment(const std::string& text) {
  const std::string kSettings = "settings.";
  ASSIGN_OR_RETURN(const auto assignment, SplitAssignment(text));
  const auto& [path, value] = assignment;
  return absl::StartsWithIgnoreCase(path, kSettings)
             ? SetField(settings, path.substr(kSettings.size()), value)
             : AddField(path, value);
}

absl::Status ModelFlags::Apply(v1::ModelSpec& spec) const {
  if (!kind_.empty()) {
    ASSIGN_OR_RETURN(const formats::Family family, ParseKind(kind_));
    RETURN_IF_ERROR(SetFamily(family, "--kind " + kind_, spec));
  }
  for (const auto& field : fields_) {
    RETURN_IF_ERROR(KeepingFamily(spec, field.first,
                                  [&] { return SetField(spec, field.first, field.second); }));
  }
  if (tokenizer_.any()) RETURN_IF_ERROR(tokenizer_.Apply(*spec.mutable_tokenizer()));
  if (!seed_words_path_.empty()) RETURN_IF_ERROR(ReadSeeds(seed_words_path_, spec));
  if (!edges_path_.empty() || !nodes_path_.empty()) {
    ASSIGN_OR_RETURN(*spec.mutable_graph(),
                     ReadGraph(nodes_path_, edges_path_, spec, formats::GraphUse::kCreate));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ModelSpec> ModelFlags::NewSpec() const {
  v1::ModelSpec spec;
  spec.set_seed(seed);
  RETURN_IF_ERROR(Apply(spec));
  return spec;
}

absl::Status ModelFlags::CheckAgainst(const Session& session, const v1::Model& model) const {
  v1::ModelSpec asked = model.spec();
  RETURN_IF_ERROR(Apply(asked));
  const v1::Graph graph = std::move(*asked.mutable_graph());
  asked.clear_graph();
  asked.mutable_features()->clear_names();
  std::string difference = FirstDifference(model.spec(), asked);
  if (!graph.edges().empty() && !model.spec().noisy_or().learn_structure()) {
    ASSIGN_OR_RETURN(const v1::Graph stored, session.client().ExportGraph(session.id()));
    if (EdgeSet(stored) != EdgeSet(graph)) difference = "other edges; see \"beliefnet edit\"";
  }
  if (difference.empty()) {
    if (graph.nodes().empty() && graph.edges().empty()) return absl::OkStatus();
    Say(absl::StrCat(session.name(), " exists, and keeps its values rather than those of --nodes ",
                     "or --edges; \"beliefnet edit\" changes them."));
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the options contradict the existing model ", session.name(), " (", difference,
                   "): leave them out to continue it, or name a new model"));
}

formats::Family FamilyOf(const v1::ModelSpec& spec) {
  return spec.has_sbn() ? formats::Family::kSbn : formats::Family::kNoisyOr;
}

bool IsOfCounts(const v1::ModelSpec& spec) {
  return spec.sbn().likelihood() > v1::SbnOptions::LIKELIHOOD_BERNOULLI;
}

}  // namespace beliefnet::cli
