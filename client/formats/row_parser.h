#ifndef BELIEFNET_CLIENT_FORMATS_ROW_PARSER_H_
#define BELIEFNET_CLIENT_FORMATS_ROW_PARSER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/formats/line_reader.h"
#include "client/formats/row_builder.h"

namespace beliefnet::formats {

// Turns the lines of one file into rows of a RowBuilder. Lines are pushed in, so a parser never
// waits for input. Its errors give the cause alone; the reader adds the place.
class RowParser {
 public:
  virtual ~RowParser() = default;

  // Ends at most one row. `line` is UTF-8.
  virtual absl::Status ParseLine(const Line& line) = 0;
  // Called after the last line.
  virtual absl::Status Finish() { return absl::OkStatus(); }
  // Ends one row that was held back and returns true, if one is ready. It is called until it
  // returns false before each line, and after Finish.
  virtual absl::StatusOr<bool> AddHeldRow() { return false; }
  // Whether `line`, which is past the head, raises a question that only the lines after it answer.
  // If so, LookAhead gets a new head that starts with `line`, before any of it is parsed.
  virtual bool NeedsLookahead(const Line& /*line*/) const { return false; }
  virtual void LookAhead(const Head& /*head*/) {}
  // Whether the rows after a malformed line are still right.
  virtual bool CanSkipLines() const { return true; }
};

using ParserOrError = absl::StatusOr<std::unique_ptr<RowParser>>;

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_ROW_PARSER_H_
