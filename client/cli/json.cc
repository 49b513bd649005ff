#include "client/cli/json.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "client/cli/proto_fields.h"

namespace beliefnet::cli {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <typename Real>
void AppendReal(Real value, std::string& out) {
  // Most of a wide model's posteriors are 0.
  if (value == 0) {
    out += '0';
  } else if (std::isfinite(value)) {
    std::array<char, 32> text;
    const char* end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
    out.append(text.data(), end - text.data());
  } else {
    out += "null";
  }
}

template <typename Real>
std::string RealJson(Real value) {
  std::string json;
  AppendReal(value, json);
  return json;
}

void AppendText(std::string_view text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out += '"';
    out += text;
    out += '"';
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

// Item `i` of a repeated field, or the value of any other.
std::string FieldJson(const Message& message, const FieldDescriptor* field, int i) {
  const auto& reflection = *message.GetReflection();
#define BELIEFNET_GET(Type)                                               \
  (field->is_repeated() ? reflection.GetRepeated##Type(message, field, i) \
                        : reflection.Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return std::to_string(BELIEFNET_GET(Int32));
    case FieldDescriptor::CPPTYPE_INT64:
      return std::to_string(BELIEFNET_GET(Int64));
    case FieldDescriptor::CPPTYPE_UINT32:
      return Json(BELIEFNET_GET(UInt32));
    case FieldDescriptor::CPPTYPE_UINT64:
      return Json(BELIEFNET_GET(UInt64));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return Json(BELIEFNET_GET(Double));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return Json(BELIEFNET_GET(Float));
    case FieldDescriptor::CPPTYPE_BOOL:
      return Json(BELIEFNET_GET(Bool));
    case FieldDescriptor::CPPTYPE_ENUM:
      return Json(EnumWord(*BELIEFNET_GET(Enum)));
    case FieldDescriptor::CPPTYPE_STRING:
      return Json(BELIEFNET_GET(String));
    default:
      return Json(BELIEFNET_GET(Message));
  }
#undef BELIEFNET_GET
}

}  // namespace

std::string Json(const std::string& text) {
  std::string json;
  AppendText(text, json);
  return json;
}

std::string Json(double value) { return RealJson(value); }
std::string Json(float value) { return RealJson(value); }
void AppendJson(float value, std::string& out) { AppendReal(value, out); }
std::string Json(uint32_t value) { return std::to_string(value); }
std::string Json(uint64_t value) { return std::to_string(value); }
std::string Json(bool value) { return value ? "true" : "false"; }
std::string Json(const Message& message) { return JsonObject().Merge(message).Text(); }

std::string JsonArray(const std::vector<std::string>& items) {
  return "[" + absl::StrJoin(items, ",") + "]";
}

JsonObject& JsonObject::AddJson(std::string_view key, std::string_view json) {
  if (text_.size() > 1) text_ += ',';
  AppendText(key, text_);
  text_ += ':';
  text_ += json;
  return *this;
}

JsonObject& JsonObject::Merge(const Message& message) {
  const auto& reflection = *message.GetReflection();
  for (int f = 0; f < message.GetDescriptor()->field_count(); ++f) {
    const FieldDescriptor* field = message.GetDescriptor()->field(f);
    if (field->is_repeated()) {
      std::vector<std::string> items(reflection.FieldSize(message, field));
      for (size_t i = 0; i < items.size(); ++i) items[i] = FieldJson(message, field, i);
      AddJson(std::string(field->name()), JsonArray(items));
    } else if (!field->has_presence() || reflection.HasField(message, field)) {
      AddJson(std::string(field->name()), FieldJson(message, field, 0));
    }
  }
  return *this;
}

}  // namespace beliefnet::cli
