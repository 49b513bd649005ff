#ifndef BELIEFNET_CLIENT_FORMATS_TABLE_PARSER_H_
#define BELIEFNET_CLIENT_FORMATS_TABLE_PARSER_H_

#include <optional>

#include "client/formats/row_parser.h"
#include "client/formats/table_layout.h"

namespace beliefnet::formats {

// Reads a table of text, a matrix or baskets, as `head` and the options decide. A matrix gives ids
// when it has no header, and otherwise tokens, so that the order of its columns does not matter.
ParserOrError MakeTableParser(const Head& head, std::optional<TableKind> kind, char usual_separator,
                              RowBuilder& builder);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TABLE_PARSER_H_
