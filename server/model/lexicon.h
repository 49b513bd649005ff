#ifndef BELIEFNET_SERVER_MODEL_LEXICON_H_
#define BELIEFNET_SERVER_MODEL_LEXICON_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/model.pb.h"
#include "core/data/cause_names.h"
#include "core/data/feature_counts.h"
#include "core/data/token_admission.h"
#include "core/data/tokenizer.h"
#include "core/data/vocabulary.h"
#include "server/model/row_parser.h"
#include "server/model/snapshot.h"

namespace beliefnet::server {

// All that a model knows about names, of which a learner knows nothing: how text is split, what
// features and causes are called, how often each feature occurs, and which tokens join. During
// warm-up an open vocabulary holds every token; EndWarmUp then chooses among them.
class Lexicon {
 public:
  // `spec` is canonical. If the vocabulary is `open`, the spec gives its largest size.
  static absl::StatusOr<Lexicon> Create(const v1::ModelSpec& spec, bool open, Vocabulary features,
                                        Vocabulary causes);

  bool open() const { return admission_.has_value(); }
  const Tokenizer& tokenizer() const { return *tokenizer_; }
  const Vocabulary& features() const { return features_; }
  const Vocabulary& causes() const { return causes_.names(); }
  uint64_t counted_rows() const { return counts_.rows(); }
  uint64_t bytes() const;

  ParsedRows Resolve(const RowParser& parser) const {
    return parser.Resolve({features_, causes(), open()});
  }

  // Adds every name in `parsed` to an open vocabulary, and resolves the rows again.
  void TakeWarmUpRows(const RowParser& parser, bool is_text, ParsedRows& parsed);
  // Settles the vocabulary and renumbers `rows` to match.
  absl::Status EndWarmUp(const v1::ModelSpec& spec, RowBatch& rows);
  // Counts rows after warm-up. If that admits tokens, resolves the rows again and returns their
  // ids.
  std::vector<FeatureId> TakeRows(const RowParser& parser, ParsedRows& parsed);

  // The features of each seed topic. A seed that is no feature is looked up as text.
  absl::StatusOr<std::vector<std::vector<FeatureId>>> SeedFeatures(const v1::ModelSpec& spec) const;

  void NameCausesUpTo(size_t count);
  void SetLabel(CauseId cause, const std::string& label);
  // Takes the names after a graph edit. The features `named`, among them every new one, are never
  // evicted.
  void AdoptEdit(Vocabulary features, Vocabulary causes, std::span<const FeatureId> named);

  void CopyTo(Snapshot& snapshot) const;

  void Save(ByteWriter& out) const;
  static absl::StatusOr<Lexicon> Load(const v1::ModelSpec& spec, bool warming_up, ByteReader& in);

 private:
  std::vector<std::string> SplitSeed(const std::string& seed) const;

  std::shared_ptr<const Tokenizer> tokenizer_;
  Vocabulary features_;
  CauseNames causes_;
  FeatureCounts counts_;  // Empty during warm-up.
  std::optional<TokenAdmission> admission_;
  bool saw_text_ = false;  // Seed tokens then go through the tokeniser, as the rows' words do.
  // Snapshots share these copies until a name changes.
  mutable std::shared_ptr<const Vocabulary> shared_features_;
  mutable std::shared_ptr<const CauseNames> shared_causes_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_LEXICON_H_
