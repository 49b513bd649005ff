#include "client/formats/basket_header.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/table_header.h"

namespace beliefnet::formats {
namespace {

// How often each item comes, by its name in lower case.
using ItemUses = absl::flat_hash_map<std::string, size_t>;

ItemUses CountItems(SampleRecords records) {
  ItemUses uses;
  for (const SampleRecord& record : records) {
    for (const std::string& cell : record.cells) {
      if (!cell.empty()) ++uses[absl::AsciiStrToLower(cell)];
    }
  }
  return uses;
}

bool HasUsualNames(const SampleRecord& record) {
  const size_t names = std::count_if(record.cells.begin(), record.cells.end(), IsItemName);
  return IsBasketIdName(record.cell(0)) || (names > 0 && 2 * names >= record.filled());
}

// A cell or two, set apart by a blank line, by a header or by a spreadsheet's padding.
bool MayBeTitle(const SampleRecord& first, SampleRecords others) {
  const auto is_padded = [](const SampleRecord& record) {
    return record.cells.size() > record.extent;
  };
  const SampleRecords next = others.subspan(0, 4);
  return first.extent <= 2 &&
         (HasUsualNames(others[0]) ||
          std::any_of(next.begin(), next.end(),
                      [](auto& record) { return record.follows_blank; }) ||
          (is_padded(first) && std::none_of(others.begin(), others.end(), is_padded)));
}

// The chance that no item of a basket is in another. For one item it is about the share of the
// cells that come only once (Good-Turing), which is small in a shop and large among hashtags.
double ChanceOfOnlyNewItems(const SampleRecord& basket, const ItemUses& uses) {
  double cells = 1, lone_cells = 1;
  for (const auto& [item, count] : uses) {
    cells += static_cast<double>(count);
    lone_cells += count == 1 ? 1 : 0;
  }
  return std::pow(lone_cells / cells, basket.filled());
}

}  // namespace

absl::StatusOr<bool> StartsWithBasketHeader(SampleRecords records) {
  constexpr double kUnlikely = 0.01;
  const SampleRecord& first = records[0];
  const SampleRecords others = records.subspan(1);
  // An index need not count up, once rows have been filtered or shuffled.
  if (StartsWithIndexHeader(records) ||
      (first.cell(0).empty() && others.size() >= kEnoughRecords && AllDiffer(others, 0))) {
    return true;
  }
  const ItemUses uses = CountItems(others);
  const auto recurs = [&](const std::string& cell) {
    return uses.contains(absl::AsciiStrToLower(cell));
  };
  if (uses.empty() || std::any_of(first.cells.begin(), first.cells.end(), recurs)) return false;
  // Where "item7" is an item, those below are called so too.
  const bool items_below =
      std::any_of(uses.begin(), uses.end(), [](auto& use) { return IsItemName(use.first); });
  if (IsBasketIdName(first.cell(0)) || (HasUsualNames(first) && !items_below)) return true;
  if (records.size() < kEnoughRecords) return false;
  if (MayBeTitle(first, others)) {
    return Malformed("line ", first.line, ": ", Quoted(first.cell(0)), " may be a title; give ",
                     "--skip-lines if it is, and --no-header if it is a basket");
  }
  if (CountsUpward(first) && !items_below && !ParseNumber(others[0].cell(0))) return true;
  if (ChanceOfOnlyNewItems(first, uses) >= kUnlikely) return false;
  return Malformed("line ", first.line, ": nothing on it, such as ", Quoted(first.cell(0)),
                   ", is in any other basket; give --header if it names the columns, ",
                   "--skip-lines if it is a title, or --no-header if it is a basket");
}

bool IsItemName(absl::string_view name) {
  bool has_noun = false;
  for (const absl::string_view word : absl::StrSplit(name, absl::ByAnyChar(" _-.#()0123456789"))) {
    if (IsOneOf(word, {"item", "items", "product", "products", "article", "articles", "sku"})) {
      has_noun = true;
    } else if (word.size() > 1 && !IsOneOf(word, {"first", "second", "third", "fourth", "name"})) {
      return false;
    }
  }
  return has_noun;
}

bool IsBasketIdName(absl::string_view name) {
  return IsIdName(name) ||
         IsOneOf(name, {"tid", "transaction", "order", "invoice", "receipt", "customer"});
}

}  // namespace beliefnet::formats
