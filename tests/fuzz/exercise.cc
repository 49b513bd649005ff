#include "tests/fuzz/exercise.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/base/checksum.h"
#include "server/hosting/command.h"
#include "server/model/evaluation.h"
#include "server/model/queries.h"
#include "tests/fuzz/mutate.h"

namespace beliefnet::server {
namespace {

constexpr int kRows = 2;

void Require(bool promise, const std::string& what) {
  if (promise) return;
  std::fprintf(stderr, "broken promise: %s\n", what.c_str());
  std::abort();
}

void RequireProbability(float value) {
  Require(value >= 0 && value <= 1, "a probability is out of range");
}

void RequireFinite(const google::protobuf::RepeatedPtrField<v1::WeightedFeature>& features) {
  for (const v1::WeightedFeature& feature : features) {
    Require(std::isfinite(feature.weight()), "a feature's weight is not finite");
  }
}

absl::Status CheckSample(const v1::SampleResponse& response) {
  for (const v1::SampleResponse::Row& row : response.rows()) RequireFinite(row.features());
  return absl::OkStatus();
}

absl::Status CheckCauses(const v1::DescribeCausesResponse& response) {
  for (const v1::Cause& cause : response.causes()) {
    RequireProbability(cause.prior());
    RequireFinite(cause.top_features());
  }
  return absl::OkStatus();
}

template <typename Request>
Request Mutated(ByteReader& input, Request request) {
  Mutate(input, request);
  return request;
}

v1::Rows SomeRows(ByteReader& input) {
  v1::Rows rows;
  const int form = input.Read<uint8_t>() % 4;
  if (form == 0) rows.mutable_sparse()->add_row_starts(0);
  for (uint32_t row = 0; row < kRows; ++row) {
    if (form == 0) {
      for (const uint32_t id : {row, 2U}) {
        rows.mutable_sparse()->add_feature_ids(id);
        rows.mutable_sparse()->add_counts(3);
      }
      rows.mutable_sparse()->add_row_starts(rows.sparse().feature_ids_size());
    } else if (form == 1) {
      v1::TokenRow& tokens = *rows.mutable_tokens()->add_rows();
      for (const char* token : {"t0w0", "t0w1", "fever", "novel"}) tokens.add_tokens(token);
    } else if (form == 2) {
      rows.mutable_text()->add_rows("T1w0 t1w1 and a cough");
    } else {
      rows.add_evidence()->add_present(row == 0 ? "t0w0" : "fever");
    }
  }
  return rows;
}

void Run(const Command& command, ModelState& state) {
  const std::string before = state.Save();
  const uint64_t version = state.version();
  const absl::Status status = RunCommand(command, state).status();
  Require(status.ok() || state.version() == version, "a failed command raised the version");
  Require(state.version() != version || state.Save() == before,
          "the state changed without a new version: " + status.ToString());
}

// Real statistics with a few bytes changed behind their checksum.
v1::ApplyStatisticsRequest SomeStatistics(ByteReader& input, const ModelState& state) {
  StatisticsSum sum;
  state.AddRows(Mutated(input, SomeRows(input)), input.Read<uint8_t>(), sum).IgnoreError();
  v1::ApplyStatisticsRequest request;
  std::string bytes = state.EncodeStatistics(sum).value_or("");
  if (bytes.empty()) return request;
  const size_t body = bytes.size() - sizeof(uint64_t);
  for (int changes = input.Read<uint8_t>() % 4; changes > 0; --changes) {
    const size_t place = input.Read<uint16_t>() % body;
    bytes[place] = input.Read<char>();
  }
  const uint64_t checksum = Checksum({bytes.data(), body});
  std::memcpy(&bytes[body], &checksum, sizeof checksum);
  state.AddStatistics(bytes, sum).IgnoreError();
  request.mutable_statistics()->set_data(bytes);
  return request;
}

Command SomeCommand(int kind, ByteReader& input, const ModelState& state) {
  if (kind < 2) {
    v1::TrainRequest request;
    *request.mutable_rows() = SomeRows(input);
    if (kind == 1) request.mutable_position()->set_source("fuzz");
    return Mutated(input, request);
  }
  if (kind == 2) return Mutated(input, SomeStatistics(input, state));
  if (kind == 3) return Mutated(input, v1::UpdateRequest());
  if (kind == 4) return Mutated(input, v1::UpdateModelRequest());
  v1::EditGraphRequest request;
  v1::Edge& edge = kind == 5 ? *request.mutable_set()->add_edges() : *request.add_remove_edges();
  const bool given_graph = input.Read<uint8_t>() % 2 != 0;
  edge.set_parent(given_graph ? "flu" : "cause_0");
  edge.set_child(given_graph ? "cough" : "t0w0");
  return Mutated(input, request);
}

void AskForPosteriors(ByteReader& input, const Snapshot& snapshot) {
  v1::InferRequest valid;
  *valid.mutable_rows() = SomeRows(input);
  valid.mutable_options()->set_effort(4);
  const v1::InferRequest request = Mutated(input, valid);
  v1::InferResponse response;
  if (!Infer(snapshot, request, kFuzzLimits, {}, response).ok()) return;
  const v1::Rows& rows = request.rows();
  const int count = std::max({rows.sparse().row_starts_size() - 1, rows.tokens().rows_size(),
                              rows.text().rows_size(), rows.evidence_size()});
  Require(response.results_size() == count, "N rows did not get N results");
  for (const v1::Posterior& posterior : response.results()) {
    Require(std::isfinite(posterior.anomaly()) && std::isfinite(posterior.standard_error()),
            "an anomaly or an error is not finite");
    for (const v1::Posterior::RankedCause& cause : posterior.causes()) {
      RequireProbability(cause.probability());
    }
    for (const float probability : posterior.probabilities()) RequireProbability(probability);
    RequireFinite(posterior.predictions());
  }
}

void AskForScores(ByteReader& input, std::shared_ptr<const Snapshot> snapshot) {
  v1::EvaluateRequest valid;
  *valid.mutable_rows() = SomeRows(input);
  if (input.Read<uint8_t>() % 2 != 0) *valid.mutable_held_out() = SomeRows(input);
  valid.mutable_options()->set_effort(4);
  const v1::EvaluateRequest request = Mutated(input, valid);
  const auto response =
      Evaluation(std::move(snapshot), request.options(), kFuzzLimits).Add(request, {});
  Require(!response.ok() || std::isfinite(response->total().log_likelihood_sum()),
          "a score is not finite");
}

void Query(int kind, ByteReader& input, const std::shared_ptr<const Snapshot>& snapshot) {
  if (kind == 0) return AskForPosteriors(input, *snapshot);
  if (kind == 1) return AskForScores(input, snapshot);
  if (kind == 2) {
    Sample(*snapshot, Mutated(input, v1::SampleRequest()), kFuzzLimits, {}, CheckSample)
        .IgnoreError();
  } else if (kind == 3) {
    DescribeCauses(*snapshot, Mutated(input, v1::DescribeCausesRequest()), {}, CheckCauses)
        .IgnoreError();
  } else if (kind == 4) {
    v1::FindNeighboursRequest request;
    request.set_feature("t0w0");
    const auto response = FindNeighbours(*snapshot, Mutated(input, request));
    if (response.ok()) RequireFinite(response->neighbours());
  } else if (kind == 5) {
    ExportGraph(*snapshot, Mutated(input, v1::ExportGraphRequest()), [](const auto& response) {
      for (const v1::Edge& edge : response.part().edges()) {
        Require(std::isfinite(edge.value()), "a weight is not finite");
      }
      return absl::OkStatus();
    }).IgnoreError();
  } else {
    const v1::TokenizeRequest request = Mutated(input, v1::TokenizeRequest());
    Tokenize(request.has_tokenizer() ? nullptr : snapshot.get(), request, kFuzzLimits)
        .IgnoreError();
  }
}

}  // namespace

void Exercise(int kind, ByteReader& input, ModelState& state) {
  constexpr int kCommandKinds = 7;
  if (kind < kCommandKinds) return Run(SomeCommand(kind, input, state), state);
  Query(kind - kCommandKinds, input, state.TakeSnapshot());
}

void CheckRoundTrip(const ModelState& state) {
  const std::string bytes = state.Save();
  const auto loaded = ModelState::Load(bytes, nullptr);
  Require(loaded.ok(), "a saved state does not load: " + loaded.status().ToString());
  Require((*loaded)->Save() == bytes, "a loaded state saves other bytes");
}

}  // namespace beliefnet::server
