#include "client/formats/basket_checks.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "client/formats/basket_header.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_header.h"

namespace beliefnet::formats {
namespace {

bool NoneLongerThan(SampleRecords records, size_t extent) {
  return std::ranges::all_of(records, [=](auto& record) { return record.extent <= extent; });
}

// Whether a header is that of an item and facts about it, such as its quantity.
bool DescribesOneItem(const SampleRecord& header) {
  const auto is_count = [](absl::string_view name) {
    return IsOneOf(name, {"count", "quantity", "qty", "amount", "freq", "frequency"});
  };
  return std::ranges::count_if(header.cells, IsItemName) == 1 ||
         std::ranges::any_of(header.cells, is_count);
}

// Items that spaces part make more different lines than there are words. Names of items do not.
bool SpacesPartItems(const TableColumns& table) {
  if (table.body.size() < kEnoughRecords || !NoneLongerThan(table.body, 1)) return false;
  absl::flat_hash_set<absl::string_view> lines, words;
  for (const SampleRecord& record : table.body) {
    absl::string_view rest = record.cell(0);
    if (!rest.empty()) lines.insert(rest);
    for (absl::string_view word; !(word = TakeWord(rest)).empty();) words.insert(word);
  }
  return lines.size() > words.size() || table.profiles[0].words > 2 * table.body.size();
}

// Whether every line is a number and a name, as "7,milk".
bool NumbersLeadNames(const TableColumns& table) {
  return table.profiles.size() == 2 && table.profiles[0].numbers == table.body.size() &&
         table.profiles[1].others == table.body.size();
}

}  // namespace

absl::Status CheckIdsDoNotRepeat(const TableColumns& table, size_t id_column) {
  const bool has_facts = table.header && DescribesOneItem(*table.header);
  if (!NoneLongerThan(table.body, has_facts ? table.header->extent : 2) ||
      AllDiffer(table.body, id_column)) {
    return absl::OkStatus();
  }
  return Malformed("the ids in column ", table.Shown({id_column}), " repeat, with one item on ",
                   "each line; put all items of a basket on one line, or give --id-column none if ",
                   "they are not ids");
}

absl::Status CheckBaskets(const TableColumns& table, const InputOptions& options) {
  for (const SampleRecord& record : table.body) {
    if (absl::StartsWith(record.cell(0), "@ITEM=")) {
      return Malformed("lines such as ", Quoted(record.cell(0)), " are SPMF's names for items; ",
                       "give --skip-lines to pass over them");
    }
    if (std::ranges::any_of(record.cells, [](auto& c) { return absl::StartsWith(c, "['"); })) {
      return Malformed("line ", record.line, " holds a Python list; give each item a cell, or ",
                       "save the lists as JSON Lines");
    }
  }
  if (table.id_column || (options.id_column.empty() && NumbersLeadNames(table))) {
    RETURN_IF_ERROR(CheckIdsDoNotRepeat(table, table.id_column.value_or(0)));
  }
  if (options.separator.empty() && SpacesPartItems(table)) {
    return Malformed("no line has a comma; if spaces part the items, give --separator space, and ",
                     "otherwise --separator ,");
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::formats
