#include "client/formats/table_parser.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/formats/csv_cell.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"
#include "client/formats/table_margins.h"

namespace beliefnet::formats {
namespace {

class TableParser final : public RowParser {
 public:
  TableParser(TableLayout layout, RowBuilder& builder)
      : layout_(std::move(layout)),
        splitter_(layout_.dialect),
        builder_(builder),
        sums_(layout_.number_columns.size()) {}

  absl::Status Start() {
    if (layout_.kind == TableKind::kText) return builder_.UseText();
    if (layout_.kind == TableKind::kBaskets) return builder_.UseTokens();
    builder_.DeclareUnlisted(lists_zeros_ ? v1::UNLISTED_UNOBSERVED : v1::UNLISTED_ABSENT);
    if (!layout_.header.empty()) return DeclareNames();
    if (const FeatureInfo& known = builder_.features();
        known.declared && known.count != layout_.columns.size()) {
      return Malformed("the matrix has ", layout_.columns.size(),
                       " columns of numbers, but --vocab, ", "--features or an earlier file gives ",
                       known.count, " features");
    }
    RETURN_IF_ERROR(builder_.UseIds(1));
    return builder_.DeclareCount(layout_.columns.size());
  }

  absl::Status ParseLine(const Line& line) override {
    ASSIGN_OR_RETURN(const bool complete, splitter_.Add(line));
    if (!complete || splitter_.first_line() < layout_.first_data_line) return absl::OkStatus();
    const std::vector<absl::string_view>& cells = splitter_.cells();
    if (splitter_.blank()) {
      empty_lines_ += cells.size() > 1;
      return absl::OkStatus();
    }
    if (layout_.header_may_repeat && std::ranges::equal(cells, layout_.header)) {
      return absl::OkStatus();
    }
    if (layout_.kind != TableKind::kBaskets) {
      RETURN_IF_ERROR(CheckWidth());
      ASSIGN_OR_RETURN(const bool is_totals, IsTotalsRow());
      if (is_totals) {
        builder_.Note(absl::StrCat("line ", line.number, " holds totals, and is not a row"));
        return absl::OkStatus();
      }
    }
    if (layout_.kind == TableKind::kText) {
      AddText();
    } else {
      RETURN_IF_ERROR(layout_.kind == TableKind::kMatrix ? AddCounts() : AddItems());
    }
    builder_.EndRow(Id());
    ++rows_;
    empty_lines_above_rows_ = empty_lines_;
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    // Such a line is a spacer to a spreadsheet, but to pandas a row whose cells are all missing.
    if (empty_lines_above_rows_ > 0) {
      builder_.Note(absl::StrCat("passed over ", empty_lines_above_rows_,
                                 empty_lines_above_rows_ == 1 ? " line" : " lines",
                                 " with only separators, which later rows' numbers do not count; ",
                                 "an id column keeps such a row"));
    }
    return splitter_.Finish();
  }

  bool NeedsLookahead(const Line& line) const override {
    return quotes_undecided_ && absl::StrContains(line.text, '"');
  }

  void LookAhead(const Head& head) override {
    quotes_undecided_ = false;
    const char separator = layout_.dialect.separator;
    const TableSample sample = SampleTable(head, separator, separator);
    if (sample.dialect.quotes && !sample.records.empty()) splitter_.UseQuotes();
  }

 private:
  absl::string_view Cell(size_t column) const {
    return column < splitter_.cells().size() ? Trimmed(splitter_.cells()[column]) : "";
  }
  absl::string_view Id() const {
    return layout_.id_column ? WithoutFormulaGuard(Cell(*layout_.id_column)) : "";
  }

  absl::Status DeclareNames() {
    absl::flat_hash_set<absl::string_view> seen;
    for (const size_t column : layout_.columns) {
      absl::string_view name = WithoutFormulaGuard(Trimmed(layout_.header[column]));
      if (column == 0) absl::ConsumePrefix(&name, "# ");  // NumPy writes a header as a comment.
      if (name.empty()) return Malformed("column ", column + 1, " has no name in the header");
      if (!seen.insert(name).second) return Malformed("two columns are called ", Quoted(name));
      names_.emplace_back(name);
    }
    RETURN_IF_ERROR(builder_.UseTokens());
    return builder_.DeclareNames(names_);
  }

  absl::Status CheckWidth() const {
    const size_t cells = splitter_.cells().size();
    if (cells >= layout_.fewest_cells && splitter_.extent() <= layout_.most_cells) {
      return absl::OkStatus();
    }
    return Malformed("the row has ", cells, cells == 1 ? " cell" : " cells", " and the table has ",
                     layout_.most_cells, "; ",
                     cells > layout_.most_cells
                         ? "quote a cell that holds the separator"
                         : "give --skip-lines for a title, or --format baskets for lists of items");
  }

  absl::StatusOr<bool> IsTotalsRow() const {
    const bool only_if_sums =
        layout_.kind == TableKind::kMatrix && rows_ > 1 && Cell(0) == kPandasTotalsLabel;
    if (!only_if_sums && !IsTotalsLabel(Cell(0))) return false;
    size_t sums = 0, others = 0;
    for (size_t i = 0; i < sums_.size(); ++i) {
      const auto value = ParseCell(Cell(layout_.number_columns[i]), layout_.dialect);
      if (value) ++(IsRoundedSum(*value, sums_[i]) ? sums : others);
    }
    if (sums > 0 && others == 0) return true;
    if (only_if_sums) return false;
    // "Total" may be a text, or the id of one.
    if (layout_.kind == TableKind::kText && !Cell(layout_.columns[0]).empty()) return false;
    return Malformed("this looks like a row of totals, but not those of the rows above; remove or ",
                     "rename it, or give --skip-bad-rows");
  }

  absl::Status AddItems() {
    size_t extent = splitter_.extent();
    while (layout_.padded_by_r && extent > 0 && Cell(extent - 1) == kMissingInR) --extent;
    for (size_t column = 0; column < extent; ++column) {
      const absl::string_view item = Cell(column);
      if (item.empty() || column == layout_.id_column) continue;
      RETURN_IF_ERROR(builder_.AddItem(item, 1, LetterCase::kIgnoreInWords));
    }
    return absl::OkStatus();
  }

  void AddText() {
    for (const size_t column : layout_.columns) builder_.AddText(Cell(column));
    for (size_t i = 0; i < sums_.size(); ++i) {
      sums_[i] += ParseCell(Cell(layout_.number_columns[i]), layout_.dialect).value_or(0);
    }
  }

  absl::Status AddCounts() {
    for (size_t feature = 0; feature < layout_.columns.size(); ++feature) {
      const absl::string_view cell = splitter_.cells()[layout_.columns[feature]];
      if (cell.size() == 1 && cell[0] == '0' && !lists_zeros_) continue;
      if (const absl::Status status = AddCount(feature, Trimmed(cell)); !status.ok()) {
        return Malformed("column ", layout_.columns[feature] + 1, ": ", status.message());
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddCount(size_t feature, absl::string_view cell) {
    if (cell.empty() && builder_.options().blank_is_absent == true) return absl::OkStatus();
    const std::optional<double> value = ParseCell(cell, layout_.dialect);
    if (!value && IsMissing(cell)) {
      if (!std::exchange(noted_missing_, true)) {
        builder_.Note(absl::StrCat("cells without a value, first on line ", splitter_.first_line(),
                                   ", are unobserved, which differs from 0"));
      }
      if (lists_zeros_) return absl::OkStatus();
      builder_.AddUnobserved(names_.empty() ? builder_.features().NameOf(feature)
                                            : names_[feature]);
      return absl::OkStatus();
    }
    if (!value && ParseNumber(cell)) {
      return Malformed(Quoted(cell), " may have a decimal point or a point between thousands; ",
                       "save the numbers without thousands separators, or with a decimal comma");
    }
    ASSIGN_OR_RETURN(const float count, CheckCount(value, cell));
    if (count == 0 && !lists_zeros_) return absl::OkStatus();
    sums_[feature] += count;
    if (names_.empty()) {
      builder_.AddNumbered(feature + builder_.index_base(), count);  // Start checked the range.
    } else {
      builder_.AddToken(names_[feature], count);
    }
    return absl::OkStatus();
  }

  const TableLayout layout_;
  CsvSplitter splitter_;
  RowBuilder& builder_;
  const bool lists_zeros_ = builder_.options().blank_is_absent == false;
  std::vector<std::string> names_;
  // Of the layout's number columns, so far.
  std::vector<double> sums_;
  uint64_t rows_ = 0;
  // Lines with only separators: so far, and above the latest row.
  uint64_t empty_lines_ = 0;
  uint64_t empty_lines_above_rows_ = 0;
  bool noted_missing_ = false;
  bool quotes_undecided_ = layout_.dialect.quotes_undecided;
};

// An item takes the first spelling that is met, so this meets the commonest ones first.
absl::Status MeetItems(SampleRecords records, const TableLayout& layout, RowBuilder& builder) {
  std::vector<absl::string_view> items;
  absl::flat_hash_map<absl::string_view, size_t> uses;
  for (const SampleRecord& record : records) {
    for (size_t column = 0; column < record.extent; ++column) {
      if (record.line < layout.first_data_line || column == layout.id_column) continue;
      const absl::string_view item = Trimmed(record.cells[column]);
      if (++uses[item] == 1) items.push_back(item);
    }
  }
  std::stable_sort(items.begin(), items.end(), [&](auto a, auto b) { return uses[a] > uses[b]; });
  for (const absl::string_view item : items) {
    const absl::Status status = builder.Spell(item, LetterCase::kIgnoreInWords).status();
    // The parser meets an unclear name again, and then with its line.
    if (!absl::IsInvalidArgument(status)) RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

// People leave a cell blank for "no" as often as for "not known", and only zeros tell which.
absl::Status CheckBlanks(const TableSample& sample, const TableLayout& layout) {
  bool any_blank = false;
  for (const SampleRecord& record : sample.records) {
    if (record.line < layout.first_data_line) continue;
    for (const size_t column : layout.columns) {
      if (ParseCell(record.cell(column), layout.dialect) == 0.0) return absl::OkStatus();
      any_blank = any_blank || Trimmed(record.cell(column)).empty();
    }
  }
  if (!any_blank) return absl::OkStatus();
  return Malformed("the matrix has blank cells and no zeros; give --unlisted absent if a blank ",
                   "means no, or --unlisted unobserved if it means not known");
}

// Stands in where the head has no record to decide on.
class EmptyTableParser final : public RowParser {
 public:
  explicit EmptyTableParser(uint64_t head_end) : head_end_(head_end) {}

  absl::Status ParseLine(const Line& line) override {
    if (line.number <= head_end_ || Trimmed(line.text).empty()) return absl::OkStatus();
    return Malformed("the table starts too far down; give --skip-lines ", line.number - 1);
  }
  bool CanSkipLines() const override { return false; }

 private:
  const uint64_t head_end_;
};

}  // namespace

ParserOrError MakeTableParser(const Head& head, std::optional<TableKind> kind, char usual_separator,
                              RowBuilder& builder) {
  ASSIGN_OR_RETURN(const std::optional<char> separator,
                   ParseSeparator(builder.options().separator));
  TableSample sample = SampleTable(head, separator, usual_separator);
  if (sample.records.empty()) {
    RETURN_IF_ERROR(sample.error);
    return std::make_unique<EmptyTableParser>(head.lines().empty() ? 0
                                                                   : head.lines().back().number);
  }
  if (builder.options().header != false) CompleteShortHeader(sample);
  const auto is_feature = [&](absl::string_view name) { return builder.IsKnown(name); };
  ASSIGN_OR_RETURN(const TableLayout layout,
                   DecideLayout(sample, kind, builder.options(), is_feature));
  if (layout.kind == TableKind::kMatrix && !builder.options().blank_is_absent.has_value()) {
    RETURN_IF_ERROR(CheckBlanks(sample, layout));
  }
  auto parser = std::make_unique<TableParser>(layout, builder);
  RETURN_IF_ERROR(parser->Start());
  builder.Note(layout.description);
  if (layout.kind == TableKind::kBaskets) {
    RETURN_IF_ERROR(MeetItems(sample.records, layout, builder));
  }
  return parser;
}

}  // namespace beliefnet::formats
