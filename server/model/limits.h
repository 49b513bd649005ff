#ifndef BELIEFNET_SERVER_MODEL_LIMITS_H_
#define BELIEFNET_SERVER_MODEL_LIMITS_H_

#include <cstdint>

namespace beliefnet::server {

// Bounds on one model and on one request to it. Past one, the call or the row fails with
// RESOURCE_EXHAUSTED and a message that gives the bound, before anything of that size is allocated.
struct ModelLimits {
  // The memory of a model in training. A snapshot and a checkpoint in flight come on top.
  uint64_t model_bytes = uint64_t{4} << 30;
  // Rows held during warm-up. When they reach it the model builds itself.
  uint64_t warm_up_bytes = uint64_t{256} << 20;
  uint64_t batch_rows = 1 << 20;
  // Ids, tokens and evidence in one row.
  uint64_t row_entries = 1 << 22;
  uint64_t row_text_bytes = 32 << 20;
  // Sources whose offsets a model keeps.
  uint64_t sources = 10'000;
  // Sweeps, rounds or annealing steps that a query may ask for.
  uint64_t effort = 1'000'000;
  // Rows that one Sample call may ask for.
  uint64_t sample_rows = 100'000'000;
  // Causes and features listed in one response.
  uint64_t response_entries = 1 << 24;

  friend bool operator==(const ModelLimits&, const ModelLimits&) = default;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_LIMITS_H_
