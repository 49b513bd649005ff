#ifndef BELIEFNET_SERVER_RPC_SERVICES_H_
#define BELIEFNET_SERVER_RPC_SERVICES_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace beliefnet::server {

class Gate;
class Registry;

// The three services of beliefnet.v1. The arguments outlive them.
std::unique_ptr<grpc::Service> NewModelService(Gate& gate, Registry& registry);
std::unique_ptr<grpc::Service> NewQueryService(Gate& gate, Registry& registry);
std::unique_ptr<grpc::Service> NewTrainingService(Gate& gate, Registry& registry);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_RPC_SERVICES_H_
