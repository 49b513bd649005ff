#ifndef BELIEFNET_CLIENT_H_
#define BELIEFNET_CLIENT_H_

// The C++ client of a beliefnet server. The messages are documented in proto/beliefnet/v1.
//
//   namespace bn = beliefnet::client;
//   absl::StatusOr<bn::Client> client = bn::Client::Connect("127.0.0.1:50051");
//   client->CreateModel("tickets");
//   client->Train("tickets", bn::TextRows({"disk full on db1", "cannot log in"}));
//   auto answer = client->Infer("tickets", bn::TextRows({"the disk is full"}));

#include <chrono>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "beliefnet/rows.h"
#include "beliefnet/training_stream.h"
#include "beliefnet/v1/model_service.pb.h"
#include "beliefnet/v1/query_service.pb.h"
#include "beliefnet/v1/training_service.pb.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace beliefnet::client {

struct ClientOptions {
  // The deadline of each call; zero means none. Streams that the caller feeds have no deadline,
  // and notice a dead server by keepalive pings.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
  // TLS is used for every address but loopback, and there too if `tls` or a file below is set.
  bool tls = false;
  // PEM files: the authorities to trust instead of the system's, and for mutual TLS this client's
  // certificate and key.
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  // A bearer token, or a file that holds one.
  std::string token;
  std::string token_file;
  // Sends everything, the token too, unencrypted to any address.
  bool insecure = false;
};

// Rows to score, with the held-out tokens of each for ESTIMATOR_HELD_OUT.
struct EvaluationBatch {
  v1::Rows rows;
  std::optional<v1::Rows> held_out;
};

// Statistics of some rows under one version of a model. `data` is opaque.
struct Statistics {
  uint64_t rows = 0;
  std::string data;
};

// Gives the next item of a stream, or nullopt at its end. An error ends the call with that error.
template <typename T>
using Source = std::function<absl::StatusOr<std::optional<T>>()>;
// Takes each reply of a stream in order. An error ends the call with that error.
template <typename T>
using Sink = std::function<absl::Status(T&)>;

// Thread-safe and cheap to copy; copies share the connection. A `model` is an id or "models/{id}".
// Rows, graphs, model files and statistics of any size are cut into messages and joined again.
class Client {
 public:
  // Fails if the options contradict each other or a file cannot be read. It connects lazily: a
  // server that is not there makes calls fail with UNAVAILABLE.
  static absl::StatusOr<Client> Connect(const std::string& address,
                                        const ClientOptions& options = {});
  // Uses the caller's channel, and of the options only `timeout` and `token`.
  explicit Client(std::shared_ptr<grpc::Channel> channel, const ClientOptions& options = {});

  // The same connection with another deadline for each call.
  Client WithTimeout(std::chrono::milliseconds timeout) const;

  // Models.
  absl::StatusOr<v1::Model> CreateModel(const std::string& model, v1::ModelSpec spec = {},
                                        const v1::Settings& settings = {}) const;
  absl::StatusOr<v1::Model> GetModel(const std::string& model) const;
  absl::StatusOr<std::vector<v1::Model>> ListModels() const;
  // `labels` are by cause name.
  absl::StatusOr<v1::Model> UpdateModel(
      const std::string& model, const v1::Settings& settings,
      const std::map<std::string, std::string>& labels = {}) const;
  absl::Status DeleteModel(const std::string& model) const;
  // An edit applies whole or not at all, so it must fit the server's limit on one message.
  absl::StatusOr<v1::Model> EditGraph(const std::string& model, const v1::Graph& set,
                                      const std::vector<v1::Edge>& remove_edges = {}) const;
  absl::StatusOr<v1::Graph> ExportGraph(const std::string& model, uint64_t min_version = 0,
                                        bool nodes_only = false) const;
  // The same in parts, with all nodes before the first edge.
  absl::Status ExportGraphStream(const std::string& model, const Sink<v1::Graph>& sink,
                                 uint64_t min_version = 0, bool nodes_only = false) const;
  // The nodes of the model in training, even if another version is pinned.
  absl::StatusOr<v1::Graph> ExportTrainingNodes(const std::string& model) const;
  // Writes the model file of a checkpoint, or of the model as it stands, and returns its version.
  absl::StatusOr<uint64_t> ExportModel(const std::string& model, std::ostream& out,
                                       std::optional<uint64_t> version = std::nullopt) const;
  absl::StatusOr<v1::Model> ImportModel(const std::string& model, std::istream& in,
                                        bool replace = false) const;
  absl::StatusOr<v1::Checkpoint> CreateCheckpoint(const std::string& model) const;
  absl::StatusOr<std::vector<v1::Checkpoint>> ListCheckpoints(const std::string& model) const;
  absl::StatusOr<v1::Model> RollBackModel(const std::string& model, uint64_t version) const;
  // With nullopt, queries follow training again.
  absl::StatusOr<v1::Model> PinModel(const std::string& model,
                                     std::optional<uint64_t> version) const;

  // Training.
  TrainingStream OpenTrainingStream(const std::string& model, TrainingOptions options = {}) const;
  // One stream of one batch. When it returns, the rows are durable and the model answers queries.
  absl::StatusOr<TrainingSummary> Train(const std::string& model, v1::Rows rows,
                                        const BatchOptions& options = {}) const;
  absl::StatusOr<v1::UpdateResponse> Update(const std::string& model,
                                            const v1::Schedule& schedule = {},
                                            bool full_batch = false) const;
  absl::StatusOr<v1::GetOffsetsResponse> GetOffsets(const std::string& model) const;
  // The offset after the last row that the model has from `source`; 0 if it has none.
  absl::StatusOr<uint64_t> NextOffset(const std::string& model, const std::string& source) const;
  // The statistics of the rows from `rows`, which may be null, plus the sets in `add`. `first_row`
  // is the place of the first row among all the rows of the step.
  absl::StatusOr<Statistics> ComputeStatistics(const std::string& model, uint64_t version,
                                               const Source<v1::Rows>& rows, uint64_t first_row = 0,
                                               const std::vector<std::string>& add = {}) const;
  absl::StatusOr<v1::ApplyStatisticsResponse> ApplyStatistics(const std::string& model,
                                                              const std::string& statistics,
                                                              const v1::Schedule& schedule = {},
                                                              bool full_batch = false) const;

  // Queries. In the streaming ones the source runs on the calling thread and the sink on another,
  // and a large batch may get several replies. A status names a row by its id, or else by its place
  // among all the rows of the call, counted from 0.
  //
  // One result for each row. A large batch may span versions; the reply names the earliest.
  absl::StatusOr<v1::InferResponse> Infer(const std::string& model, const v1::Rows& rows,
                                          const v1::InferOptions& options = {},
                                          uint64_t min_version = 0) const;
  absl::Status InferStream(const std::string& model, const Source<v1::Rows>& source,
                           const Sink<v1::InferResponse>& sink,
                           const v1::InferOptions& options = {}, uint64_t min_version = 0) const;
  // One result for each row, and their total.
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const std::string& model, EvaluationBatch batch,
                                                const v1::EvaluateOptions& options = {},
                                                uint64_t min_version = 0) const;
  absl::Status EvaluateStream(const std::string& model, const Source<EvaluationBatch>& source,
                              const Sink<v1::EvaluateResponse>& sink,
                              const v1::EvaluateOptions& options = {},
                              uint64_t min_version = 0) const;
  // `request.model` may be a bare id.
  absl::Status Sample(v1::SampleRequest request, const Sink<v1::SampleResponse>& sink) const;
  // A `top` of 0 means the server's default.
  absl::StatusOr<v1::DescribeCausesResponse> DescribeCauses(const std::string& model,
                                                            uint32_t top = 0,
                                                            uint64_t min_version = 0) const;
  absl::StatusOr<v1::FindNeighboursResponse> FindNeighbours(const std::string& model,
                                                            const std::string& feature,
                                                            uint32_t top = 0,
                                                            uint64_t min_version = 0) const;
  // `request.model`, if set, may be a bare id.
  absl::StatusOr<v1::TokenizeResponse> Tokenize(v1::TokenizeRequest request) const;

 private:
  explicit Client(std::shared_ptr<const Connection> connection);

  std::shared_ptr<const Connection> connection_;
};

}  // namespace beliefnet::client

#endif  // BELIEFNET_CLIENT_H_
