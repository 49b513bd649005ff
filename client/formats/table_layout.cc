#include "client/formats/table_layout.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/formats/basket_header.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"
#include "client/formats/table_margins.h"

namespace beliefnet::formats {
namespace {

// A matrix with more columns than this may have one for each word of a language, "class" included.
constexpr size_t kVocabularyColumns = 100;

absl::Status UnclearKind() {
  return Malformed("cannot tell what this table holds; give --text-column for text, --format ",
                   "matrix for a column for each feature, or --format baskets for lists of items");
}

absl::Status UnclearHeader() {
  return Malformed("cannot tell whether the first row names the columns; give --header or ",
                   "--no-header");
}

// Items turn up in any column, while the values of a table keep to their own.
bool CellsWander(SampleRecords records) {
  absl::flat_hash_map<absl::string_view, size_t> first_column;
  size_t cells = 0, wandering = 0;
  for (const SampleRecord& record : records) {
    for (size_t column = 0; column < record.extent; ++column, ++cells) {
      if (record.cells[column].empty()) return false;
      wandering += first_column.try_emplace(record.cells[column], column).first->second != column;
    }
  }
  return 10 * wandering > cells;
}

// A basket seldom has an item twice, while a row of a matrix has its zeros and ones many times.
bool CellsRepeat(SampleRecords records) {
  const size_t repeating = std::ranges::count_if(records, [](const SampleRecord& record) {
    const auto first = record.cells.begin();
    return absl::flat_hash_set<absl::string_view>(first, first + record.extent).size() <
           record.extent;
  });
  return 4 * repeating >= records.size();
}

// Whether the records are pairs of a basket's id and one of its items.
bool HasOneItemALine(SampleRecords records, size_t id_column) {
  const auto same_id = [=](auto& a, auto& b) { return a.cell(id_column) == b.cell(id_column); };
  return std::all_of(records.begin(), records.end(), [](auto& row) { return row.extent <= 2; }) &&
         std::adjacent_find(records.begin(), records.end(), same_id) != records.end();
}

std::string SeparatorName(char separator) {
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : Quoted(std::string(1, separator));
}

class LayoutFinder {
 public:
  LayoutFinder(const TableSample& sample, TableStart start, const InputOptions& options,
               IsFeature is_feature)
      : records_(sample.records), start_(start), options_(options), is_feature_(is_feature) {
    layout_.dialect = sample.dialect;
    Profile();
  }

  absl::StatusOr<TableLayout> Find(std::optional<TableKind> kind) {
    if (!kind) {
      ASSIGN_OR_RETURN(kind, DecideKind());
    }
    layout_.kind = *kind;
    RETURN_IF_ERROR(kind == TableKind::kText     ? FindText()
                    : kind == TableKind::kMatrix ? FindMatrix()
                                                 : FindBaskets());
    if (layout_.id_column) Describe(", ids from column ", ColumnName(*layout_.id_column));
    Describe(", parted by ", SeparatorName(layout_.dialect.separator));
    if (layout_.header.empty()) {
      Describe(", with no header");
    } else {
      Describe(", below the header on line ", first().line);
    }
    if (has_units_) Describe(" and the units on line ", layout_.first_data_line - 1);
    return layout_;
  }

 private:
  const SampleRecord& first() const { return records_[start_.record]; }
  bool has_header() const { return start_.is_header.value_or(false); }
  SampleRecords body() const { return records_.subspan(start_.record + has_header() + has_units_); }
  absl::string_view Name(size_t column) const {
    return has_header() ? Trimmed(first().cell(column)) : "";
  }
  std::string ColumnName(size_t column) const {
    return Name(column).empty() ? absl::StrCat(column + 1) : Quoted(Name(column));
  }
  std::string ColumnNames(absl::Span<const size_t> columns) const {
    const auto name = [this](std::string* out, size_t column) { *out += ColumnName(column); };
    return absl::StrJoin(columns.subspan(0, 8), ", ", name) + (columns.size() > 8 ? "..." : "");
  }
  template <typename... Parts>
  void Describe(const Parts&... parts) {
    absl::StrAppend(&layout_.description, parts...);
  }
  template <typename Test>
  std::vector<size_t> ColumnsWhere(Test test) const {
    std::vector<size_t> columns;
    for (size_t column = 0; column < profiles_.size(); ++column) {
      if (column != layout_.id_column && test(column)) columns.push_back(column);
    }
    return columns;
  }

  void Profile() {
    const size_t width = has_header() ? first().cells.size() : CommonestWidth(body()).value;
    profiles_ = ProfileColumns(body(), width, layout_.dialect);
  }

  absl::StatusOr<size_t> ColumnOf(const std::string& option, const char* flag) const {
    const std::optional<uint64_t> number = ParseWhole(option);
    if (!number) {
      if (const std::optional<size_t> column = FindColumn(first().cells, option)) return *column;
    } else if (*number >= 1 && *number <= profiles_.size()) {
      return *number - 1;
    }
    return Malformed(flag, " is ", Quoted(option), ", but the columns go from 1 to ",
                     profiles_.size(), " when parted by ", SeparatorName(layout_.dialect.separator),
                     " (--separator)");
  }

  // Whether the first row has words above the numbers, and says nothing anywhere else.
  bool StartsWithUnits() const {
    if (body().size() < 2 || body()[0].extent > profiles_.size()) return false;
    bool has_unit = false;
    for (size_t column = 0; column < body()[0].extent; ++column) {
      const absl::string_view cell = body()[0].cell(column);
      const bool above_numbers = profiles_[column].numeric();
      if (!(above_numbers ? IsUnit(cell) : IsFiller(cell))) return false;
      has_unit = has_unit || (above_numbers && !IsMissing(cell));
    }
    return has_unit;
  }

  // Fixes where the rows start, and takes the id column from the options.
  absl::Status Settle(bool is_header) {
    start_.is_header = is_header;
    Profile();
    if (is_header) layout_.header = first().cells;
    layout_.first_data_line = first().line + is_header;
    if (is_header && layout_.kind != TableKind::kBaskets && StartsWithUnits()) {
      layout_.first_data_line = body()[0].line + 1;
      has_units_ = true;
      Profile();
    }
    layout_.most_cells = profiles_.size();
    layout_.fewest_cells = is_header ? first().extent : CommonestExtent(body()).value;
    if (!options_.id_column.empty()) {
      ASSIGN_OR_RETURN(layout_.id_column, ColumnOf(options_.id_column, "--id-column"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TableKind> DecideKind() const {
    if (!options_.text_columns.empty()) return TableKind::kText;
    if (!options_.label_columns.empty()) return TableKind::kMatrix;
    const size_t numeric = ColumnsWhere([&](size_t i) {
                             return profiles_[i].numeric() && !profiles_[i].empty();
                           }).size();
    const size_t others = ColumnsWhere([&](size_t i) {
                            return !profiles_[i].numeric() && !IsIdName(Name(i));
                          }).size();
    const bool prose = !ColumnsWhere([&](size_t i) { return profiles_[i].prose(); }).empty();
    const bool named_text = !ColumnsWhere([&](size_t i) {
                               return IsTextName(Name(i)) && profiles_[i].numbers == 0;
                             }).empty();
    if (named_text && (prose || numeric < 3)) return TableKind::kText;

    // Baskets differ in length: a quarter of them or more are not of the commonest.
    const size_t rows = body().size();
    const bool ragged = 4 * CommonestWidth(body()).records < 3 * rows;
    const bool padded = 4 * CommonestExtent(body()).records < 3 * rows && CellsWander(body()) &&
                        (others > 0 || !CellsRepeat(body()));
    if (ragged || padded) {
      // Numbers could be items, or a matrix with gaps.
      const bool clear = others > 0 || (ragged && !has_header() && rows >= kEnoughRecords);
      if (clear && HasShortCells(body())) return TableKind::kBaskets;
      return UnclearKind();
    }
    // In a basket or two, one item of three words is no sign of text.
    const auto has_sentences = [&](size_t i) {
      return profiles_[i].words > 3 * profiles_[i].others;
    };
    if (prose && rows < kEnoughRecords && !has_header() && ColumnsWhere(has_sentences).empty()) {
      return UnclearKind();
    }
    // Text may come with a few scores, and a matrix with a few columns of words.
    if (prose ? numeric < 10 : others == 1 && profiles_.size() == 1) return TableKind::kText;
    const bool only_row_names = others == 1 && !profiles_[0].numeric() && numeric >= 2;
    if (!prose && (only_row_names || numeric >= 3 * others)) return TableKind::kMatrix;
    return UnclearKind();
  }

  absl::Status FindText() {
    if (!start_.is_header) return UnclearHeader();
    RETURN_IF_ERROR(Settle(*start_.is_header));
    for (const std::string& option : options_.text_columns) {
      ASSIGN_OR_RETURN(layout_.columns.emplace_back(), ColumnOf(option, "--text-column"));
    }
    if (layout_.columns.empty()) RETURN_IF_ERROR(ChooseTextColumn());
    if (!layout_.id_column) layout_.id_column = FindColumn(layout_.header, "id");
    layout_.number_columns = ColumnsWhere([&](size_t i) { return profiles_[i].numeric(); });
    const bool joined = layout_.columns.size() > 1;
    Describe(joined ? "text from columns " : "text from column ", ColumnNames(layout_.columns),
             joined && options_.text_columns.empty() ? " (--text-column chooses)" : "");
    return absl::OkStatus();
  }

  absl::Status ChooseTextColumn() {
    std::vector<size_t>& columns = layout_.columns;
    columns = ColumnsWhere([&](size_t i) { return absl::EqualsIgnoreCase(Name(i), "text"); });
    if (columns.empty()) {
      columns = ColumnsWhere([&](size_t i) { return profiles_[i].prose() || IsTextName(Name(i)); });
    }
    if (profiles_.size() == 1) columns = {0};
    if (columns.size() == 1) return absl::OkStatus();
    if (columns.empty()) return UnclearKind();
    // A title and a body belong together, but a column of a few words may be names or addresses.
    const auto is_clearly_text = [&](size_t i) {
      return IsTextName(Name(i)) || profiles_[i].words >= 4 * profiles_[i].others;
    };
    if (std::all_of(columns.begin(), columns.end(), is_clearly_text)) return absl::OkStatus();
    return Malformed("columns ", ColumnNames(columns),
                     " may all hold text; give --text-column for ",
                     "the one to read, or once for each to join them");
  }

  absl::Status FindMatrix() {
    if (!options_.header && !has_header() && CountsUpward(first()) && first().extent > 3 &&
        ParseWhole(first().cells[1]) <= uint64_t{2}) {
      return UnclearHeader();
    }
    // Without rows below it, a record of names has no numbers to differ from.
    const bool names = !start_.is_header && !ParseCell(first().cell(1), layout_.dialect) &&
                       !IsMissing(first().cell(1));
    RETURN_IF_ERROR(Settle(has_header() || names));
    if (!layout_.id_column) layout_.id_column = FindRowNames();
    // Spreadsheets leave empty columns at the right.
    while (!profiles_.empty() && profiles_.back().empty() && Name(profiles_.size() - 1).empty() &&
           first().cell(profiles_.size() - 1).empty()) {
      profiles_.pop_back();
    }
    layout_.most_cells = layout_.fewest_cells = profiles_.size();
    layout_.columns = ColumnsWhere([&](size_t i) { return profiles_[i].numeric(); });
    ASSIGN_OR_RETURN(const std::vector<size_t> labels, FindLabels());
    const auto is_label = [&](size_t i) { return std::count(labels.begin(), labels.end(), i) > 0; };
    std::erase_if(layout_.columns, is_label);
    layout_.number_columns = layout_.columns;
    if (layout_.columns.empty()) {
      return Malformed("no column holds numbers when parted by ",
                       SeparatorName(layout_.dialect.separator),
                       "; are --format and --separator right?");
    }
    Describe("a matrix of ", layout_.columns.size(), " features");
    if (!labels.empty()) {
      Describe(", leaving out the labels in column ", ColumnNames(labels),
               options_.label_columns.empty() ? " (--label-column none keeps them)" : "");
    }
    const auto others =
        ColumnsWhere([&](size_t i) { return !profiles_[i].numeric() && !is_label(i); });
    if (others.empty()) return absl::OkStatus();
    // Leaving a column out would silently renumber those after it.
    if (!has_header() && others[0] > layout_.columns[0] && others[0] < layout_.columns.back()) {
      return Malformed("column ", others[0] + 1, " does not hold numbers; if it names the rows, ",
                       "give --id-column");
    }
    Describe(", leaving out the words in column ", ColumnNames(others));
    return absl::OkStatus();
  }

  // Class labels stand before or after the features. Among them, the name may be a feature's.
  absl::StatusOr<std::vector<size_t>> FindLabels() const {
    std::vector<size_t> labels;
    for (const std::string& option : options_.label_columns) {
      if (absl::EqualsIgnoreCase(option, "none")) continue;
      ASSIGN_OR_RETURN(labels.emplace_back(), ColumnOf(option, "--label-column"));
    }
    if (!options_.label_columns.empty()) return labels;
    const std::vector<size_t>& numbers = layout_.columns;
    for (const size_t column : numbers) {
      const bool at_edge = column == numbers.front() || column == numbers.back();
      if (!IsLabelName(Name(column)) && !(at_edge && IsResponse(column))) continue;
      ASSIGN_OR_RETURN(const bool is_feature, is_feature_(Name(column)));
      if (is_feature || (!at_edge && numbers.size() > kVocabularyColumns)) continue;
      if (!at_edge) {
        return Malformed("line ", first().line, ": column ", ColumnName(column), " may hold class ",
                         "labels; give --label-column with its name to leave it out, or ",
                         "--label-column none if it is a feature");
      }
      labels.push_back(column);
    }
    return labels;
  }

  // The y beside x1, x2 and so on.
  bool IsResponse(size_t column) const {
    const absl::string_view beside = Name(column == layout_.columns[0] ? column + 1 : column - 1);
    return absl::EqualsIgnoreCase(Name(column), "y") && !beside.empty() &&
           absl::ascii_isdigit(beside.back());
  }

  // A column whose name and distinct values mark it as ids, or else words at the left.
  std::optional<size_t> FindRowNames() const {
    for (size_t column = 0; has_header() && column < profiles_.size(); ++column) {
      if (!IsIdName(Name(column)) && (column > 0 || !Name(0).empty())) continue;
      absl::flat_hash_set<absl::string_view> values;
      for (const SampleRecord& record : body()) values.insert(record.cell(column));
      if (values.size() == body().size() && (column == 0 || values.size() > 2)) return column;
    }
    return profiles_[0].numeric() ? std::nullopt : std::optional<size_t>(0);
  }

  absl::Status FindBaskets() {
    // FindTableStart has found the header if an option names a column of it.
    bool is_header = !options_.id_column.empty() && !ParseWhole(options_.id_column);
    if (!is_header) {
      start_.record = 0;
      ASSIGN_OR_RETURN(is_header,
                       options_.header ? *options_.header : StartsWithBasketHeader(records_));
    }
    RETURN_IF_ERROR(Settle(is_header));
    if (!layout_.id_column && IsBasketIdName(Name(0))) layout_.id_column = 0;
    if (layout_.id_column && HasOneItemALine(body(), *layout_.id_column)) {
      return Malformed("the ids in column ", ColumnName(*layout_.id_column), " repeat, with one ",
                       "item on each line; put all items of a basket on one line");
    }
    if (options_.separator.empty() && records_.size() >= kEnoughRecords &&
        std::all_of(records_.begin(), records_.end(), [](auto& row) { return row.extent <= 1; }) &&
        profiles_[0].words > 2 * records_.size()) {
      return Malformed("no line has a comma; if spaces part the items, give --separator space");
    }
    Describe("baskets of items");
    return absl::OkStatus();
  }

  const SampleRecords records_;
  TableStart start_;
  const InputOptions& options_;
  const IsFeature is_feature_;
  bool has_units_ = false;
  std::vector<ColumnProfile> profiles_;
  TableLayout layout_;
};

}  // namespace

absl::StatusOr<TableLayout> DecideLayout(const TableSample& sample, std::optional<TableKind> kind,
                                         const InputOptions& options, IsFeature is_feature) {
  ASSIGN_OR_RETURN(const TableStart start, FindTableStart(sample, options));
  return LayoutFinder(sample, start, options, is_feature).Find(kind);
}

}  // namespace beliefnet::formats
