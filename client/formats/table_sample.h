#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_SAMPLE_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_SAMPLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "client/formats/csv_splitter.h"
#include "client/formats/line_reader.h"

namespace beliefnet::formats {

struct SampleRecord {
  std::vector<std::string> cells;
  // The number of cells up to the last one that is not empty.
  size_t extent = 0;
  uint64_t line = 0;
  bool follows_blank = false;
  bool has_quote = false;

  size_t filled() const { return cells.size() - std::count(cells.begin(), cells.end(), ""); }
  // Empty past the end.
  absl::string_view cell(size_t column) const {
    return column < cells.size() ? absl::string_view(cells[column]) : absl::string_view();
  }
};

using SampleRecords = absl::Span<const SampleRecord>;

// The records in the head of a table, less blank and malformed ones.
struct TableSample {
  Dialect dialect;
  std::vector<SampleRecord> records;
  // Why a record is malformed, if one is.
  absl::Status error;
};

// The meaning of the option --separator, which is nothing when it is empty.
absl::StatusOr<std::optional<char>> ParseSeparator(const std::string& option);

// Splits `head` at `separator` if that is given, or else at the one that a "sep=;" line names, or
// else at whichever of tab, semicolon, comma and bar fits best. Numbers may also be parted by
// spaces. `usual` wins when none fits.
TableSample SampleTable(const Head& head, std::optional<char> separator, char usual);

inline constexpr absl::string_view kMissingInR = "NA";

// An empty cell, or NA and the like.
bool IsMissing(absl::string_view cell);
// A number, true or false. A decimal comma is read where the comma is not the separator.
std::optional<double> ParseCell(absl::string_view cell, Dialect dialect);
// Runs of letters parted by spaces. Scripts without spaces count a word for every two characters.
size_t CountWords(absl::string_view cell);

// Whether the cells are as short as the names of items.
bool HasShortCells(SampleRecords records);

// Whether no two of `records` have the same cell in `column`.
bool AllDiffer(SampleRecords records, size_t column);
// Whether `column` goes up by one from each record to the next. In a long table it may now and then
// fail to, as at a row of totals or where files were joined.
bool CountsByOne(SampleRecords records, size_t column);

// What a column of some records holds.
struct ColumnProfile {
  size_t numbers = 0;
  // Cells that are neither numbers nor missing, and the words in them.
  size_t others = 0;
  size_t words = 0;

  // A few bad cells leave a column numeric, so that each is reported with its line.
  bool numeric() const { return numbers >= others; }
  bool empty() const { return numbers + others == 0; }
  // Sentences or titles, rather than names or labels.
  bool prose() const { return !numeric() && 2 * words >= 5 * others; }
};

std::vector<ColumnProfile> ProfileColumns(SampleRecords records, size_t width, Dialect dialect);

struct Commonest {
  size_t value = 0;
  size_t records = 0;
};
// The commonest number of cells, or the commonest extent. The larger wins a tie.
Commonest CommonestWidth(SampleRecords records);
Commonest CommonestExtent(SampleRecords records);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_SAMPLE_H_
