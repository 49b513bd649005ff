#ifndef BELIEFNET_TESTS_FUZZ_EXERCISE_H_
#define BELIEFNET_TESTS_FUZZ_EXERCISE_H_

#include "core/base/byte_codec.h"
#include "server/model/model_state.h"

namespace beliefnet::server {

inline constexpr int kRequestKinds = 14;

// Small, so that a request which passes them is quick.
inline constexpr ModelLimits kFuzzLimits = {.model_bytes = 1 << 20,
                                            .warm_up_bytes = 1 << 18,
                                            .batch_rows = 64,
                                            .row_entries = 64,
                                            .row_text_bytes = 256,
                                            .sources = 2,
                                            .effort = 32,
                                            .sample_rows = 32,
                                            .response_entries = 4096};

// Sends one request of `kind`, a valid one changed as `input` says, and aborts if a promise breaks:
// a command that fails changes nothing, N rows get N results, and every answer is finite.
void Exercise(int kind, ByteReader& input, ModelState& state);

// Aborts unless the state loads from its own bytes and then saves the same.
void CheckRoundTrip(const ModelState& state);

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_FUZZ_EXERCISE_H_
