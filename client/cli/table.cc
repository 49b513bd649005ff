#include "client/cli/table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/json.h"
#include "client/formats/csv_cell.h"

namespace beliefnet::cli {
namespace {

size_t Characters(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Cell Table::Cell::Count(uint64_t count) {
  Cell cell(Kind::kCount, 0, 0);
  cell.count_ = count;
  return cell;
}

std::string Table::Cell::ForPeople() const {
  if (kind_ == Kind::kText) return Printable(text_);
  if (kind_ == Kind::kCount) return WithCommas(count_);
  if (kind_ == Kind::kShare) return absl::StrFormat("%.*f%%", decimals_, 100 * value_);
  const bool tiny = kind_ == Kind::kProbability && value_ > 0 && value_ < 1e-4F;
  return tiny ? absl::StrFormat("%.0e", value_) : absl::StrFormat("%.*f", decimals_, value_);
}

void Table::Cell::AppendCsv(std::string& line) const {
  switch (kind_) {
    case Kind::kText:
      line += formats::CsvTextCell(text_);
      break;
    case Kind::kCount:
      absl::StrAppend(&line, count_);
      break;
    case Kind::kReal:
      line += formats::CsvNumberCell(value_);
      break;
    case Kind::kProbability:
    case Kind::kShare:
      AppendJson(static_cast<float>(value_), line);
      break;
  }
}

Table::Table(OutputFormat format, const std::vector<std::string>& columns) : format_(format) {
  if (!columns.empty()) Add({columns.begin(), columns.end()});
}

void Table::Add(const std::vector<Cell>& row) {
  if (format_ == OutputFormat::kCsv) {
    for (const Cell& cell : row) {
      cell.AppendCsv(text_);
      text_ += &cell == &row.back() ? '\n' : ',';
    }
    return;
  }
  columns_.resize(std::max(columns_.size(), row.size()));
  std::vector<std::string>& shown = rows_.emplace_back(row.size());
  for (size_t i = 0; i < row.size(); ++i) {
    shown[i] = row[i].ForPeople();
    columns_[i].width = std::max(columns_[i].width, Characters(shown[i]));
    if (row[i].is_number()) columns_[i].numeric = true;
  }
}

void Table::AppendAligned(const std::vector<std::string>& row) {
  // Spaces are written only once text follows them, so a line never ends in padding.
  size_t spaces = 0;
  for (size_t i = 0; i < row.size(); ++i) {
    const size_t padding = columns_[i].width - Characters(row[i]);
    if (columns_[i].numeric) spaces += padding;
    if (!row[i].empty()) text_.append(std::exchange(spaces, 0), ' ').append(row[i]);
    spaces += (columns_[i].numeric ? 0 : padding) + 2;
  }
  text_ += '\n';
}

absl::Status Table::Print() {
  for (const std::vector<std::string>& row : rows_) AppendAligned(row);
  rows_.clear();
  absl::Status status = cli::Print(text_);
  text_.clear();
  return status;
}

}  // namespace beliefnet::cli
