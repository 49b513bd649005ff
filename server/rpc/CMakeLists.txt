find_package(OpenSSL REQUIRED COMPONENTS Crypto)

beliefnet_library(beliefnet_server_rpc
  SOURCES
    address.cc
    follower.cc
    gate.cc
    health_check.cc
    model_service.cc
    query_service.cc
    security.cc
    server.cc
    streams.cc
    train_reactor.cc
    training_service.cc
  DEPS beliefnet_server_hosting beliefnet_grpc OpenSSL::Crypto)
