#ifndef BELIEFNET_SERVER_MODEL_SNAPSHOT_H_
#define BELIEFNET_SERVER_MODEL_SNAPSHOT_H_

#include <cstdint>
#include <memory>

namespace beliefnet {
class CauseNames;
class FeatureCounts;
class Model;
class Tokenizer;
class Vocabulary;
}  // namespace beliefnet

namespace beliefnet::server {

// One immutable version of a model, with all that a query needs.
struct Snapshot {
  uint64_t version = 0;
  uint64_t fingerprint = 0;
  // Null while the model warms up; `warm_up_rows_left` then says for how long.
  std::shared_ptr<const Model> model;
  uint64_t warm_up_rows_left = 0;
  std::shared_ptr<const Tokenizer> tokenizer;
  std::shared_ptr<const Vocabulary> vocabulary;
  bool open_vocabulary = false;
  std::shared_ptr<const CauseNames> causes;
  std::shared_ptr<const FeatureCounts> counts;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_SNAPSHOT_H_
