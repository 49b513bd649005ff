#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_LAYOUT_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/csv_splitter.h"
#include "client/formats/input_options.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {

enum class TableKind { kText, kMatrix, kBaskets };

struct TableLayout {
  TableKind kind = TableKind::kText;
  Dialect dialect;
  // Records that start before this line are titles, the header or units.
  uint64_t first_data_line = 0;
  // Empty when there is none.
  std::vector<std::string> header;
  // Whether a record that equals the header is the header again, as where files were joined.
  bool header_may_repeat = true;
  // Whether NA at the end of a basket fills the row, and is not an item.
  bool padded_by_r = false;
  // A record of text or of a matrix has at least this many cells, and nothing beyond the most.
  size_t fewest_cells = 0;
  size_t most_cells = 0;
  std::optional<size_t> id_column;
  // The columns of text, or of a matrix's features.
  std::vector<size_t> columns;
  // Those that a row of totals adds up, which in a matrix are the same.
  std::vector<size_t> number_columns;
  // What was decided, in a sentence for the user.
  std::string description;
};

// Whether the model has a feature of this name.
using IsFeature = absl::FunctionRef<absl::StatusOr<bool>(absl::string_view name)>;

// Works out what the options leave open, `kind` included when it is unset. Where the sample allows
// two readings, it fails with a message that names the option to give. `sample` has a record.
absl::StatusOr<TableLayout> DecideLayout(const TableSample& sample, std::optional<TableKind> kind,
                                         const InputOptions& options, IsFeature is_feature);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_LAYOUT_H_
