#ifndef BELIEFNET_CLIENT_FORMATS_COORDINATE_PARSERS_H_
#define BELIEFNET_CLIENT_FORMATS_COORDINATE_PARSERS_H_

#include <cstddef>

#include "client/formats/row_parser.h"

namespace beliefnet::formats {

// These formats list "row column count" entries in any order, so their rows come only after the
// last line. Entries beyond `memory_bytes` wait in a temporary file.
inline constexpr size_t kEntryMemoryBytes = size_t{128} << 20;

// UCI bag-of-words: the numbers of rows, columns and entries, and then the entries.
ParserOrError MakeUciParser(RowBuilder& builder, size_t memory_bytes = kEntryMemoryBytes);

// Matrix Market: coordinate or array; real, integer or pattern; general or symmetric.
ParserOrError MakeMatrixMarketParser(RowBuilder& builder, size_t memory_bytes = kEntryMemoryBytes);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_COORDINATE_PARSERS_H_
