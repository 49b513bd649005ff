#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_MARGINS_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_MARGINS_H_

// What people add around the rows of a table: units below the header, and totals at the end.

#include <cmath>

#include "absl/strings/string_view.h"
#include "client/formats/fields.h"

namespace beliefnet::formats {

// A dash, a rule, or a remark in brackets, which a row of units may have in any column.
inline bool IsFiller(absl::string_view cell) {
  return cell.find_first_not_of("-:=") == cell.npos ||
         (cell.front() == '(' && cell.back() == ')') || (cell.front() == '[' && cell.back() == ']');
}

// Whether `cell`, above a column of numbers, may be its unit: "kg", "%" or a filler.
inline bool IsUnit(absl::string_view cell) {
  constexpr size_t kLongestUnit = 12;
  return IsFiller(cell) || (cell.size() <= kLongestUnit && cell.front() != '#' &&
                            cell.find_first_of("0123456789") == cell.npos && !ParseTruth(cell));
}

inline bool IsTotalsLabel(absl::string_view cell) {
  return IsOneOf(cell, {"total", "total:", "totals", "grand total"});
}

// A common word too, so it labels totals only where the sums match.
inline constexpr absl::string_view kPandasTotalsLabel = "All";

// A spreadsheet may have rounded the total, or the cells that it adds up.
inline bool IsRoundedSum(double total, double sum) {
  return std::abs(total - sum) <= 0.005 * std::abs(sum) + 1e-9;
}

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_MARGINS_H_
