#ifndef BELIEFNET_CLIENT_CONNECTION_H_
#define BELIEFNET_CLIENT_CONNECTION_H_

// What the library's calls share: the stubs, the context of a call, and the shapes of gRPC calls.

#include <grpcpp/client_context.h>

#include <chrono>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/client.h"
#include "beliefnet/v1/model_service.grpc.pb.h"
#include "beliefnet/v1/query_service.grpc.pb.h"
#include "beliefnet/v1/training_service.grpc.pb.h"

namespace beliefnet::client {

// The size of the pieces of a model file, a graph or statistics.
inline constexpr size_t kPartBytes = 1 << 20;

// "models/{id}" and "{id}", from either.
std::string ModelName(const std::string& model);
std::string ModelId(const std::string& model);

absl::Status FromGrpc(const grpc::Status& status);

// Makes a status that names its row by number give `row`; the server counts within one message.
void Renumber(uint64_t row, v1::RowStatus& status);

// Moves the items of one list to the end of another, without copying them.
template <typename Item>
void MoveToEnd(google::protobuf::RepeatedPtrField<Item>& from,
               google::protobuf::RepeatedPtrField<Item>& to) {
  std::vector<Item*> items(from.size());
  from.ExtractSubrange(0, from.size(), items.data());
  for (Item* item : items) to.AddAllocated(item);
}

// Immutable.
class Connection {
 public:
  Connection(const std::shared_ptr<grpc::Channel>& channel, std::string token,
             std::chrono::milliseconds timeout);

  std::shared_ptr<const Connection> WithTimeout(std::chrono::milliseconds timeout) const;

  // The context of a call with the deadline, and of a stream that the caller feeds, without.
  std::unique_ptr<grpc::ClientContext> CallContext() const;
  std::unique_ptr<grpc::ClientContext> StreamContext() const;

  std::chrono::milliseconds timeout() const { return timeout_; }
  v1::ModelService::Stub& models() const { return *models_; }
  v1::TrainingService::Stub& training() const { return *training_; }
  v1::QueryService::Stub& queries() const { return *queries_; }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(Stub& stub,
                                grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    Response response;
    const grpc::Status status = (stub.*method)(CallContext().get(), request, &response);
    if (!status.ok()) return FromGrpc(status);
    return response;
  }

 private:
  std::shared_ptr<v1::ModelService::Stub> models_;
  std::shared_ptr<v1::TrainingService::Stub> training_;
  std::shared_ptr<v1::QueryService::Stub> queries_;
  std::string token_;
  std::chrono::milliseconds timeout_;
};

// Hands each reply to `sink` until the stream ends, and cancels the call if the sink fails.
template <typename Response, typename Stream>
absl::Status ReadReplies(grpc::ClientContext& context, Stream& stream, const Sink<Response>& sink) {
  for (Response response; stream.Read(&response);) {
    if (absl::Status status = sink(response); !status.ok()) {
      context.TryCancel();
      return status;
    }
  }
  return absl::OkStatus();
}

// Completes a server-streaming call.
template <typename Response>
absl::Status Download(grpc::ClientContext& context, grpc::ClientReader<Response>& stream,
                      const Sink<Response>& sink) {
  absl::Status status = ReadReplies(context, stream, sink);
  status.Update(FromGrpc(stream.Finish()));
  return status;
}

// Runs `write`, then closes the client's side; an error from `write` cancels the call instead, so
// that the server never takes part of the input for the whole. `write` returns OK when the stream
// refuses a message, since the reason is then the call's own status.
template <typename Stream, typename Write>
absl::Status WriteRequests(grpc::ClientContext& context, Stream& stream, const Write& write) {
  absl::Status status = write();
  if (status.ok()) {
    stream.WritesDone();
  } else {
    context.TryCancel();
  }
  return status;
}

// Completes a client-streaming call.
template <typename Stream, typename Write>
absl::Status Upload(grpc::ClientContext& context, Stream& stream, const Write& write) {
  absl::Status status = WriteRequests(context, stream, write);
  status.Update(FromGrpc(stream.Finish()));
  return status;
}

// Completes a bidirectional call. Replies are read on another thread: a server that cannot send
// stops reading, so writing everything first would deadlock.
template <typename Response, typename Stream, typename Write>
absl::Status Exchange(grpc::ClientContext& context, Stream& stream, const Write& write,
                      const Sink<Response>& sink) {
  absl::Status read_status;
  std::thread reader([&] { read_status = ReadReplies(context, stream, sink); });
  absl::Status status = WriteRequests(context, stream, write);
  reader.join();
  status.Update(read_status);
  status.Update(FromGrpc(stream.Finish()));
  return status;
}

// Calls `write(begin, end)`, which returns whether the stream took them, for each piece of `rows`.
template <typename Write>
absl::StatusOr<bool> WritePieces(const v1::Rows& rows, const ChunkLimits& limits,
                                 const Write& write) {
  const absl::StatusOr<std::vector<size_t>> ends = ChunkEnds(rows, limits);
  if (!ends.ok()) return ends.status();
  size_t begin = 0;
  for (const size_t end : *ends) {
    if (!write(std::exchange(begin, end), end)) return false;
  }
  return true;
}

// Calls `write(item)`, which returns whether to go on, for each item of `source`. A call needs a
// request to name its model, so a source with no items counts as one empty item.
template <typename T, typename Write>
absl::Status WriteEach(const Source<T>& source, const Write& write) {
  for (bool first = true;; first = false) {
    absl::StatusOr<std::optional<T>> item = source();
    if (!item.ok()) return item.status();
    if (!item->has_value()) return first ? write(T()).status() : absl::OkStatus();
    const absl::StatusOr<bool> open = write(**item);
    if (!open.ok() || !*open) return open.status();
  }
}

}  // namespace beliefnet::client

#endif  // BELIEFNET_CLIENT_CONNECTION_H_
