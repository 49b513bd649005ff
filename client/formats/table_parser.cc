#include "client/formats/table_parser.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "client/formats/csv_cell.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

class TableParser final : public RowParser {
 public:
  TableParser(TableLayout layout, RowBuilder& builder)
      : layout_(std::move(layout)), splitter_(layout_.dialect), builder_(builder) {}

  absl::Status Start() {
    if (layout_.kind == TableKind::kText) return builder_.UseText();
    if (layout_.kind == TableKind::kBaskets) return builder_.UseTokens();
    builder_.DeclareUnlistedAbsent();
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
    if (!complete || splitter_.first_line() < layout_.first_data_line || splitter_.blank()) {
      return absl::OkStatus();
    }
    const std::vector<absl::string_view>& cells = splitter_.cells();
    if (std::equal(cells.begin(), cells.end(), layout_.header.begin(), layout_.header.end())) {
      return absl::OkStatus();  // The header comes again where files were joined.
    }
    if (layout_.kind == TableKind::kBaskets) {
      AddItems();
    } else {
      RETURN_IF_ERROR(CheckWidth());
      if (IsTotalsRow()) {
        return Malformed("a row of totals is not data; remove it, or give --skip-bad-rows");
      }
      RETURN_IF_ERROR(layout_.kind == TableKind::kText ? AddText() : AddCounts());
    }
    builder_.EndRow(Id());
    return absl::OkStatus();
  }

  absl::Status Finish() override { return splitter_.Finish(); }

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
      const absl::string_view name = WithoutFormulaGuard(Trimmed(layout_.header[column]));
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

  bool IsTotalsRow() const {
    if (!absl::EqualsIgnoreCase(Cell(0), "total") && !absl::EqualsIgnoreCase(Cell(0), "totals")) {
      return false;
    }
    return layout_.kind == TableKind::kMatrix || Cell(layout_.columns[0]).empty();
  }

  void AddItems() {
    for (size_t column = 0; column < splitter_.cells().size(); ++column) {
      const absl::string_view item = Cell(column);
      if (!item.empty() && column != layout_.id_column) builder_.AddToken(item, 1);
    }
  }

  absl::Status AddText() {
    for (const size_t column : layout_.columns) builder_.AddText(Cell(column));
    return absl::OkStatus();
  }

  absl::Status AddCounts() {
    for (size_t feature = 0; feature < layout_.columns.size(); ++feature) {
      const absl::string_view cell = splitter_.cells()[layout_.columns[feature]];
      if (cell.size() == 1 && cell[0] == '0') continue;
      if (const absl::Status status = AddCount(feature, Trimmed(cell)); !status.ok()) {
        return Malformed("column ", layout_.columns[feature] + 1, ": ", status.message());
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddCount(size_t feature, absl::string_view cell) {
    const std::optional<double> value = ParseCell(cell, layout_.dialect);
    if (!value && IsMissing(cell)) {
      if (!std::exchange(noted_missing_, true)) {
        builder_.Note(absl::StrCat("cells without a value, first on line ", splitter_.first_line(),
                                   ", are unobserved, which differs from 0"));
      }
      builder_.AddUnobserved(names_.empty() ? builder_.FeatureName(feature) : names_[feature]);
      return absl::OkStatus();
    }
    if (!value && ParseNumber(cell)) {
      return Malformed(Quoted(cell), " may have a decimal point or a point between thousands; ",
                       "save the numbers without thousands separators, or with a decimal comma");
    }
    ASSIGN_OR_RETURN(const float count, CheckCount(value, cell));
    if (count == 0) return absl::OkStatus();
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
  std::vector<std::string> names_;
  bool noted_missing_ = false;
};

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
  const TableSample sample = SampleTable(head, separator, usual_separator);
  if (sample.records.empty()) {
    RETURN_IF_ERROR(sample.error);
    return std::make_unique<EmptyTableParser>(head.lines().empty() ? 0
                                                                   : head.lines().back().number);
  }
  ASSIGN_OR_RETURN(TableLayout layout, DecideLayout(sample, kind, builder.options()));
  const std::string description = layout.description;
  auto parser = std::make_unique<TableParser>(std::move(layout), builder);
  RETURN_IF_ERROR(parser->Start());
  builder.Note(description);
  return parser;
}

}  // namespace beliefnet::formats
