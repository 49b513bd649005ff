#ifndef BELIEFNET_SERVER_RPC_STREAMS_H_
#define BELIEFNET_SERVER_RPC_STREAMS_H_

// Reading and writing the messages of streaming calls.

#include <google/protobuf/message.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/status_macros.h"
#include "server/model/limits.h"

namespace beliefnet::server {

// gRPC reports a clean close, a broken connection and a request that does not parse alike, as a
// failed read. To take either of the others for the first would commit part of an upload as if it
// were whole. So a message is marked before it is read into: only parsing removes the mark.
void MarkUnread(google::protobuf::Message& request);
// After a failed read into a marked message. OK for a clean close.
absl::Status WhyReadFailed(const grpc::ServerContextBase& context,
                           const google::protobuf::Message& request);

// After an oversized message, gRPC fails the read a moment before it shows the call as cancelled.
// Its C++ API has no way to ask, and a second read does not wait for the cancellation either. The
// two places where a close alone changes a model wait this long first.
inline constexpr std::chrono::milliseconds kCancellationLag(100);

// Calls `take(request, is_first)` for each request. Returns OK only if there was one at least, and
// the client closed its side cleanly.
template <typename Request, typename Reader, typename Take>
absl::Status ReadEach(const grpc::ServerContext* context, Reader* reader, Take take) {
  Request request;
  bool first = true;
  for (MarkUnread(request); reader->Read(&request); MarkUnread(request)) {
    RETURN_IF_ERROR(take(request, first));
    first = false;
  }
  RETURN_IF_ERROR(WhyReadFailed(*context, request));
  return first ? absl::InvalidArgumentError("the stream has no request") : absl::OkStatus();
}

template <typename Writer, typename Response>
absl::Status Send(Writer* writer, const Response& response) {
  return writer->Write(response) ? absl::OkStatus() : absl::CancelledError("the call has ended");
}

// Calls `take(chunk, is_last)` for pieces of `bytes` that any client accepts, and at least once.
template <typename Take>
absl::Status ForEachChunk(std::string_view bytes, Take take) {
  constexpr size_t kChunkBytes = 1 << 20;
  do {
    const std::string_view chunk = bytes.substr(0, kChunkBytes);
    bytes.remove_prefix(chunk.size());
    RETURN_IF_ERROR(take(chunk, bytes.empty()));
  } while (!bytes.empty());
  return absl::OkStatus();
}

// Refuses an upload of `what` that has passed `limit`.
absl::Status CheckUploadSize(const char* what, uint64_t bytes, uint64_t limit);
absl::Status CheckModelFileSize(uint64_t bytes, const ModelLimits& limits);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_STREAMS_H_
