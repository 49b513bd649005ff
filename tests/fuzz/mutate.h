#ifndef BELIEFNET_TESTS_FUZZ_MUTATE_H_
#define BELIEFNET_TESTS_FUZZ_MUTATE_H_

#include <google/protobuf/message.h>

#include "core/base/byte_codec.h"

namespace beliefnet::server {

// Changes a few fields of `message`, at any depth, as `input` says. A valid request with a few odd
// values gets much further than random bytes do, and every field of the API is within reach.
// With BELIEFNET_FUZZ_PRINT set, it prints the result, which shows what a finding sent.
void Mutate(ByteReader& input, google::protobuf::Message& message);

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_FUZZ_MUTATE_H_
