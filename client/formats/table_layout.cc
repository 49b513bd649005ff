#include "client/formats/table_layout.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "client/formats/basket_checks.h"
#include "client/formats/basket_header.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/matrix_columns.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_columns.h"
#include "client/formats/table_header.h"
#include "client/formats/table_margins.h"

namespace beliefnet::formats {
namespace {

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

// Baskets of numbered items are often sorted, while counts do not rise along every row.
bool CellsRise(SampleRecords records) {
  size_t rises = 0;
  for (const SampleRecord& record : records) {
    for (size_t column = 1; column < record.extent; ++column, ++rises) {
      const std::optional<uint64_t> before = ParseWhole(record.cells[column - 1]);
      if (!before || ParseWhole(record.cells[column]) <= before) return false;
    }
  }
  return records.size() > 1 && rises >= kEnoughRecords;
}

// No basket has an item twice at its end, and R calls its columns V1, V2 and so on.
bool IsPaddedByR(const TableColumns& table) {
  return table.Name(table.id_column.has_value()) == "V1" ||
         std::ranges::any_of(table.body, [](const SampleRecord& record) {
           return record.cell(record.extent - 1) == kMissingInR &&
                  record.cell(record.extent - 2) == kMissingInR;
         });
}

class LayoutFinder {
 public:
  LayoutFinder(const TableSample& sample, TableStart start, const InputOptions& options,
               IsFeature is_feature)
      : records_(sample.records), start_(start), options_(options), is_feature_(is_feature) {
    layout_.dialect = table_.dialect = sample.dialect;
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
    layout_.id_column = table_.id_column;
    if (table_.id_column) Describe(", ids from column ", table_.Shown({*table_.id_column}));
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
  SampleRecords from_first() const { return records_.subspan(start_.record); }
  template <typename... Parts>
  void Describe(const Parts&... parts) {
    absl::StrAppend(&layout_.description, parts...);
  }

  void Profile() {
    table_.header = has_header() ? &first() : nullptr;
    table_.body = from_first().subspan(has_header() + has_units_);
    const size_t width = has_header() ? first().cells.size() : CommonestWidth(table_.body).value;
    table_.profiles = ProfileColumns(table_.body, width, layout_.dialect);
  }

  // Whether the first row has words above the numbers, and says nothing anywhere else.
  bool StartsWithUnits() const {
    if (table_.body.size() < 2 || table_.body[0].extent > table_.profiles.size()) return false;
    bool has_unit = false;
    for (size_t column = 0; column < table_.body[0].extent; ++column) {
      const absl::string_view cell = table_.body[0].cell(column);
      const bool above_numbers = table_.profiles[column].numeric();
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
      layout_.first_data_line = table_.body[0].line + 1;
      has_units_ = true;
      Profile();
    }
    layout_.most_cells = table_.profiles.size();
    layout_.fewest_cells = is_header ? first().extent : CommonestExtent(table_.body).value;
    if (GivesColumn(options_.id_column)) {
      ASSIGN_OR_RETURN(table_.id_column, table_.Of(options_.id_column, "--id-column"));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<TableKind> DecideKind() const {
    if (!options_.text_columns.empty()) return TableKind::kText;
    if (!options_.label_columns.empty()) return TableKind::kMatrix;
    const std::vector<ColumnProfile>& profiles = table_.profiles;
    const auto count = [&](auto test) { return table_.Where(test).size(); };
    const size_t numeric =
        count([&](size_t i) { return profiles[i].numeric() && !profiles[i].empty(); });
    const size_t others =
        count([&](size_t i) { return !profiles[i].numeric() && !IsIdName(table_.Name(i)); });
    const bool prose = count([&](size_t i) { return profiles[i].prose(); }) > 0;
    const bool named_text =
        count([&](size_t i) { return IsTextName(table_.Name(i)) && profiles[i].numbers == 0; }) > 0;
    if (named_text && (prose || numeric < 3)) return TableKind::kText;

    // Baskets differ in length: a quarter of them or more are not of the commonest.
    const size_t rows = table_.body.size();
    const bool ragged = 4 * CommonestWidth(table_.body).records < 3 * rows;
    const bool padded = 4 * CommonestExtent(table_.body).records < 3 * rows &&
                        CellsWander(table_.body) && (others > 0 || !CellsRepeat(table_.body));
    if (ragged || padded) {
      // Numbers could be items, or a matrix with gaps.
      const bool clear = others > 0 || (ragged && !has_header() && rows >= kEnoughRecords);
      if (clear && HasShortCells(table_.body)) return TableKind::kBaskets;
      return UnclearKind();
    }
    // In a basket or two, one item of three words is no sign of text.
    const auto has_sentences = [&](size_t i) { return profiles[i].words > 3 * profiles[i].others; };
    if (prose && rows < kEnoughRecords && !has_header() && table_.Where(has_sentences).empty()) {
      return UnclearKind();
    }
    // Text may come with a few scores, and a matrix with a few columns of words.
    if (prose ? numeric < 10 : others == 1 && profiles.size() == 1) return TableKind::kText;
    const bool only_row_names = others == 1 && !profiles[0].numeric() && numeric >= 2;
    if (!has_header() && CellsRise(table_.body)) {
      return Malformed("the numbers rise along every row, as those of sorted items do; give ",
                       "--format baskets if they are items, or --format matrix if they are counts");
    }
    if (!prose && (only_row_names || numeric >= 3 * others)) return TableKind::kMatrix;
    return UnclearKind();
  }

  absl::Status FindText() {
    if (!start_.is_header) return UnclearHeader();
    RETURN_IF_ERROR(Settle(*start_.is_header));
    for (const std::string& option : options_.text_columns) {
      ASSIGN_OR_RETURN(layout_.columns.emplace_back(), table_.Of(option, "--text-column"));
    }
    if (layout_.columns.empty()) RETURN_IF_ERROR(ChooseTextColumn());
    if (options_.id_column.empty()) {
      table_.id_column = FindColumn(layout_.header, "id");
      if (!table_.id_column && table_.HasIndex() && std::ranges::count(layout_.columns, 0) == 0) {
        table_.id_column = 0;
      }
    }
    layout_.number_columns = table_.Where([&](size_t i) { return table_.profiles[i].numeric(); });
    const bool joined = layout_.columns.size() > 1;
    Describe(joined ? "text from columns " : "text from column ", table_.Shown(layout_.columns),
             joined && options_.text_columns.empty() ? " (--text-column chooses)" : "");
    return absl::OkStatus();
  }

  absl::Status ChooseTextColumn() {
    std::vector<size_t>& columns = layout_.columns;
    columns =
        table_.Where([&](size_t i) { return absl::EqualsIgnoreCase(table_.Name(i), "text"); });
    if (columns.empty()) {
      columns = table_.Where(
          [&](size_t i) { return table_.profiles[i].prose() || IsTextName(table_.Name(i)); });
    }
    if (table_.profiles.size() == 1) columns = {0};
    if (columns.size() == 1) return absl::OkStatus();
    if (columns.empty()) return UnclearKind();
    // A title and a body belong together, but a column of a few words may be names or addresses.
    const auto is_clearly_text = [&](size_t i) {
      return IsTextName(table_.Name(i)) ||
             table_.profiles[i].words >= 4 * table_.profiles[i].others;
    };
    if (std::all_of(columns.begin(), columns.end(), is_clearly_text)) return absl::OkStatus();
    return Malformed("columns ", table_.Shown(columns),
                     " may all hold text; give --text-column for ",
                     "the one to read, or once for each to join them");
  }

  absl::Status FindMatrix() {
    if (!options_.header && !has_header()) {
      if (StartsWithIndexHeader(from_first())) {
        start_.is_header = true;
      } else if (MayBeHeaderOfNumbers(from_first())) {
        return UnclearHeader();
      }
    }
    // Without rows below it, a record of names has no numbers to differ from.
    const bool names = !start_.is_header && !ParseCell(first().cell(1), layout_.dialect) &&
                       !IsMissing(first().cell(1));
    RETURN_IF_ERROR(Settle(has_header() || names));
    layout_.header_may_repeat = !CouldBeRow(from_first());
    // Spreadsheets leave empty columns at the right.
    while (!table_.profiles.empty() && table_.profiles.back().empty() &&
           table_.Name(table_.profiles.size() - 1).empty() &&
           first().cell(table_.profiles.size() - 1).empty()) {
      table_.profiles.pop_back();
    }
    layout_.most_cells = layout_.fewest_cells = table_.profiles.size();
    return ChooseMatrixColumns(table_, options_, is_feature_, layout_);
  }

  absl::Status FindBaskets() {
    // FindTableStart has found the header if an option names a column of it.
    bool is_header = GivesColumn(options_.id_column) && !ParseWhole(options_.id_column);
    if (!is_header) {
      start_.record = 0;
      ASSIGN_OR_RETURN(is_header,
                       options_.header ? *options_.header : StartsWithBasketHeader(records_));
    }
    RETURN_IF_ERROR(Settle(is_header));
    if (options_.id_column.empty() && (table_.HasIndex() || IsBasketIdName(table_.Name(0))))
      table_.id_column = 0;
    RETURN_IF_ERROR(CheckBaskets(table_, options_));
    layout_.padded_by_r = IsPaddedByR(table_);
    Describe("baskets of items");
    return absl::OkStatus();
  }

  const SampleRecords records_;
  TableStart start_;
  const InputOptions& options_;
  const IsFeature is_feature_;
  bool has_units_ = false;
  TableColumns table_;
  TableLayout layout_;
};

}  // namespace

absl::StatusOr<TableLayout> DecideLayout(const TableSample& sample, std::optional<TableKind> kind,
                                         const InputOptions& options, IsFeature is_feature) {
  ASSIGN_OR_RETURN(const TableStart start, FindTableStart(sample, options));
  return LayoutFinder(sample, start, options, is_feature).Find(kind);
}

}  // namespace beliefnet::formats
