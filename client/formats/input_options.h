#ifndef BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_
#define BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace beliefnet::formats {

// How to read input files. Each field is the command line option that its comment names, and error
// messages use those spellings.
struct InputOptions {
  // --format: svmlight, uci, mm, ldac, vw, mallet, csv, tsv, matrix, baskets, jsonl or text. When
  // empty the extension decides, and for a table its first rows.
  std::string format;
  // --vocab: a file whose line n names the nth feature.
  std::string vocab;
  // --features: the number of features, or 0 to take it from the input.
  uint32_t features = 0;
  // --text-column, repeatable: names, or numbers from 1, of the columns or JSON fields that are
  // joined to make a row's text.
  std::vector<std::string> text_columns;
  // --id-column: the column or JSON field that holds a row's id.
  std::string id_column;
  // --index-base: the number of the first feature, 0 or 1. When unset it is the format's own.
  std::optional<uint32_t> index_base;
  // --header, --no-header: whether a table starts with column names.
  std::optional<bool> header;
  // --separator: one character, "tab" or "space". When empty a table's first rows decide.
  std::string separator;
  // --skip-lines: lines to ignore at the start of each file.
  uint32_t skip_lines = 0;
  // --transpose: the columns of a Matrix Market file are the rows to read.
  bool transpose = false;
  // --skip-bad-rows: count a malformed row and go on, instead of failing.
  bool skip_bad_rows = false;
  // Not an option: fill Rows.ids. A row's id is the one that its file gives it, the path of a file
  // that is one row, or else its number, counted from 1 through the whole input.
  bool with_ids = false;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_INPUT_OPTIONS_H_
