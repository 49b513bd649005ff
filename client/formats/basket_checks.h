#ifndef BELIEFNET_CLIENT_FORMATS_BASKET_CHECKS_H_
#define BELIEFNET_CLIENT_FORMATS_BASKET_CHECKS_H_

// Refusals of files that hold baskets in some other way than a basket a line and an item a cell.

#include <cstddef>

#include "absl/status/status.h"
#include "client/formats/input_options.h"
#include "client/formats/table_columns.h"

namespace beliefnet::formats {

// Fails if each line has one item, and lines with the same id in `id_column` make a basket.
absl::Status CheckIdsDoNotRepeat(const TableColumns& table, size_t id_column);

// All the checks, for a table that is to be read as baskets.
absl::Status CheckBaskets(const TableColumns& table, const InputOptions& options);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_BASKET_CHECKS_H_
