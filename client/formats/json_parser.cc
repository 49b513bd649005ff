#include "client/formats/json_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"
#include "client/formats/table_sample.h"

namespace beliefnet::formats {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

absl::string_view View(std::string_view text) { return {text.data(), text.size()}; }

// A string's content, or any other value as JSON writes it.
std::string AsText(element value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string(text) : simdjson::minify(value);
}

// `name` is a key, in any letter case, or a JSON Pointer such as /ticket/body.
std::optional<element> Find(object record, const std::string& name) {
  element value;
  if (record.at_key(name).get(value) == simdjson::SUCCESS ||
      record.at_key_case_insensitive(name).get(value) == simdjson::SUCCESS ||
      (absl::StartsWith(name, "/") && record.at_pointer(name).get(value) == simdjson::SUCCESS)) {
    return value;
  }
  return std::nullopt;
}

absl::Status OneArray() {
  return Malformed(
      "this is one array of rows, and JSON Lines has one string or one object a line; ",
      "jq -c '.[]' converts it");
}

absl::Status Unparsed(absl::string_view line, simdjson::error_code error) {
  if (line == "[") return OneArray();
  const char* cause = "JSON Lines needs one whole JSON value on each line";
  if (error == simdjson::STRING_ERROR) {
    cause = "a string has a bad escape, such as half of a surrogate pair";
  } else if (absl::EndsWith(line, "}") &&
             (absl::StrContains(line, "NaN") || absl::StrContains(line, "Infinity"))) {
    cause = "JSON has null in place of NaN and Infinity";
  } else if (error == simdjson::NUMBER_ERROR) {
    cause = "a number is malformed or past 64 bits";
  }
  return Malformed(cause, "; the line is ", Quoted(line), ". ", simdjson::error_message(error));
}

class JsonLinesParser final : public RowParser {
 public:
  explicit JsonLinesParser(RowBuilder& builder)
      : builder_(builder), fields_(builder.options().text_columns) {}

  bool Allocate() { return parser_.allocate(4096, kMaxJsonDepth) == simdjson::SUCCESS; }

  absl::Status ParseLine(const Line& line) override {
    if (Trimmed(line.text).empty()) return absl::OkStatus();
    row_has_content_ = false;
    element value;
    const simdjson::error_code error = parser_.parse(line.text.data(), line.text.size()).get(value);
    if (error == simdjson::DEPTH_ERROR) {
      return PastLimit("the JSON nests deeper than the limit of ", kMaxJsonDepth, " levels");
    }
    if (error != simdjson::SUCCESS) return Unparsed(Trimmed(line.text), error);
    ++lines_;
    if (object record; value.get(record) == simdjson::SUCCESS) return AddRecord(record);
    RETURN_IF_ERROR(AddContent(value));
    return EndRow("");
  }

  // Only the whole file shows that its arrays are not lists of tokens.
  absl::Status Finish() override {
    if (lines_ == 1 && has_sentences_) return OneArray();
    if (bits_ == tokens_ && bits_ > 2 * lines_) {
      return Malformed("the arrays hold only 0 and 1, but an array lists a row's tokens; for a ",
                       "matrix, jq -r @csv converts them");
    }
    return absl::OkStatus();
  }

 private:
  absl::Status AddRecord(object record) {
    if (fields_.empty()) RETURN_IF_ERROR(ChooseField(record));
    for (const std::string& field : fields_) {
      const std::optional<element> value = Find(record, field);
      if (!value) return Malformed("the object has no field ", Quoted(field), " (--text-column)");
      RETURN_IF_ERROR(AddContent(*value));
    }
    const std::string& id_field = builder_.options().id_column;
    const std::optional<element> id = Find(record, id_field.empty() ? "id" : id_field);
    if (!id && !id_field.empty()) {
      return Malformed("the object has no field ", Quoted(id_field), " (--id-column)");
    }
    return EndRow(id && !id->is_null() ? AsText(*id) : "");
  }

  absl::Status ChooseField(object record) {
    std::vector<std::string> candidates;
    for (const auto [key, value] : record) {
      if (absl::EqualsIgnoreCase(View(key), "id") || key == builder_.options().id_column) continue;
      if (!value.is_number() && !value.is_bool()) candidates.emplace_back(key);
    }
    for (const char* const usual : {"tokens", "text"}) {
      if (Find(record, usual)) candidates = {usual};
    }
    if (candidates.size() == 1) {
      fields_ = candidates;
      return absl::OkStatus();
    }
    if (candidates.empty()) return Malformed("the object has no field with text or tokens");
    candidates.resize(std::min<size_t>(candidates.size(), 8));
    for (std::string& name : candidates) name = Quoted(name);
    return Malformed("give --text-column, once or more, to choose among the fields ",
                     absl::StrJoin(candidates, ", "));
  }

  absl::Status AddContent(element value) {
    if (value.is_null()) return absl::OkStatus();
    if (std::string_view text; value.get(text) == simdjson::SUCCESS) {
      RETURN_IF_ERROR(UseForm(/*tokens=*/false));
      builder_.AddText(Trimmed(View(text)));
      return absl::OkStatus();
    }
    if (array tokens; value.get(tokens) == simdjson::SUCCESS) return AddTokens(tokens);
    if (object counts; value.get(counts) == simdjson::SUCCESS) return AddCounts(counts);
    return Malformed(Quoted(AsText(value)), " is not text, a list of tokens or a map of counts");
  }

  absl::Status AddTokens(array tokens) {
    RETURN_IF_ERROR(UseForm(/*tokens=*/true));
    if (lines_ == 1 && fields_.empty()) {
      ASSIGN_OR_RETURN(has_sentences_, HoldsSentences(tokens));
    }
    for (const element token : tokens) {
      if (token.is_object() && fields_.empty()) {
        return OneArray();
      }
      if (!token.is_string() && !token.is_int64()) {
        return Malformed(Quoted(AsText(token)), " is not a token");
      }
      const std::string name = AsText(token);
      RETURN_IF_ERROR(builder_.AddItem(name, 1, LetterCase::kKeep));
      ++tokens_;
      bits_ += token.is_int64() && (name == "0" || name == "1");
    }
    return absl::OkStatus();
  }

  // Whether the strings are too long for the names of items, and the model does not know them.
  absl::StatusOr<bool> HoldsSentences(array strings) {
    SampleRecord record;
    for (const element value : strings) record.cells.push_back(AsText(value));
    record.extent = record.cells.size();
    if (HasShortCells({&record, 1})) return false;
    ASSIGN_OR_RETURN(const bool is_item, builder_.IsKnown(record.cells[0]));
    return !is_item;
  }

  absl::Status AddCounts(object counts) {
    RETURN_IF_ERROR(UseForm(/*tokens=*/true));
    for (const auto [token, value] : counts) {
      double number = 0;
      if (value.get(number) != simdjson::SUCCESS) {
        return Malformed("the value of ", Quoted(View(token)), " is not a count; --text-column ",
                         "reaches a nested field as /outer/inner");
      }
      ASSIGN_OR_RETURN(const float count, CheckCount(number, View(token)));
      RETURN_IF_ERROR(builder_.AddItem(View(token), count, LetterCase::kKeep));
    }
    return absl::OkStatus();
  }

  absl::Status UseForm(bool tokens) {
    if (row_has_content_ && tokens != builder_.has_tokens()) {
      return Malformed("the fields of --text-column mix text and tokens");
    }
    row_has_content_ = true;
    return tokens ? builder_.UseTokens() : builder_.UseText();
  }

  absl::Status EndRow(const std::string& id) {
    if (!row_has_content_) {  // Null is an empty row of the form that is likeliest.
      const bool tokens = builder_.has_tokens() || (!fields_.empty() && fields_[0] == "tokens");
      RETURN_IF_ERROR(UseForm(tokens));
    }
    builder_.EndRow(id);
    return absl::OkStatus();
  }

  RowBuilder& builder_;
  std::vector<std::string> fields_;
  simdjson::dom::parser parser_;
  bool row_has_content_ = false;
  uint64_t lines_ = 0;
  // The elements of all arrays, and those that are 0 or 1.
  uint64_t tokens_ = 0;
  uint64_t bits_ = 0;
  // In the first line.
  bool has_sentences_ = false;
};

}  // namespace

ParserOrError MakeJsonLinesParser(RowBuilder& builder) {
  auto parser = std::make_unique<JsonLinesParser>(builder);
  if (!parser->Allocate()) return PastLimit("there is no memory for a JSON parser");
  return parser;
}

}  // namespace beliefnet::formats
