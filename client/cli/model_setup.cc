#include "client/cli/model_setup.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/feature_map.h"
#include "client/cli/node_names.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::StatusOr<InputFeatures> DeclaredFeatures(const formats::InputOptions& options) {
  InputFeatures input;
  ASSIGN_OR_RETURN(input.info, formats::FeaturesOfOptions(options));
  input.numbered = input.info.declared;
  return input;
}

absl::StatusOr<ModelSetup> ModelSetup::Start(const Session& session, const ModelFlags& flags) {
  ModelSetup setup(session, flags);
  absl::StatusOr<v1::Model> model = session.GetModel();
  if (absl::IsNotFound(model.status())) {
    ASSIGN_OR_RETURN(const v1::ModelSpec spec, flags.NewSpec());
    setup.graph_names_ = NodeNamesOf(spec.graph()).All();
    setup.spec_ = spec.SerializeAsString();
  } else {
    ASSIGN_OR_RETURN(setup.existing_, std::move(model));
    RETURN_IF_ERROR(flags.CheckAgainst(session, *setup.existing_));
  }
  return setup;
}

absl::StatusOr<v1::Model> ModelSetup::Finish(const InputFeatures& input) {
  if (!exists()) {
    v1::ModelSpec spec;
    if (!spec.ParseFromString(spec_)) return absl::InvalidArgumentError("a name is not UTF-8");
    RETURN_IF_ERROR(AdoptFeatures(input.info, input.numbered, input.whole, spec));
    return session_.client().CreateModel(session_.id(), std::move(spec), flags_.settings);
  }
  const uint32_t count = existing_->spec().features().count();
  if (input.numbered && input.info.names.empty() && count > 0 && input.info.count > count) {
    return absl::InvalidArgumentError(
        absl::StrCat("the input has ", input.info.count, " features, but ", session_.name(),
                     " was created with ", count, "; --features makes room in a new model"));
  }
  if (flags_.settings.ByteSizeLong() == 0) return *existing_;
  return session_.client().UpdateModel(session_.id(), flags_.settings);
}

}  // namespace beliefnet::cli
