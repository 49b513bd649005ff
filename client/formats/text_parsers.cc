#include "client/formats/text_parsers.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

class TextLineParser final : public RowParser {
 public:
  TextLineParser(bool is_stream, RowBuilder& builder) : is_stream_(is_stream), builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    const absl::string_view text = Trimmed(line.text);
    if (text.empty() && !is_stream_ && seen_text_) {
      ++held_blanks_;
    } else if (held_blanks_ > 0) {
      held_text_.emplace(text);
    } else {
      seen_text_ = !text.empty();
      AddRow(text);
    }
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    if (held_blanks_ > 0) builder_.Note("blank lines at the end are not rows");
    return absl::OkStatus();
  }

  absl::StatusOr<bool> AddHeldRow() override {
    if (!held_text_) return false;
    if (held_blanks_ > 0) {
      --held_blanks_;
      AddRow("");
    } else {
      AddRow(*std::exchange(held_text_, std::nullopt));
    }
    return true;
  }

 private:
  void AddRow(absl::string_view text) {
    builder_.AddText(text);
    builder_.EndRow();
  }

  const bool is_stream_;
  RowBuilder& builder_;
  bool seen_text_ = false;
  // Blank lines wait for the line that shows they are not the last.
  uint64_t held_blanks_ = 0;
  std::optional<std::string> held_text_;
};

class DocumentParser final : public RowParser {
 public:
  DocumentParser(std::string id, RowBuilder& builder) : id_(std::move(id)), builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    if (text_.size() + line.text.size() > kMaxLineBytes) {
      return PastLimit("the file is one row, and is longer than the limit of ", kMaxLineBytes >> 20,
                       " MiB");
    }
    absl::StrAppend(&text_, line.text, "\n");
    return absl::OkStatus();
  }

  absl::Status Finish() override {
    builder_.AddText(Trimmed(text_));
    builder_.EndRow(id_);
    return absl::OkStatus();
  }

  bool CanSkipLines() const override { return false; }

 private:
  const std::string id_;
  RowBuilder& builder_;
  std::string text_;
};

// MALLET lets commas follow a name or a label.
absl::string_view TakeField(absl::string_view& rest) {
  const absl::string_view word = TakeWord(rest);
  rest.remove_prefix(std::min(rest.find_first_not_of(", \t"), rest.size()));
  return absl::StripSuffix(word, ",");
}

class MalletParser final : public RowParser {
 public:
  explicit MalletParser(RowBuilder& builder) : builder_(builder) {}

  absl::Status ParseLine(const Line& line) override {
    if (Trimmed(line.text).empty()) return absl::OkStatus();
    // Tabs, where there are any, let a name or a label hold spaces.
    std::vector<absl::string_view> fields = absl::StrSplit(line.text, absl::MaxSplits('\t', 2));
    if (fields.size() < 3) {
      absl::string_view rest = line.text;
      const absl::string_view name = TakeField(rest);
      const absl::string_view label = TakeField(rest);
      if (label.empty()) return Malformed("the line has no label; it should read name label text");
      fields = {name, label, rest};
    }
    builder_.AddText(Trimmed(fields[2]));
    builder_.EndRow(Trimmed(fields[0]));
    return absl::OkStatus();
  }

 private:
  RowBuilder& builder_;
};

}  // namespace

ParserOrError MakeTextLineParser(bool is_stream, RowBuilder& builder) {
  RETURN_IF_ERROR(builder.UseText());
  return std::make_unique<TextLineParser>(is_stream, builder);
}

ParserOrError MakeDocumentParser(std::string id, RowBuilder& builder) {
  RETURN_IF_ERROR(builder.UseText());
  return std::make_unique<DocumentParser>(std::move(id), builder);
}

ParserOrError MakeMalletParser(RowBuilder& builder) {
  RETURN_IF_ERROR(builder.UseText());
  return std::make_unique<MalletParser>(builder);
}

}  // namespace beliefnet::formats
