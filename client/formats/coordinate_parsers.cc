#include "client/formats/coordinate_parsers.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/formats/bucket_store.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

struct Entry {
  uint32_t row;
  uint32_t column;
  float count;
};

// Takes entries in any order and gives them back row by row. Each bucket holds a range of rows.
class EntrySorter {
 public:
  EntrySorter(uint64_t rows, size_t memory_bytes)
      : rows_(rows), rows_per_bucket_(rows / kBuckets + 1), store_(kBuckets, memory_bytes) {}

  absl::Status Add(const Entry& entry) {
    return store_.Append(entry.row / rows_per_bucket_,
                         {reinterpret_cast<const char*>(&entry), sizeof(entry)});
  }

  // Returns false after the last row.
  absl::StatusOr<bool> AddNextRow(RowBuilder& builder) {
    if (row_ == rows_) return false;
    if (row_ % rows_per_bucket_ == 0) RETURN_IF_ERROR(Load(row_ / rows_per_bucket_));
    for (; next_ < entries_.size() && entries_[next_].row == row_; ++next_) {
      const uint64_t number = entries_[next_].column + builder.index_base();
      if (!builder.AddNumbered(number, entries_[next_].count)) return builder.RangeError(number);
    }
    builder.EndRow();
    ++row_;
    return true;
  }

 private:
  static constexpr size_t kBuckets = 1024;

  absl::Status Load(size_t bucket) {
    ASSIGN_OR_RETURN(const std::string bytes, store_.Take(bucket));
    entries_.resize(bytes.size() / sizeof(Entry));
    bytes.copy(reinterpret_cast<char*>(entries_.data()), bytes.size());
    const auto by_row = [](const Entry& a, const Entry& b) { return a.row < b.row; };
    if (!std::is_sorted(entries_.begin(), entries_.end(), by_row)) {
      std::stable_sort(entries_.begin(), entries_.end(), by_row);
    }
    next_ = 0;
    return absl::OkStatus();
  }

  const uint32_t rows_;
  const uint32_t rows_per_bucket_;
  BucketStore store_;
  std::vector<Entry> entries_;
  size_t next_ = 0;
  uint32_t row_ = 0;
};

// What a Matrix Market banner says. A UCI file has the defaults.
struct Banner {
  // Every value is listed, column by column, without its position.
  bool array = false;
  // Entries have no count.
  bool pattern = false;
  // An entry off the diagonal also stands for its mirror image.
  bool symmetric = false;
};

absl::StatusOr<Banner> ParseBanner(absl::string_view text) {
  const std::string lower = absl::AsciiStrToLower(text);
  absl::string_view rest = lower;
  if (TakeWord(rest) != "%%matrixmarket" || TakeWord(rest) != "matrix") {
    return Malformed("the file does not start with \"%%MatrixMarket matrix\"; is --format right?");
  }
  const absl::string_view layout = TakeWord(rest);
  const absl::string_view field = TakeWord(rest);
  const absl::string_view symmetry = TakeWord(rest);
  const Banner banner = {layout == "array", field == "pattern", symmetry == "symmetric"};
  if (!banner.array && layout != "coordinate") {
    return Malformed("the layout is ", Quoted(layout), ", not coordinate or array");
  }
  const bool counts = field == "real" || field == "double" || absl::EndsWith(field, "integer");
  if (!counts && (!banner.pattern || banner.array)) {
    return Malformed("values of type ", Quoted(field), " are not counts");
  }
  if (!banner.symmetric && symmetry != "general") {
    return Malformed("the symmetry is ", Quoted(symmetry), ", not general or symmetric");
  }
  return banner;
}

class CoordinateParser final : public RowParser {
 public:
  CoordinateParser(std::optional<Banner> banner, size_t memory_bytes, RowBuilder& builder)
      : banner_(banner), memory_bytes_(memory_bytes), builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    const absl::string_view text = absl::StripAsciiWhitespace(line.text);
    if (text.empty()) return absl::OkStatus();
    if (!banner_) {
      ASSIGN_OR_RETURN(banner_, ParseBanner(text));
      return absl::OkStatus();
    }
    if (text[0] == '%') return absl::OkStatus();
    if (!sorter_) return ParseSizes(text);
    if (entries_++ == declared_entries_) {
      return Malformed("there are more than the ", declared_entries_, " entries of the header");
    }
    return banner_->array ? ParseArrayValue(text) : ParseEntry(text);
  }

  absl::Status Finish() override {
    if (!sorter_) return Malformed("the file ends before its sizes are given");
    if (entries_ < declared_entries_) {
      return absl::DataLossError(absl::StrCat("the file ends after ", entries_, " of the ",
                                              declared_entries_, " entries of its header"));
    }
    finished_ = true;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> AddHeldRow() override {
    return finished_ ? sorter_->AddNextRow(builder_) : false;
  }

  bool CanSkipLines() const override { return false; }

 private:
  // UCI gives the sizes a line each, and Matrix Market gives them on one.
  absl::Status ParseSizes(absl::string_view rest) {
    const size_t wanted = banner_->array ? 2 : 3;
    for (absl::string_view word; !(word = TakeWord(rest)).empty();) {
      const std::optional<uint64_t> size = ParseWhole(word);
      if (!size || sizes_.size() == wanted) {
        return Malformed("expected the numbers of rows, columns and entries, and found ",
                         Quoted(word), "; is --format right?");
      }
      sizes_.push_back(*size);
    }
    return sizes_.size() == wanted ? Start() : absl::OkStatus();
  }

  absl::Status Start() {
    const bool transpose = builder_.options().transpose;
    const uint64_t rows = sizes_[transpose ? 1 : 0];
    const uint64_t features = sizes_[transpose ? 0 : 1];
    if (banner_->symmetric && rows != features) return Malformed("a symmetric matrix is square");
    if (rows > kMaxDeclaredRows)
      return PastLimit(rows, " rows pass the limit of ", kMaxDeclaredRows);
    const size_t names = builder_.features().names.size();
    if (names > 0 && names == rows && names != features) {
      return Malformed("--vocab names ", names, " features, which is the number of rows here, not ",
                       "of columns; ", transpose ? "leave out" : "give", " --transpose");
    }
    RETURN_IF_ERROR(builder_.DeclareCount(features));
    declared_entries_ = !banner_->array      ? sizes_[2]
                        : banner_->symmetric ? rows * (rows + 1) / 2
                                             : rows * features;
    if (declared_entries_ > kMaxDeclaredEntries) {
      return PastLimit(declared_entries_, " entries pass the limit of ", kMaxDeclaredEntries);
    }
    if (rows > declared_entries_ + kMaxEmptyRows) {
      return PastLimit(rows, " rows with ", declared_entries_, " entries pass the limit of ",
                       kMaxEmptyRows, " empty rows");
    }
    if (banner_->array) builder_.DeclareUnlisted(v1::UNLISTED_ABSENT);
    sorter_.emplace(rows, memory_bytes_);
    return absl::OkStatus();
  }

  // `axis` is 0 for a row and 1 for a column.
  absl::StatusOr<uint32_t> ParseIndex(absl::string_view word, int axis) const {
    const std::optional<uint64_t> number = ParseWhole(word);
    const uint32_t base = builder_.index_base();
    if (number && *number - base < sizes_[axis]) return *number - base;
    const char* const name = axis == 0 ? "row" : "column";
    if (!number) return Malformed(Quoted(word), " is not a ", name, " number");
    if (*number < base) {
      return Malformed(name, " 0 in input that counts from 1; give --index-base 0 if it counts ",
                       "from 0");
    }
    return Malformed(name, " ", *number, " is past the ", sizes_[axis], " of the header");
  }

  absl::Status ParseEntry(absl::string_view rest) {
    ASSIGN_OR_RETURN(const uint32_t row, ParseIndex(TakeWord(rest), 0));
    ASSIGN_OR_RETURN(const uint32_t column, ParseIndex(TakeWord(rest), 1));
    ASSIGN_OR_RETURN(const float count, ParseCount(banner_->pattern ? "1" : TakeWord(rest)));
    if (!rest.empty()) return Malformed("the entry is followed by ", Quoted(Trimmed(rest)));
    return Add(row, column, count);
  }

  absl::Status ParseArrayValue(absl::string_view text) {
    ASSIGN_OR_RETURN(const float count, ParseCount(text));
    if (count > 0) RETURN_IF_ERROR(Add(array_row_, array_column_, count));
    if (++array_row_ == sizes_[0]) {
      ++array_column_;
      array_row_ = banner_->symmetric ? array_column_ : 0;
    }
    return absl::OkStatus();
  }

  absl::Status Add(uint32_t row, uint32_t column, float count) {
    if (builder_.options().transpose) std::swap(row, column);
    if (banner_->symmetric && row != column) RETURN_IF_ERROR(sorter_->Add({column, row, count}));
    return sorter_->Add({row, column, count});
  }

  std::optional<Banner> banner_;
  const size_t memory_bytes_;
  RowBuilder& builder_;
  std::vector<uint64_t> sizes_;
  uint64_t declared_entries_ = 0;
  uint64_t entries_ = 0;
  uint32_t array_row_ = 0;
  uint32_t array_column_ = 0;
  std::optional<EntrySorter> sorter_;
  bool finished_ = false;
};

}  // namespace

ParserOrError MakeUciParser(RowBuilder& builder, size_t memory_bytes) {
  RETURN_IF_ERROR(builder.UseIds(1));
  return std::make_unique<CoordinateParser>(Banner(), memory_bytes, builder);
}

ParserOrError MakeMatrixMarketParser(RowBuilder& builder, size_t memory_bytes) {
  RETURN_IF_ERROR(builder.UseIds(1));
  return std::make_unique<CoordinateParser>(std::nullopt, memory_bytes, builder);
}

}  // namespace beliefnet::formats
