#include "client/formats/matrix_columns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/formats/basket_checks.h"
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

// In fewer rows than this, a feature's counts often go up by one.
constexpr size_t kFewestCountedRows = 4;

class FeatureChooser {
 public:
  FeatureChooser(TableColumns& table, const InputOptions& options, IsFeature is_feature)
      : table_(table), options_(options), is_feature_(is_feature) {}

  absl::Status Choose(TableLayout& layout) {
    if (options_.id_column.empty()) {
      if (table_.profiles.size() == 3 && IsBasketIdName(table_.Name(0))) {
        RETURN_IF_ERROR(CheckIdsDoNotRepeat(table_, 0));
      }
      table_.id_column = FindRowNames();
    } else if (IsNone(options_.id_column) && table_.HasIndex()) {
      table_.id_column = 0;  // Without a name it cannot be a feature.
    }
    features_ = table_.Where([&](size_t i) { return table_.profiles[i].numeric(); });
    RETURN_IF_ERROR(LeaveOutGivenLabels());
    if (!IsNone(options_.id_column)) RETURN_IF_ERROR(LeaveOutRowNumbers());
    if (options_.label_columns.empty()) RETURN_IF_ERROR(LeaveOutLabels());
    if (std::ranges::none_of(options_.label_columns, IsNone)) RETURN_IF_ERROR(LeaveOutTotals());
    if (features_.empty()) {
      return Malformed("no column holds numbers when parted by ",
                       SeparatorName(table_.dialect.separator),
                       "; are --format and --separator right?");
    }
    RETURN_IF_ERROR(LeaveOutWords());
    layout.columns = layout.number_columns = features_;
    layout.description = absl::StrCat("a matrix of ", features_.size(), " features", remarks_);
    return absl::OkStatus();
  }

 private:
  void LeaveOut(const std::vector<size_t>& columns, const char* what, const char* advice = "") {
    if (columns.empty()) return;
    for (const size_t column : columns) std::erase(features_, column);
    absl::StrAppend(&remarks_, ", leaving out the ", what, " in column ", table_.Shown(columns),
                    advice);
  }

  bool IsNamedAsIds(size_t column) const {
    if (column == 0 && table_.HasIndex()) return true;
    return IsIdName(table_.Name(column)) && AllDiffer(table_.body, column) &&
           (column == 0 || table_.body.size() > 2);
  }

  // A column whose name and distinct values mark it as ids, or else words at the left.
  std::optional<size_t> FindRowNames() const {
    for (size_t column = 0; column < table_.profiles.size(); ++column) {
      if (IsNamedAsIds(column)) return column;
    }
    if (table_.profiles.empty() || table_.profiles[0].numeric()) return std::nullopt;
    return 0;
  }

  // Each time that pandas or R reads and saves a table, it may gain another index at the left.
  absl::Status LeaveOutRowNumbers() {
    std::vector<size_t> extra;
    const size_t rows = table_.body.size();
    while (features_.size() > 1) {
      const size_t column = features_[0];
      const bool named = IsNamedAsIds(column);
      if (!named && (rows < kFewestCountedRows || !CountsByOne(table_.body, column))) break;
      ASSIGN_OR_RETURN(const bool is_feature, IsKnown(column));
      if (is_feature) break;
      if (!named && rows < kEnoughRecords) {
        if (!options_.id_column.empty()) break;
        return Malformed("column ", table_.Shown({column}), " counts up by one; give --id-column ",
                         column + 1, " if it numbers the rows, or --id-column none if it is a ",
                         "feature");
      }
      features_.erase(features_.begin());
      if (table_.id_column) {
        extra.push_back(column);
      } else {
        table_.id_column = column;
      }
    }
    LeaveOut(extra, "row numbers", " (--id-column none keeps them)");
    return absl::OkStatus();
  }

  absl::Status LeaveOutGivenLabels() {
    for (const std::string& option : options_.label_columns) {
      if (IsNone(option)) continue;
      ASSIGN_OR_RETURN(labels_.emplace_back(), table_.Of(option, "--label-column"));
    }
    LeaveOut(labels_, "labels");
    return absl::OkStatus();
  }

  // Class labels stand before or after the features. Among them, the name may be a feature's.
  absl::Status LeaveOutLabels() {
    for (const size_t column : features_) {
      const bool at_edge = column == features_.front() || column == features_.back();
      if (!IsLabelName(table_.Name(column)) && !(at_edge && IsResponse(column))) continue;
      ASSIGN_OR_RETURN(const bool is_feature, IsKnown(column));
      if (is_feature || (!at_edge && features_.size() > kVocabularyColumns)) continue;
      if (!at_edge) {
        return Malformed("line ", table_.header->line, ": column ", table_.Shown({column}),
                         " may hold class labels; give --label-column with its name to leave it ",
                         "out, or --label-column none if it is a feature");
      }
      labels_.push_back(column);
    }
    LeaveOut(labels_, "labels", " (--label-column none keeps them)");
    return absl::OkStatus();
  }

  // The y beside x1, x2 and so on.
  bool IsResponse(size_t column) const {
    const absl::string_view beside = table_.Name(column == features_[0] ? column + 1 : column - 1);
    return absl::EqualsIgnoreCase(table_.Name(column), "y") && !beside.empty() &&
           absl::ascii_isdigit(beside.back());
  }

  absl::Status LeaveOutTotals() {
    if (features_.size() < 3) return absl::OkStatus();
    const size_t last = features_.back();
    if (!IsTotalsLabel(table_.Name(last)) && table_.Name(last) != kPandasTotalsLabel) {
      return absl::OkStatus();
    }
    double grand_total = 0;
    for (const SampleRecord& record : table_.body) {
      const auto value = [&](size_t i) {
        return ParseCell(record.cell(i), table_.dialect).value_or(0);
      };
      double sum = 0;
      for (const size_t column : features_) sum += column == last ? 0 : value(column);
      if (!IsRoundedSum(value(last), sum)) return absl::OkStatus();
      grand_total += sum;
    }
    ASSIGN_OR_RETURN(const bool is_feature, IsKnown(last));
    if (grand_total > 0 && !is_feature) {
      LeaveOut({last}, "totals", " (--label-column none keeps them)");
    }
    return absl::OkStatus();
  }

  absl::Status LeaveOutWords() {
    const std::vector<size_t> words = table_.Where([&](size_t i) {
      return !table_.profiles[i].numeric() && std::ranges::count(labels_, i) == 0;
    });
    // Leaving a column out would silently renumber those after it.
    if (!table_.header && !words.empty() && words[0] > features_[0] &&
        words[0] < features_.back()) {
      return Malformed("column ", words[0] + 1, " does not hold numbers; if it names the rows, ",
                       "give --id-column");
    }
    LeaveOut(words, "words");
    return absl::OkStatus();
  }

  absl::StatusOr<bool> IsKnown(size_t column) const {
    return table_.Name(column).empty() ? false : is_feature_(table_.Name(column));
  }

  TableColumns& table_;
  const InputOptions& options_;
  const IsFeature is_feature_;
  std::vector<size_t> features_;
  std::vector<size_t> labels_;
  std::string remarks_;
};

}  // namespace

absl::Status ChooseMatrixColumns(TableColumns& table, const InputOptions& options,
                                 IsFeature is_feature, TableLayout& layout) {
  return FeatureChooser(table, options, is_feature).Choose(layout);
}

}  // namespace beliefnet::formats
