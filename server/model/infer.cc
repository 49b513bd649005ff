// The Infer query.

#include <algorithm>
#include <vector>

#include "core/base/status_macros.h"
#include "core/data/cause_names.h"
#include "core/model.h"
#include "server/model/errors.h"
#include "server/model/queries.h"
#include "server/model/query_support.h"

namespace beliefnet::server {
namespace {

static_assert(static_cast<int>(Method::kAuto) == v1::METHOD_UNSPECIFIED &&
              static_cast<int>(Method::kExact) == v1::METHOD_EXACT &&
              static_cast<int>(Method::kSampling) == v1::METHOD_SAMPLING &&
              static_cast<int>(Method::kVariational) == v1::METHOD_VARIATIONAL);

// Rows are answered in runs whose unfiltered answers have at most about this many entries.
constexpr size_t kEntriesPerRun = 1 << 21;

absl::StatusOr<InferOptions> ReadOptions(const v1::InferOptions& given, const Model& model,
                                         const ModelLimits& limits) {
  if (!v1::Method_IsValid(given.method())) {
    return Invalid("options.method has the unknown value ", given.method());
  }
  if (!(given.min_probability() >= 0 && given.min_probability() <= 1)) {
    return Invalid("options.min_probability is ", given.min_probability(),
                   " but must be from 0 to 1");
  }
  if (given.packed() && given.explain()) {
    return Invalid("options.packed leaves no place for options.explain");
  }
  ASSIGN_OR_RETURN(const int effort, CheckEffort(given.effort(), limits));
  const size_t predictions = std::min<size_t>(given.predictions(), model.num_features());
  return InferOptions{.method = static_cast<Method>(given.method()),
                      .effort = effort,
                      .explain = given.explain(),
                      .anomaly = given.anomaly(),
                      .predictions = static_cast<int>(predictions)};
}

// Writes posteriors as the options ask, and counts the entries written.
class ResultWriter {
 public:
  ResultWriter(const Snapshot& snapshot, const v1::InferOptions& options)
      : snapshot_(snapshot), options_(options) {}

  uint64_t entries() const { return entries_; }

  void Write(const Posterior& posterior, v1::Posterior& out) {
    if (!posterior.status.ok()) {
      return SetRowStatus(NameNode(snapshot_, posterior.status), *out.mutable_status());
    }
    out.set_method(static_cast<v1::Method>(posterior.method));
    out.set_standard_error(posterior.standard_error);
    out.set_converged(posterior.converged);
    if (posterior.anomaly) out.set_anomaly(*posterior.anomaly);
    AddFeatures(snapshot_, posterior.unexplained, *out.mutable_unexplained());
    AddFeatures(snapshot_, posterior.predictions, *out.mutable_predictions());
    Select(posterior);
    entries_ += places_.size() + posterior.unexplained.size() + posterior.predictions.size();
    options_.packed() ? WritePacked(posterior, out) : WriteRanked(posterior, out);
  }

 private:
  // Leaves in `places_` the causes that pass the filters: in id order if they are to be packed,
  // and otherwise likeliest first.
  void Select(const Posterior& posterior) {
    places_.clear();
    const auto layer = static_cast<int>(options_.layer());
    for (uint32_t place = 0; place < posterior.causes.size(); ++place) {
      if (posterior.probabilities[place] >= options_.min_probability() &&
          (layer == 0 || snapshot_.model->Layer(posterior.causes[place]) == layer)) {
        places_.push_back(place);
      }
    }
    const auto likelier = [&p = posterior.probabilities](uint32_t a, uint32_t b) {
      return p[a] != p[b] ? p[a] > p[b] : a < b;
    };
    if (const size_t top = options_.top_causes(); top > 0 && top < places_.size()) {
      std::ranges::partial_sort(places_, places_.begin() + static_cast<ptrdiff_t>(top), likelier);
      places_.resize(top);
      std::ranges::sort(places_);
    }
    if (!options_.packed()) std::ranges::sort(places_, likelier);
  }

  void WritePacked(const Posterior& posterior, v1::Posterior& out) const {
    out.mutable_cause_ids()->Reserve(static_cast<int>(places_.size()));
    out.mutable_probabilities()->Reserve(static_cast<int>(places_.size()));
    for (const uint32_t place : places_) {
      out.add_cause_ids(posterior.causes[place]);
      out.add_probabilities(posterior.probabilities[place]);
    }
  }

  void WriteRanked(const Posterior& posterior, v1::Posterior& out) {
    const std::span<const float> priors = snapshot_.model->Priors();
    for (const uint32_t place : places_) {
      const CauseId id = posterior.causes[place];
      v1::Posterior::RankedCause& cause = *out.add_causes();
      cause.set_id(id);
      cause.set_name(snapshot_.causes->names().Name(id));
      if (std::string label = snapshot_.causes->Label(id); !label.empty()) {
        cause.set_label(std::move(label));
      }
      cause.set_probability(posterior.probabilities[place]);
      cause.set_prior(priors[id]);
      const auto explanation =
          std::ranges::lower_bound(posterior.explanations, id, {}, &Posterior::Explanation::cause);
      if (explanation != posterior.explanations.end() && explanation->cause == id) {
        AddFeatures(snapshot_, explanation->features, *cause.mutable_explains());
        entries_ += explanation->features.size();
      }
    }
  }

  const Snapshot& snapshot_;
  const v1::InferOptions& options_;
  std::vector<uint32_t> places_;
  uint64_t entries_ = 0;
};

}  // namespace

absl::Status Infer(const Snapshot& snapshot, const v1::InferRequest& request,
                   const ModelLimits& limits, const WorkContext& work,
                   v1::InferResponse& response) {
  RETURN_IF_ERROR(RequireModel(snapshot));
  const Model& model = *snapshot.model;
  ASSIGN_OR_RETURN(const InferOptions options, ReadOptions(request.options(), model, limits));
  ASSIGN_OR_RETURN(const size_t size, CountRows(request.rows(), limits));
  response.set_version(snapshot.version);
  for (size_t i = 0; i < size; ++i) response.add_results()->set_id(RowId(request.rows(), i));
  const auto result = [&](uint32_t index) -> v1::Posterior& {
    return *response.mutable_results(static_cast<int>(index));
  };

  ResultWriter writer(snapshot, request.options());
  const size_t run = kEntriesPerRun / (model.num_causes() + options.predictions + 1) + 1;
  for (size_t first = 0; first < size; first += run) {
    const ParsedRows parsed =
        ParseRows(snapshot, request.rows(), first, std::min(first + run, size), limits, work);
    for (const auto& [index, status] : parsed.rejected) {
      SetRowStatus(status, *result(index).mutable_status());
    }
    ASSIGN_OR_RETURN(const std::vector<Posterior> posteriors,
                     model.Infer(parsed.batch, options, work));
    for (size_t i = 0; i < posteriors.size(); ++i) {
      v1::Posterior& out = result(parsed.origins[i].index);
      out.set_unknown_tokens(parsed.origins[i].unknown_tokens);
      out.set_empty(parsed.batch[i].features.empty() && parsed.batch[i].evidence.empty());
      writer.Write(posteriors[i], out);
      RETURN_IF_ERROR(CheckLimit(writer.entries(), limits.response_entries,
                                 "entries in the response (send fewer rows, or set top_causes)"));
    }
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::server
