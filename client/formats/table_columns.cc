#include "client/formats/table_columns.h"

#include "absl/strings/str_join.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/table_header.h"

namespace beliefnet::formats {

absl::string_view TableColumns::Name(size_t column) const {
  return header ? Trimmed(header->cell(column)) : "";
}

std::string TableColumns::Shown(absl::Span<const size_t> columns) const {
  const auto show = [this](std::string* out, size_t column) {
    *out += Name(column).empty() ? absl::StrCat(column + 1) : Quoted(Name(column));
  };
  return absl::StrJoin(columns.subspan(0, 8), ", ", show) + (columns.size() > 8 ? "..." : "");
}

std::vector<size_t> TableColumns::Where(absl::FunctionRef<bool(size_t)> test) const {
  std::vector<size_t> columns;
  for (size_t column = 0; column < profiles.size(); ++column) {
    if (column != id_column && test(column)) columns.push_back(column);
  }
  return columns;
}

absl::StatusOr<size_t> TableColumns::Of(const std::string& option, const char* flag) const {
  const std::optional<uint64_t> number = ParseWhole(option);
  if (number && *number >= 1 && *number <= profiles.size()) return *number - 1;
  if (!number && header) {
    if (const std::optional<size_t> column = FindColumn(header->cells, option)) return *column;
  }
  return Malformed(flag, " is ", Quoted(option), ", but the columns go from 1 to ", profiles.size(),
                   " when parted by ", SeparatorName(dialect.separator), " (--separator)");
}

std::string SeparatorName(char separator) {
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : Quoted(std::string(1, separator));
}

}  // namespace beliefnet::formats
