#include "client/cli/proto_fields.h"

#include <google/protobuf/text_format.h>

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "client/cli/json.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Normalized(const std::string& word) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(word), {{"-", "_"}});
}

absl::Status NotAmong(const std::string& word, const std::vector<std::string>& choices) {
  return absl::InvalidArgumentError(
      absl::StrCat("\"", word, "\" is not one of ", absl::StrJoin(choices, ", ")));
}

absl::StatusOr<const FieldDescriptor*> FindField(const Message& message, const std::string& name) {
  std::vector<std::string> choices;
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (choices.emplace_back(field->name()) == Normalized(name)) return field;
  }
  return NotAmong(name, choices);
}

template <typename Number>
absl::StatusOr<std::string> NumberLiteral(const std::string& text) {
  Number number = 0;
  RETURN_IF_ERROR(ParseValue(text, number));
  return Json(number);
}

absl::StatusOr<std::string> BoolLiteral(const std::string& text) {
  bool value = false;
  if (!absl::SimpleAtob(text, &value)) return NotAmong(text, {"true", "false"});
  return Json(value);
}

absl::StatusOr<std::string> EnumLiteral(const FieldDescriptor& field, const std::string& text) {
  std::vector<std::string> choices;
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    const auto& value = *field.enum_type()->value(i);
    const std::string name(value.name());
    if (Normalized(text) == EnumWord(value) || Normalized(text) == Normalized(name)) return name;
    if (i > 0) choices.push_back(EnumWord(value));
  }
  return NotAmong(text, choices);
}

// `text` as protobuf's text format writes a value of `field`.
absl::StatusOr<std::string> Literal(const FieldDescriptor& field, const std::string& text) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return "\"" + absl::CEscape(text) + "\"";
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumLiteral(field, text);
    case FieldDescriptor::CPPTYPE_BOOL:
      return BoolLiteral(text);
    case FieldDescriptor::CPPTYPE_UINT32:
      return NumberLiteral<uint32_t>(text);
    case FieldDescriptor::CPPTYPE_UINT64:
      return NumberLiteral<uint64_t>(text);
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return NumberLiteral<double>(text);
    default:
      return text;
  }
}

absl::Status StoreValue(Message& message, const FieldDescriptor& field, const std::string& text) {
  ASSIGN_OR_RETURN(const std::string literal, Literal(field, text));
  if (!google::protobuf::TextFormat::ParseFieldValueFromString(literal, &field, &message)) {
    return absl::InvalidArgumentError(absl::StrCat("\"", text, "\" is not a valid ",
                                                   std::string(field.type_name()), " for ",
                                                   std::string(field.name())));
  }
  return absl::OkStatus();
}

}  // namespace

std::string EnumWord(const google::protobuf::EnumValueDescriptor& value) {
  const std::string zero(value.type()->value(0)->name());
  const size_t prefix_size = absl::StripSuffix(zero, "UNSPECIFIED").size();
  return absl::AsciiStrToLower(std::string(value.name()).substr(prefix_size));
}

absl::Status SetField(Message& message, const std::string& path, const std::string& text) {
  const size_t dot = path.find('.');
  ASSIGN_OR_RETURN(const FieldDescriptor* field, FindField(message, path.substr(0, dot)));
  const bool is_message = field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
  if (dot != std::string::npos) {
    if (!is_message || field->is_repeated()) {
      return absl::InvalidArgumentError(absl::StrCat(path.substr(0, dot), " is set as a whole"));
    }
    return SetField(*message.GetReflection()->MutableMessage(&message, field), path.substr(dot + 1),
                    text);
  }
  if (!field->is_repeated() || is_message) return StoreValue(message, *field, text);
  message.GetReflection()->ClearField(&message, field);
  for (const std::string& item : SplitList(text)) {
    RETURN_IF_ERROR(StoreValue(message, *field, item));
  }
  return absl::OkStatus();
}

void FieldOption(CommandLine& line, const std::string& usage, Message& message,
                 const std::string& path, const std::string& help) {
  const auto set = [&message, path](const std::string& text) {
    return SetField(message, path, text);
  };
  if (usage.find(' ') != std::string::npos) return line.OptionHandler(usage, set, help);
  line.Action(
      usage, [set] { set("true").IgnoreError(); }, help);
}

}  // namespace beliefnet::cli
