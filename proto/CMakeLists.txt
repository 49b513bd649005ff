# Current protobuf ships a CMake package; Debian 12's is found by CMake's own module.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)

set(service_protos model_service query_service training_service)
set(message_protos graph model noisy_or rows sbn score)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

set(inputs "")
set(message_sources "")
set(service_sources "")
foreach(name IN LISTS message_protos service_protos)
  list(APPEND inputs ${CMAKE_CURRENT_SOURCE_DIR}/beliefnet/v1/${name}.proto)
  list(APPEND message_sources ${generated}/beliefnet/v1/${name}.pb.cc
                              ${generated}/beliefnet/v1/${name}.pb.h)
endforeach()
foreach(name IN LISTS service_protos)
  list(APPEND service_sources ${generated}/beliefnet/v1/${name}.grpc.pb.cc
                              ${generated}/beliefnet/v1/${name}.grpc.pb.h)
endforeach()
add_custom_command(
  OUTPUT ${message_sources} ${service_sources}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated}
          --grpc_out ${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${inputs}
  DEPENDS ${inputs}
  COMMENT "Generating the beliefnet.v1 API")

# The messages stand apart from the stubs so that hosting and storage build without gRPC.
add_library(beliefnet_proto STATIC ${message_sources})
target_include_directories(beliefnet_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(beliefnet_proto PUBLIC protobuf::libprotobuf)

add_library(beliefnet_grpc STATIC ${service_sources})
target_link_libraries(beliefnet_grpc PUBLIC beliefnet_proto gRPC::grpc++)

add_library(beliefnet_grpc_reflection INTERFACE)
target_link_libraries(beliefnet_grpc_reflection INTERFACE gRPC::grpc++_reflection)
