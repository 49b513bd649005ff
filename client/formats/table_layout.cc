#include "client/formats/table_layout.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"

namespace beliefnet::formats {
namespace {

// With fewer records than this, that a cell does not come again means nothing.
constexpr size_t kEnoughRecords = 8;

absl::Status UnclearKind() {
  return Malformed("cannot tell what this table holds; give --text-column for text, --format ",
                   "matrix for a column for each feature, or --format baskets for lists of items");
}

absl::Status UnclearHeader() {
  return Malformed("cannot tell whether the first row names the columns; give --header or ",
                   "--no-header");
}

bool AnyCellRecurs(const SampleRecord& first, SampleRecords others) {
  const absl::flat_hash_set<absl::string_view> cells(first.cells.begin(), first.cells.end());
  return std::any_of(others.begin(), others.end(), [&](const SampleRecord& record) {
    return std::any_of(record.cells.begin(), record.cells.end(), [&](const std::string& cell) {
      return !cell.empty() && cells.contains(cell);
    });
  });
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

std::string SeparatorName(char separator) {
  if (separator == '\t') return "tabs";
  return separator == ' ' ? "spaces" : Quoted(std::string(1, separator));
}

class LayoutFinder {
 public:
  LayoutFinder(const TableSample& sample, TableStart start, const InputOptions& options)
      : records_(sample.records), start_(start), options_(options) {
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
    return layout_;
  }

 private:
  const SampleRecord& first() const { return records_[start_.record]; }
  bool has_header() const { return start_.is_header.value_or(false); }
  SampleRecords body() const { return records_.subspan(start_.record + has_header()); }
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

  // Fixes where the rows start, and takes the id column from the options.
  absl::Status Settle(bool is_header) {
    start_.is_header = is_header;
    Profile();
    if (is_header) layout_.header = first().cells;
    layout_.first_data_line = first().line + is_header;
    layout_.most_cells = profiles_.size();
    layout_.fewest_cells = is_header ? first().extent : CommonestExtent(body()).value;
    if (!options_.id_column.empty()) {
      ASSIGN_OR_RETURN(layout_.id_column, ColumnOf(options_.id_column, "--id-column"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TableKind> DecideKind() const {
    if (!options_.text_columns.empty()) return TableKind::kText;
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

    const size_t rows = body().size();
    const bool ragged = 4 * CommonestWidth(body()).records < 3 * rows;
    const bool padded = 4 * CommonestExtent(body()).records < 3 * rows && CellsWander(body());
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
    if (layout_.columns.empty()) {
      return Malformed("no column holds numbers when parted by ",
                       SeparatorName(layout_.dialect.separator),
                       "; are --format and --separator right?");
    }
    Describe("a matrix of ", layout_.columns.size(), " features");
    const auto others = ColumnsWhere([&](size_t i) { return !profiles_[i].numeric(); });
    if (others.empty()) return absl::OkStatus();
    // Leaving a column out would silently renumber those after it.
    if (!has_header() && others[0] > layout_.columns[0] && others[0] < layout_.columns.back()) {
      return Malformed("column ", others[0] + 1, " does not hold numbers; if it names the rows, ",
                       "give --id-column");
    }
    Describe(", leaving out the words in column ", ColumnNames(others));
    return absl::OkStatus();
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
    const SampleRecord& top = records_[0];
    const bool stands_out = !options_.header && records_.size() >= kEnoughRecords &&
                            !AnyCellRecurs(top, records_.subspan(1));
    const bool named_id = !options_.id_column.empty() && !ParseWhole(options_.id_column);
    const bool is_header =
        named_id ||
        options_.header.value_or(stands_out && (CountsUpward(top) || IsIdName(top.cell(0))));
    if (!named_id) start_.record = 0;
    const SampleRecords next = records_.subspan(1, 4);
    if (stands_out && !is_header && top.extent <= 2 &&
        std::any_of(next.begin(), next.end(), [](auto& record) { return record.follows_blank; })) {
      return Malformed(Quoted(top.cell(0)), " may be a title; give --skip-lines if it is, and ",
                       "--no-header if it is a basket");
    }
    RETURN_IF_ERROR(Settle(is_header));
    if (!layout_.id_column && IsIdName(Name(0))) layout_.id_column = 0;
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
  std::vector<ColumnProfile> profiles_;
  TableLayout layout_;
};

}  // namespace

absl::StatusOr<TableLayout> DecideLayout(const TableSample& sample, std::optional<TableKind> kind,
                                         const InputOptions& options) {
  ASSIGN_OR_RETURN(const TableStart start, FindTableStart(sample, options));
  return LayoutFinder(sample, start, options).Find(kind);
}

}  // namespace beliefnet::formats
