#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_COLUMNS_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_COLUMNS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {

// The columns of a sample, once it is known where its rows start. It points into the sample.
struct TableColumns {
  // Null when there is none.
  const SampleRecord* header = nullptr;
  SampleRecords body;
  Dialect dialect;
  std::vector<ColumnProfile> profiles;
  std::optional<size_t> id_column;

  // Empty without a header.
  absl::string_view Name(size_t column) const;
  // Whether the first column has no name and values that differ, as the index of pandas and R.
  bool HasIndex() const { return header && Name(0).empty() && AllDiffer(body, 0); }
  // For a message: the names, or else the numbers from 1, of the first few of `columns`.
  std::string Shown(absl::Span<const size_t> columns) const;
  // Those that pass `test`, less the id column.
  std::vector<size_t> Where(absl::FunctionRef<bool(size_t column)> test) const;
  // The column that `option`, a value of `flag`, gives by name or number.
  absl::StatusOr<size_t> Of(const std::string& option, const char* flag) const;
};

// For a message: tabs, spaces or the character in quotes.
std::string SeparatorName(char separator);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_COLUMNS_H_
