#ifndef BELIEFNET_TESTS_SERVER_TEST_MODELS_H_
#define BELIEFNET_TESTS_SERVER_TEST_MODELS_H_

// Small models and seeded batches for tests of the server.

#include <cstdint>
#include <string>
#include <vector>

#include "beliefnet/v1/model_service.pb.h"
#include "beliefnet/v1/training_service.pb.h"

namespace beliefnet::server {

enum class TestFamily { kNoisyOr, kSbn };

inline constexpr uint64_t kTestBatchRows = 16;
inline constexpr int kTestWarmUpBatches = 3;

// An open vocabulary and four causes.
v1::CreateModelRequest TestModel(const std::string& id, TestFamily family = TestFamily::kNoisyOr);

// A given graph, which answers at once: flu and cold cause fever, cough and sneezing.
v1::CreateModelRequest TestGraphModel(const std::string& id);

// Token rows from four topics, "t0w0" to "t3w5", and in each batch a token that is new.
v1::Rows TestRows(uint64_t index);

// TestRows(index) at its offsets in the source "test".
v1::TrainRequest TestBatch(uint64_t index, const std::string& model = "");

struct SampleModel {
  v1::CreateModelRequest creation;
  // How many of the test batches it is to learn.
  uint64_t batches = 0;
};

// One for each family and likelihood, and for each optional part of a stored model.
std::vector<SampleModel> SampleModels();

// The model file after batches 0 to `batches` - 1, from the state machine alone: the oracle for
// everything that queues, stores, crashes and recovers.
std::string ExpectedFile(const v1::CreateModelRequest& creation, uint64_t batches);

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SERVER_TEST_MODELS_H_
