#ifndef BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_
#define BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace beliefnet::formats {

// Whether names that differ only in letter case are one item.
enum class LetterCase {
  kKeep,
  kIgnore,
  // Words are one item. Names that may be ids are an error, since they could be one or two.
  kIgnoreInWords,
};

// How to read input files. Each field is the command line option that its comment names, and error
// messages use those spellings.
struct InputOptions {
  // --format: one of FormatNames(). When empty the extension decides, or else the first lines.
  std::string format;
  // --vocab: a file whose line n names the nth feature.
  std::string vocab;
  // --features: the number of features, or 0 to take it from the input.
  uint32_t features = 0;
  // --text-column, repeatable: names, or numbers from 1, of the columns or JSON fields that are
  // joined to make a row's text.
  std::vector<std::string> text_columns;
  // --id-column: the column or JSON field that holds a row's id. In a table it may be "none".
  std::string id_column;
  // --label-column, repeatable: the columns of a matrix that are not features, or "none". When
  // empty their names decide.
  std::vector<std::string> label_columns;
  // --item-case. When unset it is kIgnoreInWords for baskets, and kKeep for VW and JSON tokens.
  std::optional<LetterCase> item_case;
  // --index-base: the number of the first feature, 0 or 1. When unset it is the format's own.
  std::optional<uint32_t> index_base;
  // --header, --no-header: whether a table starts with column names.
  std::optional<bool> header;
  // --separator: one character, "tab" or "space". When empty a table's first rows decide.
  std::string separator;
  // --skip-lines: lines to ignore at the start of each file.
  uint32_t skip_lines = 0;
  // --transpose: the columns of a Matrix Market or UCI file are the rows to read.
  bool transpose = false;
  // --unlisted: whether an empty cell of a matrix is 0. When unset it is unobserved, in a matrix
  // that writes its zeros. When false, so is a feature with no column: rows then list their zeros.
  std::optional<bool> blank_is_absent;
  // --skip-bad-rows: count a malformed row and go on, instead of failing.
  bool skip_bad_rows = false;
  // Not an option: fill Rows.ids. A row's id is the one that its file gives it, the path of a file
  // that is one row, or else its number, counted from 1 through the whole input.
  bool with_ids = false;
  // Not an option: gives the model's names for its features, whose spellings the input's names then
  // take. It is called at most once, and only for input that has names.
  std::function<absl::StatusOr<std::vector<std::string>>()> known_names;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_
