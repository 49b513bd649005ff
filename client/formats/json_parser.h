#ifndef BELIEFNET_CLIENT_FORMATS_JSON_PARSER_H_
#define BELIEFNET_CLIENT_FORMATS_JSON_PARSER_H_

#include "client/formats/row_parser.h"

namespace beliefnet::formats {

// One JSON value a line: a string of text, an array of tokens, or an object with a field that holds
// text, an array of tokens or an object of counts.
ParserOrError MakeJsonLinesParser(RowBuilder& builder);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_JSON_PARSER_H_
