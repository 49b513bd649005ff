#include "server/model/spec.h"

#include <google/protobuf/util/field_mask_util.h>

#include <algorithm>
#include <cmath>

#include "core/base/status_macros.h"
#include "server/model/errors.h"

namespace beliefnet::server {
namespace {

constexpr uint64_t kMaxLayers = 64;
constexpr uint64_t kMaxStopWords = 10'000;
constexpr uint64_t kMaxSeedTokens = 20'000;

absl::Status CheckFeatures(const v1::ModelSpec& spec) {
  const v1::Features& features = spec.features();
  const auto names = static_cast<uint32_t>(features.names_size());
  if (features.count() > 0 && names > 0 && features.count() != names) {
    return Invalid("features.count is ", features.count(), " but there are ", names, " names");
  }
  const bool fixed = features.count() > 0 || names > 0 || spec.has_graph();
  if (fixed &&
      (features.has_min_rows() || features.has_max_size() || features.has_max_row_share())) {
    return Invalid("features.min_rows, max_size and max_row_share are for an open vocabulary, ",
                   "but this model's features are fixed");
  }
  if (features.has_min_rows() && features.min_rows() == 0) {
    return Invalid("features.min_rows is 0 but must be at least 1");
  }
  if (features.has_max_size() && features.max_size() == 0) {
    return Invalid("features.max_size is 0 but must be at least 1");
  }
  const double share = features.max_row_share();
  if (features.has_max_row_share() && !(share > 0 && share <= 1)) {
    return Invalid("features.max_row_share is ", share, " but must be above 0 and at most 1");
  }
  return absl::OkStatus();
}

absl::Status CheckSeeds(const v1::ModelSpec& spec) {
  Vocabulary names;
  uint64_t tokens = 0;
  for (const v1::SeedTopic& topic : spec.seed_topics()) {
    RETURN_IF_ERROR(CheckName(topic.name(), "a seed topic's name"));
    if (names.Find(topic.name())) return Invalid("two seed topics are named ", Quote(topic.name()));
    names.Add(topic.name());
    if (topic.tokens().empty())
      return Invalid("seed topic ", Quote(topic.name()), " has no tokens");
    RETURN_IF_ERROR(CheckLimit(tokens += topic.tokens_size(), kMaxSeedTokens, "seed tokens"));
    for (const std::string& token : topic.tokens()) {
      RETURN_IF_ERROR(CheckName(token, "a seed token"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSpec(const v1::ModelSpec& spec) {
  RETURN_IF_ERROR(CheckLimit(spec.layers_size(), kMaxLayers, "layers"));
  if (std::ranges::count(spec.layers(), 0u) > 0) return Invalid("a layer's size is 0");
  if (spec.has_graph() && !spec.layers().empty()) {
    return Invalid("layers and a graph are both given; the graph already fixes the layers");
  }
  if (spec.has_graph() && !spec.seed_topics().empty()) {
    return Invalid("seed topics and a graph are both given; add the topics to the graph");
  }
  RETURN_IF_ERROR(CheckFeatures(spec));
  return CheckSeeds(spec);
}

absl::Status CheckAllUsed(const v1::ModelSpec& spec) {
  const v1::NoisyOrOptions& noisy_or = spec.noisy_or();
  if ((noisy_or.has_learning_rate() || noisy_or.has_edge_preconditioner()) &&
      noisy_or.update() != v1::NoisyOrOptions::UPDATE_GRADIENT) {
    return Invalid("noisy_or.learning_rate and edge_preconditioner need noisy_or.update to be ",
                   "gradient; the default update has no step size");
  }
  if (spec.has_graph() && spec.warm_up_rows() > 0) {
    return Invalid("warm_up_rows and a graph are both given; a given graph needs no warm-up");
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const v1::Settings& settings) {
  const double half_life = settings.half_life_rows();
  if (half_life == 0 || (half_life >= 1 && std::isfinite(half_life))) return absl::OkStatus();
  return Invalid("settings.half_life_rows is ", half_life, " but must be 0, or finite and from 1");
}

v1::ModelSpec CanonicalSpec(const v1::ModelSpec& spec) {
  using google::protobuf::util::FieldMaskUtil;
  auto fields = FieldMaskUtil::GetFieldMaskForAllFields<v1::ModelSpec>();
  fields.mutable_paths()->erase(std::ranges::find(fields.paths(), "graph"));
  v1::ModelSpec canonical;
  FieldMaskUtil::MergeMessageTo(spec, fields, {}, &canonical);
  if (canonical.family_case() == v1::ModelSpec::FAMILY_NOT_SET) canonical.mutable_noisy_or();
  auto& topics = *canonical.mutable_seed_topics();
  std::sort(topics.begin(), topics.end(),
            [](const v1::SeedTopic& a, const v1::SeedTopic& b) { return a.name() < b.name(); });
  for (v1::SeedTopic& topic : topics) {
    std::sort(topic.mutable_tokens()->begin(), topic.mutable_tokens()->end());
  }
  return canonical;
}

Blueprint MakeBlueprint(const v1::ModelSpec& spec, size_t num_features, const ModelLimits& limits) {
  return {.seed = spec.seed(),
          .num_features = num_features,
          .layers = {spec.layers().begin(), spec.layers().end()},
          .max_bytes = limits.model_bytes};
}

uint32_t MaxVocabularySize(const v1::ModelSpec& spec, const Family& family,
                           const ModelLimits& limits) {
  constexpr uint64_t kMaxSize = 500'000;
  constexpr uint64_t kBudgetBytes = 512 << 20;
  constexpr uint64_t kNameBytes = 128;
  if (spec.features().has_max_size()) return spec.features().max_size();
  Blueprint blueprint = MakeBlueprint(spec, kMaxSize, limits);
  const uint64_t budget = std::min(kBudgetBytes, limits.model_bytes / 2);
  blueprint.num_features =
      std::clamp<uint64_t>(budget / (family.BytesPerFeature(blueprint) + kNameBytes), 1, kMaxSize);
  while (blueprint.num_features > 1 && absl::IsResourceExhausted(family.Check(blueprint))) {
    blueprint.num_features /= 2;
  }
  return static_cast<uint32_t>(blueprint.num_features);
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> MakeTokenizer(const v1::Tokenizer& spec) {
  RETURN_IF_ERROR(CheckLimit(spec.stop_words_size(), kMaxStopWords, "stop words"));
  for (const std::string& word : spec.stop_words()) RETURN_IF_ERROR(CheckName(word, "a stop word"));
  if (spec.min_length() > Tokenizer::kMaxTokenBytes) {
    return Invalid("tokenizer.min_length is ", spec.min_length(), " but must be at most ",
                   Tokenizer::kMaxTokenBytes);
  }
  Tokenizer::Options options{.english_stop_words = !spec.keep_english_stop_words(),
                             .stop_words = {spec.stop_words().begin(), spec.stop_words().end()},
                             .fold_case = !spec.keep_case(),
                             .keep_numbers = spec.keep_numbers()};
  if (spec.has_min_length()) options.min_length = static_cast<int>(spec.min_length());
  return std::make_shared<const Tokenizer>(options);
}

}  // namespace beliefnet::server
