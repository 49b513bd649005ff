#ifndef BELIEFNET_CLIENT_CLI_JSON_H_
#define BELIEFNET_CLIENT_CLI_JSON_H_

// Writes JSON on one line, with keys in the order given. It appends text, since a tree of
// nlohmann::json for each row of `infer` costs more than the inference, and widens floats to
// double.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace beliefnet::cli {

// Bytes that are not UTF-8 become U+FFFD.
std::string Json(const std::string& text);
// The shortest decimal that reads back the same, or null for a number that is not finite.
std::string Json(double value);
std::string Json(float value);
std::string Json(uint32_t value);
std::string Json(uint64_t value);
std::string Json(bool value);
// Appends the same as Json, for loops that write little else.
void AppendJson(float value, std::string& out);
// Unlike protobuf's own mapping, 64-bit integers are numbers and enums are spelt as options are.
// Fields keep their proto names, and an unset one is left out only if it has no default.
std::string Json(const google::protobuf::Message& message);

// `items` are JSON already.
std::string JsonArray(const std::vector<std::string>& items);

template <typename List>
std::string JsonArrayOf(const List& list) {
  std::vector<std::string> items;
  for (const auto& item : list) items.push_back(Json(item));
  return JsonArray(items);
}

class JsonObject {
 public:
  template <typename T>
  JsonObject& Add(std::string_view key, const T& value) {
    return AddJson(key, Json(value));
  }
  JsonObject& AddJson(std::string_view key, std::string_view json);
  // Adds the fields of `message`.
  JsonObject& Merge(const google::protobuf::Message& message);

  std::string Text() const { return text_ + "}"; }
  void AppendLineTo(std::string& out) const { out.append(text_).append("}\n"); }
  // Empties the object and keeps its memory.
  void Clear() { text_.resize(1); }

 private:
  // All but the closing brace.
  std::string text_ = "{";
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_JSON_H_
