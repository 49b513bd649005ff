#include "client/formats/table_sample.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"

namespace beliefnet::formats {
namespace {

// Excel reads the separator from a first line such as "sep=;".
std::optional<char> DeclaredSeparator(const Line& line) {
  const bool declares = line.text.size() == 5 && absl::StartsWithIgnoreCase(line.text, "sep=");
  return declares ? std::optional(line.text[4]) : std::nullopt;
}

// How well a separator fits. Each field decides only if those before it are equal.
struct Fit {
  size_t split_records = 0;
  bool no_stray_quote = true;
  size_t records_of_one_width = 0;
  // Lines with a separator that has no space after it, as punctuation would.
  size_t tight_lines = 0;

  auto rank() const {
    return std::tie(split_records, no_stray_quote, records_of_one_width, tight_lines);
  }
};

struct Trial {
  TableSample sample;
  Fit fit;
};

Trial Split(absl::Span<const Line> lines, Dialect dialect) {
  Trial trial = {.sample = {.dialect = dialect}};
  CsvSplitter splitter(dialect);
  bool follows_blank = false;
  for (const Line& line : lines) {
    const auto is_tight = [&](char a, char b) {
      return a == dialect.separator && (a == '\t' || b != ' ');
    };
    trial.fit.tight_lines +=
        std::adjacent_find(line.text.begin(), line.text.end(), is_tight) != line.text.end();
    if (!CheckText(line.text).ok()) continue;
    const absl::StatusOr<bool> complete = splitter.Add(line);
    trial.sample.error.Update(complete.status());
    if (!complete.value_or(false)) continue;
    const bool is_remark = trial.sample.records.empty() && absl::StartsWith(line.text, "# ") &&
                           (splitter.extent() == 1 || dialect.separator == ' ');
    if (!splitter.blank() && !is_remark) {
      trial.sample.records.push_back({{splitter.cells().begin(), splitter.cells().end()},
                                      splitter.extent(),
                                      splitter.first_line(),
                                      follows_blank,
                                      splitter.quoted()});
      trial.fit.split_records += splitter.cells().size() > 1;
    }
    follows_blank = splitter.blank();
  }
  trial.sample.error.Update(splitter.Finish());
  trial.fit.no_stray_quote = !splitter.saw_stray_quote();
  trial.fit.records_of_one_width = CommonestWidth(trial.sample.records).records;
  return trial;
}

// Whether `cell` has the shape of 1.500.
bool MayBeGrouped(absl::string_view cell) {
  return cell.size() >= 5 && cell.size() <= 7 && cell[0] != '0' && cell[cell.size() - 4] == '.';
}

bool ShowsDecimalPoint(const SampleRecord& record) {
  return std::any_of(record.cells.begin(), record.cells.end(), [](const std::string& cell) {
    return absl::StrContains(cell, '.') && !MayBeGrouped(cell) && ParseNumber(cell);
  });
}

bool ShowsDecimalComma(const SampleRecord& record) {
  return std::any_of(record.cells.begin(), record.cells.end(), [](const std::string& cell) {
    return absl::StrContains(cell, ',') && ParseNumberWithDecimalComma(cell);
  });
}

// A TSV file has quoting only if it uses it, and uses it properly.
Trial SplitWithAnyQuoting(absl::Span<const Line> lines, char separator, bool whole_file) {
  Trial trial = Split(lines, {separator, /*quotes=*/true});
  if (separator != '\t') return trial;
  const bool has_quote = std::any_of(lines.begin(), lines.end(), [](const Line& line) {
    return absl::StrContains(line.text, '"');
  });
  const bool closed = trial.sample.error.ok() || !whole_file;
  if (has_quote && trial.fit.no_stray_quote && closed) return trial;
  return Split(lines, {.separator = separator, .quotes = false, .quotes_undecided = !has_quote});
}

Trial SplitAt(absl::Span<const Line> lines, char separator, bool whole_file) {
  Trial trial = SplitWithAnyQuoting(lines, separator, whole_file);
  const std::vector<SampleRecord>& records = trial.sample.records;
  if (separator == ',' || std::ranges::any_of(records, ShowsDecimalPoint)) return trial;
  Dialect& dialect = trial.sample.dialect;
  dialect.comma_is_decimal = std::ranges::any_of(records, ShowsDecimalComma);
  dialect.point_may_group = separator == ';';
  return trial;
}

bool MostCellsAreNumbers(const TableSample& sample) {
  size_t numbers = 0, cells = 0;
  for (const SampleRecord& record : sample.records) {
    cells += record.cells.size();
    for (const std::string& cell : record.cells) numbers += ParseNumber(cell).has_value();
  }
  const size_t header_cells = sample.records.size() > 1 ? sample.records[0].cells.size() : 0;
  return numbers > 0 && 10 * numbers >= 9 * (cells - header_cells);
}

template <typename Measure>
Commonest FindCommonest(SampleRecords records, Measure measure) {
  std::map<size_t, size_t> counts;
  for (const SampleRecord& record : records) ++counts[measure(record)];
  Commonest best;
  for (const auto& [value, count] : counts) {
    if (count >= best.records) best = {value, count};
  }
  return best;
}

}  // namespace

absl::StatusOr<std::optional<char>> ParseSeparator(const std::string& option) {
  if (option.empty()) return std::nullopt;
  if (absl::EqualsIgnoreCase(option, "tab") || option == "\\t") return '\t';
  if (absl::EqualsIgnoreCase(option, "space")) return ' ';
  if (option.size() == 1 && absl::ascii_isascii(option[0]) &&
      !absl::StrContains("\"\r\n", option[0])) {
    return option[0];
  }
  return Malformed("--separator is ", Quoted(option), "; give one character, tab or space");
}

TableSample SampleTable(const Head& head, std::optional<char> separator, char usual) {
  absl::Span<const Line> lines = head.lines();
  if (!lines.empty() && DeclaredSeparator(lines[0])) {
    separator = separator.value_or(*DeclaredSeparator(lines[0]));
    lines.remove_prefix(1);
  }
  Trial best = SplitAt(lines, separator.value_or(usual), !head.full());
  if (separator) return std::move(best.sample);
  // In a tie the rarer character wins, since it is the less likely to be there by chance.
  for (const char candidate : {'|', ',', ';', '\t'}) {
    const auto has_it = [=](const Line& line) { return absl::StrContains(line.text, candidate); };
    if (candidate == usual || std::none_of(lines.begin(), lines.end(), has_it)) continue;
    Trial trial = SplitAt(lines, candidate, !head.full());
    // Baskets may be mostly single items, but punctuation in a column of text parts nothing.
    const size_t split =
        HasShortCells(trial.sample.records) ? trial.fit.split_records : trial.fit.tight_lines;
    const bool common = 3 * split > trial.sample.records.size();
    const bool wins_tie = usual == ',' && candidate != '|';
    if (common &&
        (wins_tie ? trial.fit.rank() >= best.fit.rank() : trial.fit.rank() > best.fit.rank())) {
      best = std::move(trial);
    }
  }
  if (best.fit.split_records == 0) {
    Trial trial = SplitAt(lines, ' ', !head.full());
    if (trial.fit.split_records > 0 && MostCellsAreNumbers(trial.sample)) best = std::move(trial);
  }
  return std::move(best.sample);
}

bool IsMissing(absl::string_view cell) {
  return IsOneOf(cell, {"", "?", "na", "n/a", "#n/a", "nan", "null"});
}

std::optional<double> ParseCell(absl::string_view cell, Dialect dialect) {
  cell = Trimmed(cell);
  if (dialect.point_may_group && MayBeGrouped(cell) && ParseNumber(cell)) return std::nullopt;
  const std::optional<double> number =
      dialect.separator == ',' ? ParseNumber(cell)
                               : ParseNumberWithDecimalComma(cell, dialect.comma_is_decimal);
  if (number) return number;
  return ParseTruth(cell);
}

size_t CountWords(absl::string_view cell) {
  const std::string spaced = absl::StrReplaceAll(cell, {{kNoBreakSpace, " "}});
  cell = spaced;
  size_t words = 0;
  for (absl::string_view word; !(word = TakeWord(cell)).empty();) {
    // Characters from U+0E00, where Thai starts, have a first byte from E0.
    const size_t wide =
        std::count_if(word.begin(), word.end(), [](unsigned char byte) { return byte >= 0xE0; });
    const bool has_letter = std::any_of(word.begin(), word.end(), [](unsigned char byte) {
      return absl::ascii_isalpha(byte) || byte >= 0x80;
    });
    words += std::max<size_t>(has_letter, wide / 2);
  }
  return words;
}

bool HasShortCells(SampleRecords records) {
  size_t cells = 0, words = 0;
  for (const SampleRecord& record : records) {
    cells += record.extent;
    for (const std::string& cell : record.cells) words += CountWords(cell);
  }
  return words <= 3 * cells;
}

bool AllDiffer(SampleRecords records, size_t column) {
  absl::flat_hash_set<absl::string_view> seen;
  return std::ranges::all_of(
      records, [&](const SampleRecord& record) { return seen.insert(record.cell(column)).second; });
}

bool CountsByOne(SampleRecords records, size_t column) {
  size_t steps = 0;
  for (size_t i = 1; i < records.size(); ++i) {
    const std::optional<double> before = ParseNumber(records[i - 1].cell(column));
    steps += before && ParseNumber(records[i].cell(column)) == *before + 1;
  }
  return steps > 0 && 10 * steps >= 9 * (records.size() - 1);
}

std::vector<ColumnProfile> ProfileColumns(SampleRecords records, size_t width, Dialect dialect) {
  dialect.point_may_group = false;  // Either way it is a number.
  std::vector<ColumnProfile> profiles(width);
  for (const SampleRecord& record : records) {
    for (size_t column = 0; column < std::min(width, record.extent); ++column) {
      const std::string& cell = record.cells[column];
      if (ParseCell(cell, dialect)) {
        ++profiles[column].numbers;
      } else if (!IsMissing(cell)) {
        ++profiles[column].others;
        profiles[column].words += CountWords(cell);
      }
    }
  }
  return profiles;
}

Commonest CommonestWidth(SampleRecords records) {
  return FindCommonest(records, [](const SampleRecord& record) { return record.cells.size(); });
}

Commonest CommonestExtent(SampleRecords records) {
  return FindCommonest(records, [](const SampleRecord& record) { return record.extent; });
}

}  // namespace beliefnet::formats
