#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_HEADER_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_HEADER_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/input_options.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {

// How far down a header may be, below a title and other remarks.
inline constexpr size_t kMaxTitleRecords = 10;

// With fewer records than this, that a cell does not come again means nothing.
inline constexpr size_t kEnoughRecords = 8;

// Where a table starts among the records of its sample.
struct TableStart {
  size_t record = 0;
  // Whether that record names the columns. Unset when nothing speaks for or against it.
  std::optional<bool> is_header;
};

// `sample` has a record. Fails if the options name a column that no header has.
absl::StatusOr<TableStart> FindTableStart(const TableSample& sample, const InputOptions& options);

// The column called `name`, in any letter case.
std::optional<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name);

// Whether the cells from column `from` end in 0, 1, 2... or 1, 2, 3..., as made-up names do.
bool CountsUpward(const SampleRecord& record, size_t from = 0);

// Whether people commonly give `name` to a column of text, of ids, or of classes.
bool IsTextName(absl::string_view name);
bool IsIdName(absl::string_view name);
bool IsLabelName(absl::string_view name);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_HEADER_H_
