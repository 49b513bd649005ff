#include "client/formats/table_header.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"

namespace beliefnet::formats {
namespace {

// Whether `cell`, which is not in `column` of `body`, is unlike the cells that are: a new value
// above a few labels that keep coming, or far fewer words than any sentence below has.
bool StandsApart(absl::string_view cell, SampleRecords body, size_t column, bool prose) {
  absl::flat_hash_set<absl::string_view> values;
  size_t filled = 0, as_short = 0;
  const size_t words = CountWords(cell);
  for (const SampleRecord& record : body) {
    if (record.cell(column).empty()) continue;
    ++filled;
    values.insert(record.cell(column));
    as_short += CountWords(record.cell(column)) < 2 * words;
  }
  const bool labels_below = 20 * values.size() <= filled;  // Each comes 20 times on average.
  const bool short_as_a_name = words <= (filled < 20 ? 1 : 3);
  const bool longer_below = prose && 50 * as_short < filled;  // All but 2% of them.
  return filled > 0 && (labels_below || (short_as_a_name && longer_below));
}

// Weighs the first of `records` against the others, a vote for each column.
std::optional<bool> LooksLikeHeader(SampleRecords records, Dialect dialect) {
  const SampleRecord& first = records[0];
  if (first.cell(0).empty() && CountsUpward(first, 1)) return true;  // As pandas writes it.
  const SampleRecords body = records.subspan(1);
  const std::vector<ColumnProfile> profiles = ProfileColumns(body, first.extent, dialect);
  // A whole header comes again where files were joined.
  std::vector<const SampleRecord*> others;
  for (const SampleRecord& record : body) {
    if (record.cells != first.cells) others.push_back(&record);
  }
  size_t names = 0, data = 0;
  for (size_t column = 0; column < first.extent; ++column) {
    const absl::string_view cell = Trimmed(first.cells[column]);
    if (IsMissing(cell)) continue;
    const auto repeats_cell = [&](const SampleRecord* other) {
      return other->cell(column) == cell;
    };
    if (ParseCell(cell, dialect) || std::any_of(others.begin(), others.end(), repeats_cell)) {
      ++data;
    } else if (IsTextName(cell) || IsIdName(cell) || IsOneOf(cell, {"label", "name"})) {
      return true;
    } else if (!body.empty() && profiles[column].numeric()
                   ? ParseCell(body[0].cell(column), dialect).has_value()
                   : StandsApart(cell, body, column, profiles[column].prose())) {
      ++names;
    } else {
      // Names are short, so a long sentence outvotes several of them.
      data += CountWords(cell) > 10 ? 3 : CountWords(cell) > 2;
    }
  }
  if (names > data) return true;
  // One odd cell among data is a fault to report, and must not make its row vanish as a header.
  return data > 3 * names ? std::optional(false) : std::nullopt;
}

// Whether the records before `index` could be a title.
bool FollowsTitle(SampleRecords records, size_t index) {
  const size_t filled = records[index].filled();
  return records[index].follows_blank ||
         std::all_of(records.begin(), records.begin() + index,
                     [=](const SampleRecord& record) { return record.filled() < filled; });
}

absl::StatusOr<TableStart> FindNamedHeader(SampleRecords top,
                                           const std::vector<std::string>& names) {
  for (size_t index = 0; index < top.size(); ++index) {
    const auto has = [&](const std::string& name) { return FindColumn(top[index].cells, name); };
    if (std::all_of(names.begin(), names.end(), has)) return TableStart{index, true};
  }
  const auto& missing = *std::find_if(names.begin(), names.end(), [&](const std::string& name) {
    return !FindColumn(top[0].cells, name);
  });
  const auto shown = absl::MakeConstSpan(top[0].cells).subspan(0, 12);
  return Malformed(
      "no column is called ", Quoted(missing), "; the first row reads ",
      absl::StrJoin(shown, ", ",
                    [](std::string* out, const std::string& cell) { out->append(Quoted(cell)); }),
      ". A column may also be given by its number from 1");
}

// How many cells of the first record are whole numbers above 1 and above all in unlike records. The
// first column does not count, since it may hold ids.
size_t CountOutsizedCells(SampleRecords records) {
  const SampleRecord& first = records[0];
  double largest = 1;
  for (const SampleRecord& record : records) {
    if (record.cells == first.cells) continue;
    for (size_t column = 1; column < record.extent; ++column) {
      largest = std::max(largest, ParseNumberWithDecimalComma(record.cells[column]).value_or(0));
    }
  }
  return std::count_if(first.cells.begin() + 1, first.cells.end(), [=](const std::string& cell) {
    return static_cast<double>(ParseWhole(cell).value_or(0)) > largest;
  });
}

bool IsNumber(const std::string& cell) { return ParseNumber(cell).has_value(); }

}  // namespace

absl::StatusOr<TableStart> FindTableStart(const TableSample& sample, const InputOptions& options) {
  const SampleRecords records = sample.records;
  const SampleRecords top = records.subspan(0, kMaxTitleRecords);
  std::vector<std::string> names = options.text_columns;
  if (GivesColumn(options.id_column)) names.push_back(options.id_column);
  for (const std::string& name : options.label_columns) {
    if (GivesColumn(name)) names.push_back(name);
  }
  std::erase_if(names, [](const std::string& name) { return name.empty() || ParseWhole(name); });
  if (!names.empty()) {
    if (options.header == false) return Malformed("with --no-header, give columns by number");
    return FindNamedHeader(top, names);
  }
  if (options.header == false) return TableStart{0, false};

  const size_t usual_extent = CommonestExtent(records).value;
  for (size_t index = 0; index < top.size(); ++index) {
    if (top[index].extent < usual_extent || !FollowsTitle(records, index)) continue;
    if (LooksLikeHeader(records.subspan(index), sample.dialect) == true) {
      return TableStart{index, true};
    }
  }
  // Without a header, only a blank line shows where a title ends.
  size_t start = 0;
  while (start < top.size() && top[start].extent == 1) ++start;
  if (start == top.size() || !top[start].follows_blank || usual_extent == 1) start = 0;
  return TableStart{start, options.header
                               ? options.header
                               : LooksLikeHeader(records.subspan(start), sample.dialect)};
}

void CompleteShortHeader(TableSample& sample) {
  SampleRecord& first = sample.records[0];
  const SampleRecords body = SampleRecords(sample.records).subspan(1);
  const size_t width = first.cells.size() + 1;
  const auto fits = [=](const SampleRecord& record) { return record.cells.size() == width; };
  if (body.empty() || !std::ranges::all_of(body, fits) || first.filled() < first.cells.size() ||
      std::ranges::any_of(first.cells, IsNumber) || !AllDiffer(body, 0)) {
    return;
  }
  const std::vector<ColumnProfile> profiles = ProfileColumns(body, width, sample.dialect);
  if (profiles.back().empty()) return;
  // A cell too many may also come of a comma in a text or a number, or of a name left out.
  const bool quoted_as_by_r = first.has_quote && body[0].has_quote && CountsByOne(body, 0);
  const bool named_rows_of_numbers =
      sample.dialect.separator != ',' && !IsIdName(first.cell(0)) &&
      (profiles[0].numbers == 0 || (body.size() > 2 && CountsByOne(body, 0))) &&
      std::all_of(profiles.begin() + 1, profiles.end(), [](auto& p) { return p.others == 0; });
  if (!quoted_as_by_r && !named_rows_of_numbers) return;
  first.cells.insert(first.cells.begin(), "");
  ++first.extent;
}

bool StartsWithIndexHeader(SampleRecords records) {
  const SampleRecord& first = records[0];
  const absl::flat_hash_set<absl::string_view> names(first.cells.begin(), first.cells.end());
  return first.cell(0).empty() && names.size() == first.extent && records.size() > 3 &&
         CountsByOne(records.subspan(1), 0);
}

bool MayBeHeaderOfNumbers(SampleRecords records) {
  const SampleRecord& first = records[0];
  if (first.extent < 3) return false;
  const bool counts = CountsUpward(first) && ParseWhole(first.cells[1]) <= uint64_t{2};
  if (counts && first.extent > 3) return true;
  return records.size() >= kEnoughRecords &&
         CountOutsizedCells(records) >= (counts ? 1 : first.extent - 1);
}

bool CouldBeRow(SampleRecords records) {
  return std::ranges::all_of(records[0].cells, IsNumber) && CountOutsizedCells(records) == 0;
}

bool IsNone(absl::string_view option) { return absl::EqualsIgnoreCase(option, "none"); }

std::optional<size_t> FindColumn(const std::vector<std::string>& header, absl::string_view name) {
  auto found = std::find(header.begin(), header.end(), name);
  if (found == header.end()) {
    found = std::find_if(header.begin(), header.end(), [=](const std::string& cell) {
      return absl::EqualsIgnoreCase(Trimmed(cell), name);
    });
  }
  return found == header.end() ? std::nullopt : std::optional<size_t>(found - header.begin());
}

bool CountsUpward(const SampleRecord& record, size_t from) {
  for (const size_t base : {0, 1}) {
    size_t column = from;
    while (column < record.extent &&
           absl::EndsWith(record.cells[column], absl::StrCat(column - from + base))) {
      ++column;
    }
    if (column == record.extent && column >= from + 3) return true;
  }
  return false;
}

bool IsTextName(absl::string_view name) {
  return IsOneOf(name, {"text", "body", "content", "document", "message", "description", "abstract",
                        "title", "subject", "summary", "review", "comment", "sentence"});
}

bool IsIdName(absl::string_view name) {
  return IsOneOf(name, {"id", "docid", "userid", "customerid", "orderid", "transactionid",
                        "unnamed: 0"}) ||
         absl::EndsWithIgnoreCase(name, "_id") || absl::EndsWithIgnoreCase(name, " id");
}

bool IsLabelName(absl::string_view name) {
  const absl::string_view last_word = name.substr(name.find_last_of(" _.") + 1);
  return IsOneOf(name, {"class", "target", "category", "outcome"}) ||
         IsOneOf(last_word, {"label", "labels"});
}

}  // namespace beliefnet::formats
