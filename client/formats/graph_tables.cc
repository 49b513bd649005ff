#include "client/formats/graph_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/formats/csv_cell.h"
#include "client/formats/csv_splitter.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/line_reader.h"
#include "client/formats/spellings.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"
#include "client/formats/table_margins.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {
namespace {

struct Schema {
  // The columns that every such table has.
  std::vector<const char*> keys;
  const char* noisy_or_value;
  const char* sbn_value;

  const char* value(Family family) const {
    return family == Family::kNoisyOr ? noisy_or_value : sbn_value;
  }
};

Schema NodeSchema() { return {{"name"}, "leak", "bias"}; }
Schema EdgeSchema() { return {{"parent", "child"}, "probability", "weight"}; }

// Gives the rows of nodes.csv or edges.csv by column name. Lines are pushed in.
class Table {
 public:
  Table(Schema schema, Family preferred) : schema_(std::move(schema)), preferred_(preferred) {}

  // Returns true if `line` ends a row, which the accessors then describe.
  absl::StatusOr<bool> Add(const Line& line) {
    if (!splitter_) {
      RETURN_IF_ERROR(CheckText(line.text));
      RETURN_IF_ERROR(LookForHeader(line));
      return false;
    }
    ASSIGN_OR_RETURN(const bool complete, splitter_->Add(line));
    // Export quotes a name with a NUL. Anywhere else it is a sign of damage.
    if (!splitter_->quoted()) RETURN_IF_ERROR(CheckText(line.text));
    if (!complete || splitter_->extent() == 0) return false;
    // R's write.table puts a number in quotes before each row, and no cell for it in the header.
    const bool numbered = splitter_->cells().size() == width_ + 1 && separator_ != ',' &&
                          absl::StartsWith(line.text, "\"") && ParseWhole(splitter_->cells()[0]);
    if (rows_ == 0) has_row_names_ = numbered && splitter_->extent() > width_;
    if (has_row_names_ && !numbered)
      return Malformed("the row lacks the number that those above start with, or a cell");
    if (splitter_->extent() > width_ + has_row_names_) {
      return Malformed("the row has ", splitter_->extent(), " cells and the header has ", width_,
                       "; quote a name that holds the separator, and write 0.5, not 0,5");
    }
    ++rows_;
    return !IsUnitsRow() && !IsTotalsRow();
  }

  absl::Status Finish() const { return splitter_ ? splitter_->Finish() : NoHeader(); }
  std::optional<Family> family() const { return family_; }

  absl::StatusOr<std::string> Key(size_t index) const {
    const absl::string_view name = WithoutFormulaGuard(Cell(key_columns_[index]));
    std::string key = splitter_->quoted() ? std::string(name) : Tidied(name);
    if (key.empty()) return Malformed("the ", schema_.keys[index], " is empty");
    return key;
  }

  absl::StatusOr<v1::Role> Role() const {
    const absl::string_view role = OptionalCell(role_column_);
    if (role.empty()) return v1::ROLE_UNSPECIFIED;
    if (absl::EqualsIgnoreCase(role, "observed")) return v1::ROLE_OBSERVED;
    if (absl::EqualsIgnoreCase(role, "hidden")) return v1::ROLE_HIDDEN;
    return Malformed("the role is ", Quoted(role), ", not observed or hidden");
  }

  // Fills the fields that a Node and an Edge share.
  template <typename Message>
  absl::Status SetValue(Message& message) {
    if (const absl::string_view cell = OptionalCell(value_column_); !cell.empty()) {
      ASSIGN_OR_RETURN(const double value, ParseValue(cell));
      message.set_value(value);
      sum_ += value;
    }
    if (const absl::string_view cell = OptionalCell(locked_column_); !cell.empty()) {
      const std::optional<double> locked = ParseCell(cell, {});
      if (!locked || (*locked != 0 && *locked != 1)) {
        return Malformed("locked is ", Quoted(cell), ", not true or false");
      }
      message.set_locked(locked == 1);
    }
    return absl::OkStatus();
  }

 private:
  absl::string_view Cell(std::optional<size_t> column) const {
    if (!column) return "";
    const size_t index = *column + has_row_names_;
    return index < splitter_->cells().size() ? splitter_->cells()[index] : "";
  }

  // Empty where R leaves it open.
  absl::string_view OptionalCell(std::optional<size_t> column) const {
    const absl::string_view cell = Trimmed(Cell(column));
    return cell == kMissingInR ? "" : cell;
  }

  bool IsUnitsRow() const {
    const absl::string_view value = Cell(value_column_);
    return rows_ == 1 && !splitter_->quoted() && !value.empty() && IsUnit(value) &&
           IsFiller(Cell(key_columns_.front())) && IsFiller(Cell(key_columns_.back()));
  }

  // A node may be called "Total", but then it has a role, or a value of its own.
  bool IsTotalsRow() const {
    if (!IsTotalsLabel(Cell(0)) || !Cell(role_column_).empty()) return false;
    const auto is_empty = [this](size_t column) { return Cell(column).empty(); };
    if (std::any_of(key_columns_.begin(), key_columns_.end(), is_empty)) return true;
    absl::string_view digits = Cell(value_column_);
    const double scale = absl::ConsumeSuffix(&digits, "%") ? 0.01 : 1;
    const std::optional<double> value = ParseNumberWithDecimalComma(Trimmed(digits));
    return key_columns_.size() == 1 && rows_ > 2 && value && IsRoundedSum(*value * scale, sum_);
  }

  absl::Status NoHeader() const {
    return Malformed("the table has no header that names the column",
                     schema_.keys.size() == 1 ? " name" : "s parent and child");
  }

  // The header is known by its names, which also settles the separator and passes over a title.
  absl::Status LookForHeader(const Line& line) {
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvSplitter splitter({separator});
      if (!splitter.Add(line).value_or(false)) continue;
      const std::vector<std::string> header(splitter.cells().begin(), splitter.cells().end());
      key_columns_.clear();
      for (const char* const key : schema_.keys) {
        if (const auto column = FindColumn(header, key)) key_columns_.push_back(*column);
      }
      if (key_columns_.size() < schema_.keys.size()) continue;
      splitter_.emplace(Dialect{separator});
      separator_ = separator;
      width_ = splitter.extent();
      return FindOptionalColumns(header);
    }
    return line.number > 2 * kMaxTitleRecords ? NoHeader() : absl::OkStatus();
  }

  absl::Status FindOptionalColumns(const std::vector<std::string>& header) {
    role_column_ = FindColumn(header, "role");
    locked_column_ = FindColumn(header, "locked");
    for (const Family family : {preferred_, Family::kNoisyOr, Family::kSbn}) {
      value_column_ = FindColumn(header, schema_.value(family));
      if (value_column_) {
        family_ = family;
        return absl::OkStatus();
      }
    }
    // Other columns are the user's own, but to ignore one that is meant as the values would give a
    // different model without a word.
    for (const std::string& name : header) {
      for (const absl::string_view start : {"proba", "probi", "leak", "prior ", "weig", "bias"}) {
        if (absl::StartsWithIgnoreCase(name + " ", start) || absl::EqualsIgnoreCase(name, "prob") ||
            absl::EqualsIgnoreCase(name, "p")) {
          return Malformed("if the column ", Quoted(name), " holds the values, call it ",
                           schema_.noisy_or_value, " (noisy-OR) or ", schema_.sbn_value,
                           " (sigmoid belief network); if not, give it another name");
        }
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<double> ParseValue(absl::string_view cell) const {
    const bool is_chance = family_ == Family::kNoisyOr;
    absl::string_view digits = cell;
    const bool percent = is_chance && absl::ConsumeSuffix(&digits, "%");
    // Semicolons go with decimal commas, and no value runs into the thousands.
    const std::optional<double> number =
        ParseNumberWithDecimalComma(Trimmed(digits), separator_ == ';');
    const char* const name = schema_.value(*family_);
    if (!number) {
      return Malformed("the ", name, " ", Quoted(cell),
                       " is not a finite number written like 0.25");
    }
    const double value = percent ? *number / 100 : *number;
    if (is_chance && (value < 0 || value > 1)) {
      return Malformed("the ", name, " ", Quoted(cell), " is not between 0 and 1");
    }
    return value;
  }

  const Schema schema_;
  const Family preferred_;
  // Set once the header is found.
  std::optional<CsvSplitter> splitter_;
  char separator_ = ',';
  size_t width_ = 0;
  bool has_row_names_ = false;
  std::vector<size_t> key_columns_;
  std::optional<size_t> role_column_;
  std::optional<size_t> value_column_;
  std::optional<size_t> locked_column_;
  std::optional<Family> family_;
  uint64_t rows_ = 0;
  double sum_ = 0;
};

class GraphReader {
 public:
  GraphReader(Family preferred, GraphUse use) : preferred_(preferred) {
    if (use == GraphUse::kEdit) names_.KeepCase();
  }

  absl::StatusOr<GraphTables> Read(const std::string& nodes_path, const std::string& edges_path) {
    RETURN_IF_ERROR(ReadTable(nodes_path, NodeSchema(), &GraphReader::AddNode));
    RETURN_IF_ERROR(ReadTable(edges_path, EdgeSchema(), &GraphReader::AddEdge));
    return std::move(tables_);
  }

 private:
  absl::Status ReadTable(const std::string& path, const Schema& schema,
                         absl::Status (GraphReader::*add_row)(Table&)) {
    if (path.empty()) return absl::OkStatus();
    Table table(schema, tables_.family.value_or(preferred_));
    const auto add_line = [&](const Line& line) -> absl::Status {
      ASSIGN_OR_RETURN(const bool has_row, table.Add(line));
      return has_row ? (this->*add_row)(table) : absl::OkStatus();
    };
    RETURN_IF_ERROR(ForEachLine(path, add_line, Nul::kAllow));
    RETURN_IF_ERROR(At(path, 0, table.Finish()));
    if (!table.family()) return absl::OkStatus();
    if (tables_.family && tables_.family != table.family()) {
      return Malformed(path, ": the column ", schema.value(*table.family()),
                       " and the nodes' column ", NodeSchema().value(*tables_.family),
                       " are for different kinds of model");
    }
    tables_.family = table.family();
    return absl::OkStatus();
  }

  absl::Status AddNode(Table& table) {
    v1::Node& node = *tables_.graph.add_nodes();
    ASSIGN_OR_RETURN(*node.mutable_name(), table.Key(0));
    names_.Add(node.name());
    ASSIGN_OR_RETURN(const v1::Role role, table.Role());
    node.set_role(role);
    return table.SetValue(node);
  }

  absl::Status AddEdge(Table& table) {
    v1::Edge& edge = *tables_.graph.add_edges();
    ASSIGN_OR_RETURN(*edge.mutable_parent(), NodeAt(table, 0, ""));
    ASSIGN_OR_RETURN(*edge.mutable_child(), NodeAt(table, 1, edge.parent()));
    return table.SetValue(edge);
  }

  // An edge from "Fever" to "fever" shows that they are two nodes. Nothing else here does.
  absl::StatusOr<std::string> NodeAt(const Table& table, size_t key, const std::string& parent) {
    ASSIGN_OR_RETURN(std::string name, table.Key(key));
    if (const std::string* const spelling = names_.Find(name)) return *spelling;
    if (const std::string* const other = names_.FindInAnyCase(name); other && *other != parent) {
      return Malformed(Quoted(name), " differs from ", Quoted(*other),
                       " only in case or punctuation; ",
                       "write them alike if they are one node, or list both in --nodes if two");
    }
    names_.Add(name);
    return name;
  }

  const Family preferred_;
  GraphTables tables_;
  Spellings names_;
};

template <typename Message>
void WriteValue(const Message& message, bool locked, std::ostream& out) {
  out << ',';
  if (message.has_value()) out << CsvNumberCell(message.value());
  if (locked) out << (message.locked() ? ",true" : ",false");
  out << '\n';
}

}  // namespace

absl::StatusOr<GraphTables> ReadGraphTables(const std::string& nodes_path,
                                            const std::string& edges_path, Family preferred,
                                            GraphUse use) {
  return GraphReader(preferred, use).Read(nodes_path, edges_path);
}

void WriteGraphHeaders(Family family, bool locked, std::ostream& nodes, std::ostream& edges) {
  const char* const end = locked ? ",locked\n" : "\n";
  nodes << "name,role," << NodeSchema().value(family) << end;
  edges << "parent,child," << EdgeSchema().value(family) << end;
}

void WriteGraphPart(const v1::Graph& part, bool locked, std::ostream& nodes, std::ostream& edges) {
  for (const v1::Node& node : part.nodes()) {
    nodes << CsvTextCell(node.name()) << ',';
    if (node.role() == v1::ROLE_OBSERVED) nodes << "observed";
    if (node.role() == v1::ROLE_HIDDEN) nodes << "hidden";
    WriteValue(node, locked, nodes);
  }
  for (const v1::Edge& edge : part.edges()) {
    edges << CsvTextCell(edge.parent()) << ',' << CsvTextCell(edge.child());
    WriteValue(edge, locked, edges);
  }
}

}  // namespace beliefnet::formats
