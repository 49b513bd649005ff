// The ways a ModelState comes to be: from a spec, or from the bytes that Save wrote.

#include <algorithm>
#include <utility>

#include "core/base/checksum.h"
#include "core/base/status_macros.h"
#include "server/model/errors.h"
#include "server/model/families.h"
#include "server/model/graph_resolver.h"
#include "server/model/model_state.h"
#include "server/model/spec.h"

namespace beliefnet::server {
namespace {

// The limits that decide what a command does, in their stored order.
constexpr uint64_t ModelLimits::*kStoredLimits[] = {
    &ModelLimits::model_bytes, &ModelLimits::warm_up_bytes,  &ModelLimits::batch_rows,
    &ModelLimits::row_entries, &ModelLimits::row_text_bytes, &ModelLimits::sources,
    &ModelLimits::effort,      &ModelLimits::sample_rows,    &ModelLimits::response_entries};

// Empty when the spec leaves the features to a graph or to the stream.
absl::StatusOr<Vocabulary> GivenFeatures(const v1::Features& spec, const ModelLimits& limits) {
  constexpr uint64_t kLeastBytesPerFeature = 48;
  RETURN_IF_ERROR(CheckLimit(spec.count(), limits.model_bytes / kLeastBytesPerFeature,
                             "features, for the limit on a model's size"));
  if (spec.names().empty()) return Vocabulary::Numbered(spec.count(), spec.first_number());
  Vocabulary features;
  for (const std::string& name : spec.names()) {
    RETURN_IF_ERROR(CheckName(name, absl::StrCat("the name of feature ", features.size())));
    if (features.Find(name)) return Invalid("two features are named ", Quote(name));
    features.Add(name);
  }
  return features;
}

template <typename Message>
void ReadMessage(ByteReader& in, Message& message) {
  const std::string_view bytes = in.ReadString();
  in.Require(bytes.size() <= INT32_MAX &&
                 message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())),
             "the spec or the settings cannot be parsed");
}

// In a new graph, a lock that is false says no more than none.
std::string CanonicalBytes(const v1::Graph& given) {
  const auto says_false = [](const auto& part) { return part.has_locked() && !part.locked(); };
  if (std::ranges::none_of(given.nodes(), says_false) &&
      std::ranges::none_of(given.edges(), says_false)) {
    return given.SerializeAsString();
  }
  v1::Graph graph = given;
  const auto clear = [&](auto& parts) {
    for (auto& part : parts) {
      if (says_false(part)) part.clear_locked();
    }
  };
  clear(*graph.mutable_nodes());
  clear(*graph.mutable_edges());
  return graph.SerializeAsString();
}

}  // namespace

uint64_t ModelState::SpecFingerprint(const v1::ModelSpec& spec) {
  return Checksum(CanonicalSpec(spec).SerializeAsString() + CanonicalBytes(spec.graph()));
}

absl::StatusOr<std::unique_ptr<ModelState>> ModelState::Create(
    const v1::CreateModelRequest& request, const ModelLimits& limits, ThreadPool* pool) {
  RETURN_IF_ERROR(CheckSpec(request.spec()));
  RETURN_IF_ERROR(CheckAllUsed(request.spec()));
  RETURN_IF_ERROR(CheckSettings(request.settings()));
  std::unique_ptr<ModelState> state(new ModelState(pool));
  state->spec_ = CanonicalSpec(request.spec());
  state->spec_fingerprint_ = SpecFingerprint(request.spec());
  state->settings_ = request.settings();
  state->limits_ = limits;
  ASSIGN_OR_RETURN(state->family_, MakeFamily(state->spec_));
  RETURN_IF_ERROR(request.spec().has_graph() ? state->StartFromGraph(request.spec())
                                             : state->StartWarmUp());
  if (state->spec_.has_features()) state->spec_.mutable_features()->clear_names();
  state->spec_ = v1::ModelSpec(state->spec_);  // Cleared fields keep their memory.
  return state;
}

absl::Status ModelState::StartFromGraph(const v1::ModelSpec& given) {
  ASSIGN_OR_RETURN(Vocabulary features, GivenFeatures(spec_.features(), limits_));
  Vocabulary causes;
  ASSIGN_OR_RETURN(Network network, ResolveGraph(given, features, causes));
  Blueprint blueprint = MakeBlueprint(spec_, features.size(), limits_);
  blueprint.network = std::move(network);
  ASSIGN_OR_RETURN(lexicon_, Lexicon::Create(spec_, false, std::move(features), std::move(causes)));
  auto learner = family_->Build(blueprint, warm_up_rows_, work_);
  RETURN_IF_ERROR(NameNodes(learner.status(), lexicon_.features(), lexicon_.causes()));
  loop_.emplace(*std::move(learner), spec_fingerprint_);
  if (spec_.noisy_or().learn_structure()) loop_->KeepCauses(NamedByUser(lexicon_.causes()));
  lexicon_.NameCausesUpTo(loop_->learner().num_causes());
  return lexicon_.EndWarmUp(spec_, warm_up_rows_);
}

absl::Status ModelState::StartWarmUp() {
  ASSIGN_OR_RETURN(Vocabulary features, GivenFeatures(spec_.features(), limits_));
  const bool open = features.size() == 0;
  if (open) spec_.mutable_features()->set_max_size(MaxVocabularySize(spec_, *family_, limits_));
  Blueprint blueprint =
      MakeBlueprint(spec_, open ? spec_.features().max_size() : features.size(), limits_);
  Vocabulary causes;
  for (const v1::SeedTopic& topic : spec_.seed_topics()) causes.Add(topic.name());
  ASSIGN_OR_RETURN(lexicon_, Lexicon::Create(spec_, open, std::move(features), std::move(causes)));
  if (open) {
    blueprint.seed_features.assign(spec_.seed_topics_size(), {0});  // Their ids come later.
  } else {
    ASSIGN_OR_RETURN(blueprint.seed_features, lexicon_.SeedFeatures(spec_));
  }
  return family_->Check(blueprint);
}

std::string ModelState::Save() const {
  ByteWriter out;
  out.WriteArray(spec_.SerializeAsString());
  out.WriteArray(settings_.SerializeAsString());
  out.Write(spec_fingerprint_);
  for (const auto limit : kStoredLimits) out.Write(limits_.*limit);
  out.Write(version_);
  out.Write(rows_seen_);
  out.Write<uint8_t>(warming_up() ? 1 : 0);
  sources_.Save(out);
  lexicon_.Save(out);
  if (warming_up()) {
    warm_up_rows_.Save(out);
  } else {
    loop_->Save(out);
  }
  return std::move(out).bytes();
}

absl::StatusOr<std::unique_ptr<ModelState>> ModelState::Load(std::string_view bytes,
                                                             ThreadPool* pool) {
  std::unique_ptr<ModelState> state(new ModelState(pool));
  ByteReader in(bytes);
  const absl::Status status = state->LoadParts(in);
  if (!status.ok()) return absl::DataLossError(status.message());
  return state;
}

absl::Status ModelState::LoadParts(ByteReader& in) {
  ReadMessage(in, spec_);
  ReadMessage(in, settings_);
  spec_fingerprint_ = in.Read<uint64_t>();
  for (const auto limit : kStoredLimits) limits_.*limit = in.Read<uint64_t>();
  version_ = in.Read<uint64_t>();
  rows_seen_ = in.Read<uint64_t>();
  const bool was_warming_up = in.Read<uint8_t>() != 0;
  RETURN_IF_ERROR(in.status());
  RETURN_IF_ERROR(CheckSpec(spec_));
  RETURN_IF_ERROR(CheckSettings(settings_));
  ASSIGN_OR_RETURN(family_, MakeFamily(spec_));
  ASSIGN_OR_RETURN(sources_, SourceOffsets::Load(in));
  ASSIGN_OR_RETURN(lexicon_, Lexicon::Load(spec_, was_warming_up, in));
  const size_t features = lexicon_.features().size();
  const size_t causes = lexicon_.causes().size();
  if (was_warming_up) {
    in.Require(causes == static_cast<size_t>(spec_.seed_topics_size()) &&
                   (lexicon_.open() || features > 0),
               "the names do not match the spec");
    ASSIGN_OR_RETURN(warm_up_rows_, RowBatch::Load(in, features, causes));
  } else {
    ASSIGN_OR_RETURN(loop_, TrainingLoop::Load(*family_, in));
    in.Require(
        loop_->learner().num_features() == features && loop_->learner().num_causes() == causes,
        "the names do not match the network");
  }
  in.Require(in.remaining() == 0, "bytes follow its end");
  return in.status();
}

}  // namespace beliefnet::server
