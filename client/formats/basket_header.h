#ifndef BELIEFNET_CLIENT_FORMATS_BASKET_HEADER_H_
#define BELIEFNET_CLIENT_FORMATS_BASKET_HEADER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {

// Whether the first of `records` names the columns of the baskets below it. Fails, naming the
// options to give, if it may be a header or a title and may also be a basket.
absl::StatusOr<bool> StartsWithBasketHeader(SampleRecords records);

// Whether `name` is that of a column of items: "Item 2" or "first_product", but not "hygiene
// articles", which is an item.
bool IsItemName(absl::string_view name);

// Whether people commonly give `name` to a column of the ids of baskets.
bool IsBasketIdName(absl::string_view name);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_BASKET_HEADER_H_
