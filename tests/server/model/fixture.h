#ifndef BELIEFNET_TESTS_SERVER_MODEL_FIXTURE_H_
#define BELIEFNET_TESTS_SERVER_MODEL_FIXTURE_H_

#include <google/protobuf/text_format.h>

#include <memory>
#include <string>

#include "core/base/random.h"
#include "server/model/evaluation.h"
#include "server/model/model_state.h"
#include "server/model/queries.h"
#include "tests/status_matchers.h"

namespace beliefnet::server {

// Becomes whichever message is wanted, from its text format.
struct Text {
  std::string text;

  template <typename Message>
  Message As() const {
    Message message;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
    return message;
  }
};

inline absl::StatusOr<std::unique_ptr<ModelState>> Create(const std::string& request,
                                                          const ModelLimits& limits = {},
                                                          ThreadPool* pool = nullptr) {
  return ModelState::Create(Text{request}.As<v1::CreateModelRequest>(), limits, pool);
}

inline absl::StatusOr<v1::TrainResponse> Train(ModelState& state, const std::string& request) {
  return state.Train(Text{request}.As<v1::TrainRequest>());
}

inline absl::StatusOr<v1::InferResponse> Infer(const ModelState& state,
                                               const std::string& request) {
  v1::InferResponse response;
  RETURN_IF_ERROR(Infer(*state.TakeSnapshot(), Text{request}.As<v1::InferRequest>(), state.limits(),
                        {}, response));
  return response;
}

inline v1::Graph ExportedGraph(const ModelState& state) {
  v1::Graph graph;
  EXPECT_OK(ExportGraph(*state.TakeSnapshot(), {}, [&](const v1::ExportGraphResponse& response) {
    graph.MergeFrom(response.part());
    return absl::OkStatus();
  }));
  return graph;
}

// Rows `first` ... `first` + `count` - 1 of an endless text, each on one of `topics` topics. Topic
// 0 has the words "aa" to "af", topic 1 "ba" to "bf", and so on, each after an "x".
inline v1::TrainRequest TopicRows(uint64_t first, int count, int topics = 3) {
  v1::TrainRequest request;
  for (uint64_t row = first; row < first + count; ++row) {
    Random random(StreamKey(row));
    const auto topic = static_cast<char>('a' + random.Below(topics));
    std::string& text = *request.mutable_rows()->mutable_text()->add_rows();
    for (char word = 'a'; word <= 'f'; ++word) {
      if (random.Bernoulli(0.7)) text += {'x', topic, word, ' '};
    }
  }
  return request;
}

// Two diseases that share a symptom.
inline constexpr char kClinic[] = R"pb(
  spec {
    graph {
      nodes { name: "flu" value: 0.1 }
      nodes { name: "cold" value: 0.2 }
      nodes { name: "fever" value: 0.01 }
      nodes { name: "cough" value: 0.05 }
      edges { parent: "flu" child: "fever" value: 0.9 }
      edges { parent: "flu" child: "cough" value: 0.5 }
      edges { parent: "cold" child: "cough" value: 0.7 }
    }
  })pb";

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SERVER_MODEL_FIXTURE_H_
