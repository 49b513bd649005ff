#ifndef BELIEFNET_SERVER_RPC_POLLER_H_
#define BELIEFNET_SERVER_RPC_POLLER_H_

#include <grpcpp/completion_queue.h>
#include <grpcpp/server_builder.h>

#include <memory>
#include <thread>

namespace beliefnet::server {

// A thread that keeps gRPC reading its sockets. On a server with a callback method, gRPC leaves
// that to its callback threads, and in version 1.51 they sleep for 100 ms after each second with no
// callback: a server that is not training would answer nothing for a tenth of the time.
class Poller {
 public:
  // It must outlive the server that `builder` builds.
  explicit Poller(grpc::ServerBuilder& builder)
      : queue_(builder.AddCompletionQueue()), thread_([this] { Poll(); }) {}
  ~Poller() { queue_->Shutdown(); }

 private:
  void Poll() {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);) {
    }
  }

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::jthread thread_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_POLLER_H_
