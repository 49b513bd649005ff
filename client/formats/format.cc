#include "client/formats/format.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/sparse_parsers.h"

namespace beliefnet::formats {
namespace {

struct KnownFormat {
  Format format;
  const char* name;
  // Each has a space after it.
  absl::string_view extensions;
};

constexpr KnownFormat kFormats[] = {
    {Format::kSvmlight, "svmlight", ".svm .svmlight .libsvm "},
    {Format::kUci, "uci", ".uci .docword "},
    {Format::kMatrixMarket, "mm", ".mm .mtx "},
    {Format::kLdac, "ldac", ".ldac .lda-c "},
    {Format::kVowpalWabbit, "vw", ".vw "},
    {Format::kMallet, "mallet", ".mallet "},
    {Format::kCsv, "csv", ".csv "},
    {Format::kTsv, "tsv", ".tsv .tab "},
    {Format::kMatrix, "matrix", ".matrix "},
    {Format::kBaskets, "baskets", ".baskets .basket "},
    {Format::kJsonLines, "jsonl", ".jsonl .ndjson .json "},
    {Format::kText, "text", ".text "},
};

// The pairs on a line of the shape "word 1:2 3:4", and whether the word is their number.
struct PairLine {
  size_t pairs = 0;
  bool counted = false;
};

std::optional<PairLine> AsPairLine(absl::string_view line) {
  line = line.substr(0, line.find('#'));
  const absl::string_view first = TakeWord(line);
  PairLine result;
  if (!first.empty() && !ParseNumber(first.substr(0, first.find_first_of(",:"))))
    return std::nullopt;
  for (absl::string_view word; !(word = TakeWord(line)).empty(); ++result.pairs) {
    const size_t colon = word.find(':');
    const absl::string_view id = word.substr(0, colon);
    if (colon == word.npos || (!ParseWhole(id) && !IsSvmlightKeyword(id))) return std::nullopt;
  }
  result.counted = ParseWhole(first) == result.pairs;
  return result;
}

bool HasOnlyNumbers(absl::string_view line) {
  return line.find_first_not_of("0123456789.eE+-,; \t\"") == line.npos &&
         line.find_first_of("0123456789") != line.npos && !ParseNumber(line);
}

bool IsJson(absl::string_view line) {
  return (absl::StartsWith(line, "{\"") || absl::StartsWith(line, "{ \"") ||
          absl::StartsWith(line, "[\"") || absl::StartsWith(line, "[{")) &&
         (line.back() == '}' || line.back() == ']');
}

bool IsVowpalWabbit(absl::string_view line) {
  const size_t bar = line.find('|');
  if (bar == line.npos || line.back() == '|') return false;  // The second is a Markdown table.
  absl::string_view before = line.substr(0, bar);
  const absl::string_view label = TakeWord(before);
  return label.empty() || label[0] == '\'' || ParseNumber(label);
}

// Prose has no tabs, and few commas or semicolons without a space after them.
bool HasCells(absl::string_view line) {
  // An id or a label, and then a cell of text.
  const size_t first = line.find_first_of(",; ");
  if (first < line.size() - 1 && line[first] != ' ' &&
      (line[first + 1] == '"' || absl::ascii_isalpha(line[first + 1]))) {
    return true;
  }
  size_t separators = 0, spaces = 0;
  for (size_t i = 0; i + 1 < line.size(); ++i) {
    separators += (line[i] == ',' || line[i] == ';') && line[i + 1] != ' ';
    spaces += line[i] == ' ';
  }
  return 4 * separators > spaces || absl::StrContains(line, '\t') ||
         absl::StrContains(line, "\",\"");
}

bool StartsLikeUci(const std::vector<absl::string_view>& lines) {
  if (lines.size() < 4 || !std::all_of(&lines[0], &lines[3], ParseWhole)) return false;
  return std::all_of(lines.begin() + 3, lines.end(), [](absl::string_view line) {
    return !TakeWord(line).empty() && !TakeWord(line).empty() && ParseNumber(Trimmed(line));
  });
}

absl::StatusOr<std::optional<Format>> FormatOfPairs(const std::vector<absl::string_view>& lines) {
  size_t shaped = 0, with_pairs = 0, counted = 0;
  for (const absl::string_view text : lines) {
    const std::optional<PairLine> line = AsPairLine(text);
    shaped += line.has_value();
    with_pairs += line && line->pairs > 0;
    counted += line && line->counted;
  }
  // A few lines of another shape are errors for the parser to report.
  if (with_pairs <= lines.size() - shaped || 2 * shaped <= lines.size()) return std::nullopt;
  if (counted < shaped) return Format::kSvmlight;
  if (counted >= 20) return Format::kLdac;
  return Malformed("each line starts with its number of pairs, which could also be a label; give ",
                   "--format ldac or --format svmlight");
}

}  // namespace

absl::StatusOr<std::optional<Format>> ParseFormat(const std::string& option) {
  if (option.empty()) return std::nullopt;
  for (const KnownFormat& known : kFormats) {
    if (absl::EqualsIgnoreCase(option, known.name)) return known.format;
  }
  return Malformed("--format is ", Quoted(option), "; give one of ", FormatNames());
}

std::string FormatNames() {
  return absl::StrJoin(kFormats, ", ", [](std::string* out, auto& known) { *out += known.name; });
}

uint32_t FirstNumber(Format format) {
  return format == Format::kLdac || format == Format::kVowpalWabbit ? 0 : 1;
}

const char* FormatName(Format format) {
  return std::find_if(std::begin(kFormats), std::end(kFormats),
                      [=](const KnownFormat& known) { return known.format == format; })
      ->name;
}

std::optional<Format> FormatOfPath(const std::string& path) {
  const std::filesystem::path name = WithoutArchiveSuffix(path);
  if (absl::StartsWith(name.filename().string(), "docword.")) return Format::kUci;
  if (!name.has_extension()) return std::nullopt;
  for (const KnownFormat& known : kFormats) {
    if (absl::StrContains(known.extensions, name.extension().string() + " ")) return known.format;
  }
  return std::nullopt;
}

absl::StatusOr<Format> FormatOfContent(const Head& head, const InputOptions& options) {
  std::vector<absl::string_view> lines;
  for (const Line& line : head.lines()) {
    if (!Trimmed(line.text).empty()) lines.push_back(Trimmed(line.text));
  }
  if (lines.empty()) return Format::kText;
  const auto most = [&](bool (*test)(absl::string_view)) {
    return 2 * static_cast<size_t>(std::count_if(lines.begin(), lines.end(), test)) > lines.size();
  };
  if (absl::StartsWithIgnoreCase(lines[0], "%%MatrixMarket")) return Format::kMatrixMarket;
  if (most(IsJson)) return Format::kJsonLines;
  if (!options.text_columns.empty() || !options.id_column.empty() || !options.separator.empty() ||
      options.header || !options.label_columns.empty()) {
    return Format::kCsv;
  }
  if (StartsLikeUci(lines)) return Format::kUci;
  const absl::StatusOr<std::optional<Format>> of_pairs = FormatOfPairs(lines);
  if (!of_pairs.ok()) return of_pairs.status();
  if (*of_pairs) return **of_pairs;
  if (most(HasOnlyNumbers)) return Format::kCsv;
  if (most(IsVowpalWabbit)) {
    return Malformed("most lines have a | near their start; give --format vw or --format text");
  }
  if (lines.size() >= 3 && most(HasCells)) {
    return Malformed("most lines have cells, like a table's; give --format csv, tsv, baskets or ",
                     "mallet, or --format text to read whole lines");
  }
  return Format::kText;
}

}  // namespace beliefnet::formats
