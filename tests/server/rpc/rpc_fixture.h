#ifndef BELIEFNET_TESTS_SERVER_RPC_RPC_FIXTURE_H_
#define BELIEFNET_TESTS_SERVER_RPC_RPC_FIXTURE_H_

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <memory>
#include <sstream>
#include <string>

#include "beliefnet/client.h"
#include "server/rpc/server.h"
#include "tests/eventually.h"
#include "tests/scratch_dir.h"
#include "tests/server/storage/faulty_disk.h"
#include "tests/server/test_models.h"
#include "tests/status_matchers.h"

namespace beliefnet::server {

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

inline std::string AddressOf(const Server& server) {
  return "127.0.0.1:" + std::to_string(server.port());
}

// A server in this process, on a loopback port and a faulty disk.
class RpcTest : public testing::Test {
 protected:
  void TearDown() override { disk_.Heal(); }

  void Start() {
    server_ = nullptr;
    server_ = Server::Start(options_).value();
    channel_ = grpc::CreateChannel(AddressOf(*server_), grpc::InsecureChannelCredentials());
  }

  client::Client Client() const { return client::Client(channel_); }

  void Create(const v1::CreateModelRequest& request) const {
    ASSERT_OK(Client().CreateModel(request.model_id(), request.spec()));
  }

  // Sends batches `first` to `end` - 1 as TestBatch does, and returns the version after them.
  uint64_t Train(const std::string& model, uint64_t first, uint64_t end) const {
    client::TrainingStream stream = Client().OpenTrainingStream(
        model, {.source = "test", .first_offset = first * kTestBatchRows});
    for (; first < end; ++first) EXPECT_OK(stream.Send(TestRows(first)));
    return stream.Finish().value().version;
  }

  std::string File(const std::string& model) const {
    std::ostringstream file;
    EXPECT_OK(Client().ExportModel(model, file));
    return file.str();
  }

  bool BecomesIdle() const {
    return Eventually([&] { return server_->calls_in_progress() == 0; });
  }

  const ScratchDir dir_;
  FaultyDisk disk_;
  ServerOptions options_ = {.listen = "127.0.0.1:0",
                            .hosting = {.data_dir = dir_ / "data", .threads = 1}};
  std::unique_ptr<Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SERVER_RPC_RPC_FIXTURE_H_
