#ifndef BELIEFNET_SERVER_RPC_TRAIN_REACTOR_H_
#define BELIEFNET_SERVER_RPC_TRAIN_REACTOR_H_

#include <grpcpp/support/server_callback.h>

#include "beliefnet/v1/training_service.pb.h"
#include "server/hosting/registry.h"
#include "server/rpc/gate.h"

namespace beliefnet::server {

// Serves one Train call, and deletes itself at the end. Unlike the blocking handlers of the other
// calls, it can acknowledge a batch or fail the call while it waits for the next request.
//
// It only queues. It stops reading when the model's queue is full or too many of its own responses
// are unsent, and HTTP/2 flow control then stalls this sender alone.
grpc::ServerBidiReactor<v1::TrainRequest, v1::TrainResponse>* NewTrainReactor(
    grpc::CallbackServerContext& context, Gate& gate, Registry& registry);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_TRAIN_REACTOR_H_
