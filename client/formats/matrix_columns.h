#ifndef BELIEFNET_CLIENT_FORMATS_MATRIX_COLUMNS_H_
#define BELIEFNET_CLIENT_FORMATS_MATRIX_COLUMNS_H_

#include "absl/status/status.h"
#include "client/formats/input_options.h"
#include "client/formats/table_columns.h"
#include "client/formats/table_layout.h"

namespace beliefnet::formats {

// Tells a matrix's features from its ids, labels, totals and words. Sets the id column of `table`
// if it finds one, and the columns and description of `layout`.
absl::Status ChooseMatrixColumns(TableColumns& table, const InputOptions& options,
                                 IsFeature is_feature, TableLayout& layout);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_MATRIX_COLUMNS_H_
