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

// R's write.table gives its column of row names no cell in the header. This adds an empty one.
void CompleteShortHeader(TableSample& sample);

// Whether the first of `records` is a header, whatever its names, above an index: it starts with an
// empty cell, below which the rows count up.
bool StartsWithIndexHeader(SampleRecords records);

// For a matrix whose first record has only numbers: whether these may name the columns, and
// whether a row below may have the same.
bool MayBeHeaderOfNumbers(SampleRecords records);
bool CouldBeRow(SampleRecords records);

// Whether the value of an option such as --id-column is "none", and whether it is a column.
bool IsNone(absl::string_view option);
inline bool GivesColumn(absl::string_view option) { return !option.empty() && !IsNone(option); }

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
