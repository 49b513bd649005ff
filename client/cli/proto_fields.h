#ifndef BELIEFNET_CLIENT_CLI_PROTO_FIELDS_H_
#define BELIEFNET_CLIENT_CLI_PROTO_FIELDS_H_

// Reaches the API's messages by reflection, so that a new field needs no new option.

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/status.h"
#include "client/cli/command_line.h"

namespace beliefnet::cli {

// An enum value in lower case without its type's prefix: "held_out" for ESTIMATOR_HELD_OUT.
std::string EnumWord(const google::protobuf::EnumValueDescriptor& value);

template <typename Enum>
std::string EnumWord(Enum value) {
  const auto* known = google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
  return known == nullptr ? std::to_string(value) : EnumWord(*known);
}

// Sets the field at `path`, such as "sbn.m_step". In paths and enum values, letter case does not
// matter and "-" is "_"; an enum's prefix is optional. A repeated field is replaced by the items of
// a list. A message takes protobuf's text format, in braces, and joins a repeated field. Errors
// list the choices.
absl::Status SetField(google::protobuf::Message& message, const std::string& path,
                      const std::string& text);

// Declares an option that sets a field of `message`, or a flag that sets it to true.
void FieldOption(CommandLine& line, const std::string& usage, google::protobuf::Message& message,
                 const std::string& path, const std::string& help);

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_PROTO_FIELDS_H_
