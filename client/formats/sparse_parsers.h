#ifndef BELIEFNET_CLIENT_FORMATS_SPARSE_PARSERS_H_
#define BELIEFNET_CLIENT_FORMATS_SPARSE_PARSERS_H_

#include "client/formats/row_parser.h"

namespace beliefnet::formats {

// The names of svmlight's pairs that are not features.
inline bool IsSvmlightKeyword(absl::string_view name) {
  return name == "qid" || name == "sid" || name == "cost";
}

// "label qid:3 id:count ... # comment", with ids from 1. All but the pairs is optional and ignored.
ParserOrError MakeSvmlightParser(RowBuilder& builder);

// "pairs id:count ...", with ids from 0.
ParserOrError MakeLdacParser(RowBuilder& builder);

// "label tag|namespace:scale name:count name:word". `head` tells whether there are several
// namespaces to keep apart, and whether the names are numbers.
ParserOrError MakeVowpalWabbitParser(const Head& head, RowBuilder& builder);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_SPARSE_PARSERS_H_
