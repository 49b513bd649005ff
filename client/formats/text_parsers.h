#ifndef BELIEFNET_CLIENT_FORMATS_TEXT_PARSERS_H_
#define BELIEFNET_CLIENT_FORMATS_TEXT_PARSERS_H_

#include <string>

#include "client/formats/row_parser.h"

namespace beliefnet::formats {

// A row for each line, blank ones included. Those at the very end of a file are an accident of
// saving and are dropped; on a stream, whose end is unknown, they are rows too.
ParserOrError MakeTextLineParser(bool is_stream, RowBuilder& builder);

// One row, called `id`, for the whole file.
ParserOrError MakeDocumentParser(std::string id, RowBuilder& builder);

// "name label text", as MALLET's import-file reads it. The name is the row's id.
ParserOrError MakeMalletParser(RowBuilder& builder);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_TEXT_PARSERS_H_
