#include "server/model/lexicon.h"

#include <algorithm>
#include <utility>

#include "core/base/status_macros.h"
#include "server/model/errors.h"
#include "server/model/spec.h"

namespace beliefnet::server {

absl::StatusOr<Lexicon> Lexicon::Create(const v1::ModelSpec& spec, bool open, Vocabulary features,
                                        Vocabulary causes) {
  Lexicon lexicon;
  ASSIGN_OR_RETURN(lexicon.tokenizer_, MakeTokenizer(spec.tokenizer()));
  lexicon.features_ = std::move(features);
  lexicon.causes_.names() = std::move(causes);
  if (open) {
    const v1::Features& limits = spec.features();
    TokenAdmission::Options options{.max_size = limits.max_size()};
    if (limits.has_min_rows()) options.min_rows = limits.min_rows();
    if (limits.has_max_row_share()) options.max_row_share = limits.max_row_share();
    lexicon.admission_.emplace(options);
  }
  return lexicon;
}

uint64_t Lexicon::bytes() const {
  return features_.bytes() + causes().bytes() + counts_.bytes() +
         (admission_ ? admission_->bytes() : 0);
}

void Lexicon::TakeWarmUpRows(const RowParser& parser, bool is_text, ParsedRows& parsed) {
  saw_text_ = saw_text_ || is_text;
  if (!open() || (parsed.unknown.empty() && parsed.mentioned.empty())) return;
  const auto add = [this](absl::string_view token) {
    if (!features_.Find(token)) features_.Add(token);
  };
  for (const UnknownToken& unknown : parsed.unknown) add(unknown.token);
  std::ranges::for_each(parsed.mentioned, add);
  shared_features_.reset();
  parsed = Resolve(parser);
}

absl::Status Lexicon::EndWarmUp(const v1::ModelSpec& spec, RowBatch& rows) {
  if (open()) {
    std::vector<std::string> seeds;
    for (const v1::SeedTopic& topic : spec.seed_topics()) {
      for (const std::string& seed : topic.tokens()) {
        const std::vector<std::string> tokens = saw_text_ ? SplitSeed(seed) : std::vector{seed};
        seeds.insert(seeds.end(), tokens.begin(), tokens.end());
      }
    }
    features_ = admission_->Start(features_, seeds, rows);
    shared_features_.reset();
    if (features_.size() == 0) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the model cannot build itself: none of its ", rows.size(), " rows has a token that ",
          "passes the stop list, features.min_rows and features.max_row_share"));
    }
  }
  counts_ = FeatureCounts(features_.size());
  counts_.Add(rows);
  return absl::OkStatus();
}

std::vector<FeatureId> Lexicon::TakeRows(const RowParser& parser, ParsedRows& parsed) {
  std::vector<FeatureId> admitted;
  if (open()) admitted = admission_->Observe(parsed.batch, parsed.unknown, features_);
  if (!admitted.empty()) {
    shared_features_.reset();
    counts_.AdmitFeatures(admitted);
    parsed = Resolve(parser);
  }
  counts_.Add(parsed.batch);
  return admitted;
}

std::vector<std::string> Lexicon::SplitSeed(const std::string& seed) const {
  std::vector<std::string> tokens;
  tokenizer_->Split(seed, [&](absl::string_view token) { tokens.emplace_back(token); });
  return tokens.empty() ? std::vector{seed} : tokens;
}

absl::StatusOr<std::vector<std::vector<FeatureId>>> Lexicon::SeedFeatures(
    const v1::ModelSpec& spec) const {
  std::vector<std::vector<FeatureId>> topics;
  for (const v1::SeedTopic& topic : spec.seed_topics()) {
    std::vector<FeatureId>& ids = topics.emplace_back();
    for (const std::string& seed : topic.tokens()) {
      for (const std::string& token : features_.Find(seed) ? std::vector{seed} : SplitSeed(seed)) {
        const std::optional<FeatureId> id = features_.Find(token);
        if (!id) {
          return Invalid("seed token ", Quote(seed), " is not in the model's fixed vocabulary",
                         DidYouMean(seed, {&features_}));
        }
        ids.push_back(*id);
      }
    }
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  }
  return topics;
}

void Lexicon::NameCausesUpTo(size_t count) {
  if (count <= causes().size()) return;
  causes_.NameUpTo(count);
  shared_causes_.reset();
}

void Lexicon::SetLabel(CauseId cause, const std::string& label) {
  causes_.SetLabel(cause, label);
  shared_causes_.reset();
}

void Lexicon::AdoptEdit(Vocabulary features, Vocabulary causes, std::span<const FeatureId> named) {
  for (const FeatureId feature : named) {
    if (feature >= features_.size()) counts_.AdmitFeatures({&feature, 1});
    if (open()) admission_->Keep(feature);
  }
  features_ = std::move(features);
  causes_.names() = std::move(causes);
  shared_features_.reset();
  shared_causes_.reset();
}

void Lexicon::CopyTo(Snapshot& snapshot) const {
  if (shared_features_ == nullptr) shared_features_ = std::make_shared<Vocabulary>(features_);
  if (shared_causes_ == nullptr) shared_causes_ = std::make_shared<CauseNames>(causes_);
  snapshot.tokenizer = tokenizer_;
  snapshot.vocabulary = shared_features_;
  snapshot.open_vocabulary = open();
  snapshot.causes = shared_causes_;
  snapshot.counts = std::make_shared<FeatureCounts>(counts_);
}

void Lexicon::Save(ByteWriter& out) const {
  out.Write<uint8_t>(open() ? 1 : 0);
  out.Write<uint8_t>(saw_text_ ? 1 : 0);
  features_.Save(out);
  causes_.Save(out);
  counts_.Save(out);
  if (open()) admission_->Save(out);
}

absl::StatusOr<Lexicon> Lexicon::Load(const v1::ModelSpec& spec, bool warming_up, ByteReader& in) {
  const bool open = in.Read<uint8_t>() != 0;
  ASSIGN_OR_RETURN(Lexicon lexicon, Create(spec, open, {}, {}));
  lexicon.saw_text_ = in.Read<uint8_t>() != 0;
  ASSIGN_OR_RETURN(lexicon.features_, Vocabulary::Load(in));
  ASSIGN_OR_RETURN(lexicon.causes_, CauseNames::Load(in));
  const size_t counted = warming_up ? 0 : lexicon.features_.size();
  ASSIGN_OR_RETURN(lexicon.counts_, FeatureCounts::Load(in, counted));
  if (open) {
    in.Require(spec.features().max_size() > 0 && !lexicon.features_.numbered(),
               "the open vocabulary is invalid");
    RETURN_IF_ERROR(lexicon.admission_->Load(in, counted));
  }
  return lexicon;
}

}  // namespace beliefnet::server
