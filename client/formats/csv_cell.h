#ifndef BELIEFNET_CLIENT_FORMATS_CSV_CELL_H_
#define BELIEFNET_CLIENT_FORMATS_CSV_CELL_H_

#include <string>
#include <string_view>

#include "absl/strings/string_view.h"

namespace beliefnet::formats {

// `text` as one CSV cell, quoted if it must be. Text that a spreadsheet would run as a formula gets
// a leading apostrophe.
std::string CsvTextCell(std::string_view text);

// Takes that apostrophe off the content of a cell, which gives back the text exactly.
absl::string_view WithoutFormulaGuard(absl::string_view cell);

// The shortest decimal that reads back as `value`.
std::string CsvNumberCell(double value);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_CSV_CELL_H_
