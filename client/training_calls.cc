// Client's calls to TrainingService.

#include "beliefnet/client.h"
#include "client/connection.h"

namespace beliefnet::client {
namespace {

using Stub = v1::TrainingService::Stub;

// Sends one set of statistics in copies of `request`. Returns whether the stream took it.
template <typename Stream, typename Request>
bool WriteStatistics(Stream& stream, Request request, const std::string& statistics) {
  v1::StatisticsChunk& chunk = *request.mutable_statistics();
  for (size_t begin = 0; !chunk.last(); begin += kPartBytes) {
    chunk.set_data(statistics.substr(begin, kPartBytes));
    chunk.set_last(begin + kPartBytes >= statistics.size());
    if (!stream.Write(request)) return false;
  }
  return true;
}

}  // namespace

TrainingStream Client::OpenTrainingStream(const std::string& model, TrainingOptions options) const {
  return {connection_, model, std::move(options)};
}

absl::StatusOr<TrainingSummary> Client::Train(const std::string& model, v1::Rows rows,
                                              const BatchOptions& options) const {
  // A wrong address fails now, and not after minutes of retries.
  if (absl::Status status = GetOffsets(model).status(); absl::IsUnavailable(status)) return status;
  TrainingOptions training;
  if (connection_->timeout().count() > 0) {
    training.reconnect_for = std::min(training.reconnect_for, connection_->timeout());
  }
  TrainingStream stream = OpenTrainingStream(model, training);
  if (absl::Status status = stream.Send(std::move(rows), options); !status.ok()) return status;
  return stream.Finish();
}

absl::StatusOr<v1::UpdateResponse> Client::Update(const std::string& model,
                                                  const v1::Schedule& schedule,
                                                  bool full_batch) const {
  v1::UpdateRequest request;
  request.set_model(ModelName(model));
  *request.mutable_schedule() = schedule;
  request.set_full_batch(full_batch);
  return connection_->Call(connection_->training(), &Stub::Update, request);
}

absl::StatusOr<v1::GetOffsetsResponse> Client::GetOffsets(const std::string& model) const {
  v1::GetOffsetsRequest request;
  request.set_model(ModelName(model));
  return connection_->Call(connection_->training(), &Stub::GetOffsets, request);
}

absl::StatusOr<uint64_t> Client::NextOffset(const std::string& model,
                                            const std::string& source) const {
  const absl::StatusOr<v1::GetOffsetsResponse> response = GetOffsets(model);
  if (!response.ok()) return response.status();
  const auto found = response->offsets().find(source);
  return found == response->offsets().end() ? 0 : found->second + 1;
}

absl::StatusOr<Statistics> Client::ComputeStatistics(const std::string& model, uint64_t version,
                                                     const Source<v1::Rows>& rows,
                                                     uint64_t first_row,
                                                     const std::vector<std::string>& add) const {
  v1::ComputeStatisticsRequest request;
  request.set_model(ModelName(model));
  request.set_version(version);
  const auto context = connection_->StreamContext();
  const auto stream = connection_->training().ComputeStatistics(context.get());
  const auto write_batch = [&](const v1::Rows& batch) {
    return WritePieces(batch, {}, [&](size_t begin, size_t end) {
      *request.mutable_rows() = SliceRows(batch, begin, end);
      request.set_first_row(std::exchange(first_row, first_row + end - begin));
      return stream->Write(request);
    });
  };
  const auto write = [&] {
    bool open = stream->Write(request);
    for (const std::string& set : add) open = open && WriteStatistics(*stream, request, set);
    return open && rows != nullptr ? WriteEach(rows, write_batch) : absl::OkStatus();
  };
  Statistics sum;
  const absl::Status status = Exchange<v1::ComputeStatisticsResponse>(
      *context, *stream, write, [&](const v1::ComputeStatisticsResponse& response) {
        sum.rows = std::max<uint64_t>(sum.rows, response.rows());
        sum.data += response.statistics().data();
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  return sum;
}

absl::StatusOr<v1::ApplyStatisticsResponse> Client::ApplyStatistics(const std::string& model,
                                                                    const std::string& statistics,
                                                                    const v1::Schedule& schedule,
                                                                    bool full_batch) const {
  v1::ApplyStatisticsRequest request;
  request.set_model(ModelName(model));
  *request.mutable_schedule() = schedule;
  request.set_full_batch(full_batch);
  const auto context = connection_->CallContext();
  v1::ApplyStatisticsResponse response;
  const auto stream = connection_->training().ApplyStatistics(context.get(), &response);
  const absl::Status status = Upload(*context, *stream, [&] {
    WriteStatistics(*stream, request, statistics);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return response;
}

}  // namespace beliefnet::client
