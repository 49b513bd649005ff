#ifndef BELIEFNET_CLIENT_FORMATS_ROW_READER_H_
#define BELIEFNET_CLIENT_FORMATS_ROW_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/formats/input_options.h"
#include "client/formats/spellings.h"

namespace beliefnet::formats {

// What the options and the rows read so far say about the features.
struct FeatureInfo {
  // The number of features: the declared one, or else one more than the largest id so far. It is 0
  // for tokens and text with an open vocabulary.
  uint32_t count = 0;
  // An option or a file's header gave `count`, so it does not depend on which ids occur.
  bool declared = false;
  // How the input writes feature id 0.
  uint32_t first_number = 0;
  // From --vocab or the header of a matrix. Empty, or `count` long.
  std::vector<std::string> names;
  // Of those names, the model's, and the items of the rows.
  Spellings spellings;

  // The name of the feature with `id`, counted from 0, or else its number as the input writes it.
  std::string NameOf(uint32_t id) const;
};

// What the options alone say about the features. Fails if they are wrong or contradict each other.
absl::StatusOr<FeatureInfo> FeaturesOfOptions(const InputOptions& options);

struct ReadReport {
  uint64_t rows = 0;
  uint64_t skipped_rows = 0;
  uint64_t skipped_files = 0;
  // Bytes as stored, for a progress bar. The total is 0 when an input is a pipe.
  uint64_t bytes_read = 0;
  uint64_t bytes_total = 0;
  // For the user, a sentence each: how a table was understood, and why the first few files and
  // rows were skipped.
  std::vector<std::string> notes;
};

// Streams the rows of files, folders and standard input, in order. All rows have one form: sparse
// ids counted from 0, tokens or text. Errors read "file:line: cause". Not thread-safe.
class RowReader {
 public:
  // `paths` are files, folders, which are read recursively in name order, or "-". Checks the
  // options and that every path exists.
  static absl::StatusOr<std::unique_ptr<RowReader>> Open(const std::vector<std::string>& paths,
                                                         const InputOptions& options);
  virtual ~RowReader() = default;

  // Replaces `rows` by the next batch and returns true, or returns false at the end of the input.
  // A batch ends at `max_rows`, at about a megabyte, or when a pipe falls silent. After a fifth of
  // a second of silence it may hold no rows at all, which lets the caller notice a signal.
  //
  // `rows.unlisted` is set only by a matrix, whose zeros mean absent. The rows before a malformed
  // one are handed over before the error is.
  virtual absl::StatusOr<bool> Read(size_t max_rows, v1::Rows& rows) = 0;

  virtual const FeatureInfo& features() const = 0;
  virtual const ReadReport& report() const = 0;
  // Whether an input is a pipe or a terminal, which may never end.
  virtual bool is_stream() const = 0;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_ROW_READER_H_
