#ifndef BELIEFNET_SERVER_MODEL_ROW_PARSER_H_
#define BELIEFNET_SERVER_MODEL_ROW_PARSER_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "core/base/work_context.h"
#include "core/data/row_batch.h"
#include "core/data/token_admission.h"
#include "core/data/tokenizer.h"
#include "core/data/vocabulary.h"
#include "server/model/limits.h"

namespace beliefnet::server {

struct ParsedRows {
  struct Origin {
    uint32_t index = 0;  // The row's place in the request.
    uint32_t unknown_tokens = 0;
  };
  struct Rejection {
    uint32_t index = 0;
    absl::Status status;
  };

  // The good rows, and where each came from.
  RowBatch batch;
  std::vector<Origin> origins;
  // Their tokens that the vocabulary lacks, as views that last as long as the parser.
  std::vector<UnknownToken> unknown;
  // The names that an open vocabulary lacks and that they call absent or unobserved, unlike the
  // features that they do not list.
  std::vector<absl::string_view> mentioned;
  std::vector<Rejection> rejected;
};

// The number of rows, if the batch has a valid shape and size.
absl::StatusOr<size_t> CountRows(const v1::Rows& rows, const ModelLimits& limits);

// The caller's id for a row, or an empty string.
const std::string& RowId(const v1::Rows& rows, size_t index);

// Turns the rows of a request into ids. Text is split once, so a batch can be resolved again
// cheaply after the vocabulary has grown. The rows and the work context outlive it.
class RowParser {
 public:
  // Reads the rows `first` ... `last` - 1 of a batch that has passed CountRows.
  RowParser(const v1::Rows& rows, size_t first, size_t last, const Tokenizer& tokenizer,
            const ModelLimits& limits, const WorkContext& work);

  struct Names {
    const Vocabulary& features;
    const Vocabulary& causes;
    // Features come and go, so one that is not there may be called absent or unobserved.
    bool open = false;
  };

  ParsedRows Resolve(const Names& names) const;

 private:
  class RowBuilder;

  bool ResolveAtOnce(size_t num_features, ParsedRows& parsed) const;
  ParsedRows ResolveEach(size_t first, size_t last, const Names& names) const;

  const v1::Rows& rows_;
  size_t first_;
  size_t last_;
  ModelLimits limits_;
  const WorkContext& work_;
  // For each row of text, its tokens, each preceded by a byte that holds its length.
  std::vector<std::string> split_text_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MODEL_ROW_PARSER_H_
