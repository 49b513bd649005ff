#include "client/formats/csv_cell.h"

#include <csv.h>

#include <charconv>

#include "client/formats/spellings.h"

namespace beliefnet::formats {
namespace {

// Text that already starts with apostrophes gets one more, so that the guard can always be undone.
bool NeedsGuard(std::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
}

}  // namespace

std::string CsvTextCell(std::string_view text) {
  std::string content = NeedsGuard(text) ? "'" : "";
  content += text;
  // Spreadsheets of other countries split at the other separators. A name is read back exactly, not
  // tidied, only if it is quoted.
  constexpr std::string_view kNeedQuotes("\",;|\0", 5);
  if (content.find_first_of(kNeedQuotes) == content.npos &&
      Tidied({text.data(), text.size()}) == text) {
    return content;
  }
  std::string cell(2 * content.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), content.data(), content.size()));
  return cell;
}

absl::string_view WithoutFormulaGuard(absl::string_view cell) {
  return NeedsGuard({cell.data(), cell.size()}) && cell[0] == '\'' ? cell.substr(1) : cell;
}

std::string CsvNumberCell(double value) {
  char digits[32];
  return std::string(digits, std::to_chars(digits, digits + sizeof(digits), value).ptr);
}

}  // namespace beliefnet::formats
