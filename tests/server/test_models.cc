#include "tests/server/test_models.h"

#include "absl/strings/str_cat.h"
#include "core/base/random.h"
#include "server/model/model_state.h"
#include "server/storage/model_file.h"

namespace beliefnet::server {

v1::CreateModelRequest TestModel(const std::string& id, TestFamily family) {
  v1::CreateModelRequest request;
  request.set_model_id(id);
  v1::ModelSpec& spec = *request.mutable_spec();
  if (family == TestFamily::kSbn) spec.mutable_sbn();
  spec.add_layers(4);
  spec.set_seed(7);
  spec.set_warm_up_rows(kTestWarmUpBatches * kTestBatchRows);
  spec.mutable_features()->set_max_size(64);
  return request;
}

v1::CreateModelRequest TestGraphModel(const std::string& id) {
  v1::CreateModelRequest request;
  request.set_model_id(id);
  const auto link = [&](const char* parent, const char* child, double probability) {
    v1::Edge& edge = *request.mutable_spec()->mutable_graph()->add_edges();
    edge.set_parent(parent);
    edge.set_child(child);
    edge.set_value(probability);
  };
  link("flu", "fever", 0.9);
  link("flu", "cough", 0.6);
  link("cold", "cough", 0.5);
  link("cold", "sneezing", 0.8);
  return request;
}

v1::Rows TestRows(uint64_t index) {
  Random random(StreamKey(1, index));
  v1::Rows rows;
  for (uint64_t i = 0; i < kTestBatchRows; ++i) {
    v1::TokenRow& row = *rows.mutable_tokens()->add_rows();
    const uint64_t topic = random.Below(4);
    for (int word = 0; word < 6; ++word) {
      if (random.Bernoulli(0.7)) row.add_tokens(absl::StrCat("t", topic, "w", word));
    }
    if (i % 3 == 0) row.add_tokens(absl::StrCat("new", index));
  }
  return rows;
}

v1::TrainRequest TestBatch(uint64_t index, const std::string& model) {
  v1::TrainRequest request;
  request.set_model(model);
  *request.mutable_rows() = TestRows(index);
  request.mutable_position()->set_source("test");
  request.mutable_position()->set_first_offset(index * kTestBatchRows);
  return request;
}

std::vector<SampleModel> SampleModels() {
  const auto sbn = [](const char* id, v1::SbnOptions::Likelihood likelihood) {
    v1::CreateModelRequest request = TestModel(id, TestFamily::kSbn);
    request.mutable_spec()->mutable_sbn()->set_likelihood(likelihood);
    return request;
  };
  v1::CreateModelRequest deep = sbn("sbn-deep", v1::SbnOptions::LIKELIHOOD_BERNOULLI);
  deep.mutable_spec()->add_layers(2);
  v1::CreateModelRequest pending = TestModel("pending-update");
  pending.mutable_settings()->set_manual_updates(true);
  v1::SeedTopic& topic = *pending.mutable_spec()->add_seed_topics();
  topic.set_name("seeded");
  topic.add_tokens("t1w0");
  topic.add_tokens("novel");
  return {{TestModel("noisy-or"), 6},
          {TestGraphModel("given-graph"), 0},
          {deep, 6},
          {sbn("sbn-softmax", v1::SbnOptions::LIKELIHOOD_SOFTMAX), 6},
          {sbn("sbn-negative-binomial", v1::SbnOptions::LIKELIHOOD_NEGATIVE_BINOMIAL), 6},
          {pending, 6},
          {TestModel("warming-up"), 1}};
}

std::string ExpectedFile(const v1::CreateModelRequest& creation, uint64_t batches) {
  const auto state = ModelState::Create(creation, {}, nullptr).value();
  for (uint64_t index = 0; index < batches; ++index) state->Train(TestBatch(index)).value();
  return EncodeModelFile(state->Save());
}

}  // namespace beliefnet::server
