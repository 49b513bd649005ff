#include "tests/fuzz/mutate.h"

#include <google/protobuf/descriptor.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <string>

namespace beliefnet::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T, size_t kSize>
T Pick(ByteReader& input, const std::array<T, kSize>& choices) {
  return choices[input.Read<uint8_t>() % kSize];
}

// Small, or at an edge. Those between are valid or not as their neighbours are, and only slower.
uint64_t Integer(ByteReader& input) {
  const auto small = input.Read<uint8_t>();
  if (small < 224) return small % 32;
  return Pick(input, std::to_array<uint64_t>({65, 257, INT32_MAX, uint64_t{1} << 31, UINT32_MAX,
                                              INT64_MAX, UINT64_MAX - 3, UINT64_MAX}));
}

double Real(ByteReader& input) {
  if (input.Read<uint8_t>() >= 224) return input.Read<double>();
  return Pick(input, std::to_array<double>({0, 1, 0.5, 0.01, 0.999999999, 2, 40, -1, -40, 1e-30,
                                            1e-310, 1e9, 1e30, -1e30, 1e300, kInfinity, -kInfinity,
                                            std::numeric_limits<double>::quiet_NaN()}));
}

// Always UTF-8, since protobuf's parser lets nothing else through.
std::string Text(ByteReader& input) {
  if (input.Read<uint8_t>() < 192) {
    return Pick(input, std::to_array<const char*>({"",
                                                   "t0w0",
                                                   "t0w1",
                                                   "t1w0",
                                                   "t3w5",
                                                   "cause_0",
                                                   "cause_1",
                                                   "cause_4",
                                                   "flu",
                                                   "cold",
                                                   "fever",
                                                   "cough",
                                                   "novel",
                                                   "other",
                                                   "test",
                                                   "auto/1",
                                                   "0",
                                                   "7",
                                                   "t0w0 t1w1, the T2W2.",
                                                   "cafe\u0301 \u6771\u4eac \U0001f600"}));
  }
  std::string text(input.Read<uint8_t>() % 12, ' ');
  for (char& letter : text) letter = static_cast<char>(input.Read<uint8_t>() & 0x7f);
  return text;
}

void MutateOnce(ByteReader& input, Message& message) {
  const Reflection& access = *message.GetReflection();
  const int fields = message.GetDescriptor()->field_count();
  if (fields == 0) return;
  const FieldDescriptor* field = message.GetDescriptor()->field(input.Read<uint8_t>() % fields);
  const auto action = input.Read<uint8_t>();
  if (action == 255) return access.ClearField(&message, field);
  const bool repeated = field->is_repeated();
  const int size = repeated ? access.FieldSize(message, field) : 0;
  if (action == 254 && size > 0) return access.RemoveLast(&message, field);
  const int index = action % (size + 1);  // One past the end appends.

  const auto store = [&](auto set, auto set_element, auto add, auto value) {
    if (!repeated) return (access.*set)(&message, field, value);
    if (index < size) return (access.*set_element)(&message, field, index, value);
    (access.*add)(&message, field, value);
  };
#define STORE(Type, value) \
  store(&Reflection::Set##Type, &Reflection::SetRepeated##Type, &Reflection::Add##Type, value)
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return STORE(Int32, static_cast<int32_t>(Integer(input)));
    case FieldDescriptor::CPPTYPE_INT64:
      return STORE(Int64, static_cast<int64_t>(Integer(input)));
    case FieldDescriptor::CPPTYPE_UINT32:
      return STORE(UInt32, static_cast<uint32_t>(Integer(input)));
    case FieldDescriptor::CPPTYPE_UINT64:
      return STORE(UInt64, Integer(input));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return STORE(Double, Real(input));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return STORE(Float, static_cast<float>(Real(input)));
    case FieldDescriptor::CPPTYPE_BOOL:
      return STORE(Bool, input.Read<uint8_t>() % 2 == 0);
    case FieldDescriptor::CPPTYPE_ENUM:
      return STORE(EnumValue, input.Read<uint8_t>() % 7 - 1);
    case FieldDescriptor::CPPTYPE_STRING:
      if (!repeated) return access.SetString(&message, field, Text(input));
      if (index < size) return access.SetRepeatedString(&message, field, index, Text(input));
      return access.AddString(&message, field, Text(input));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (!repeated) return MutateOnce(input, *access.MutableMessage(&message, field));
      if (index < size) {
        return MutateOnce(input, *access.MutableRepeatedMessage(&message, field, index));
      }
      return MutateOnce(input, *access.AddMessage(&message, field));
  }
#undef STORE
}

}  // namespace

void Mutate(ByteReader& input, Message& message) {
  for (int changes = input.Read<uint8_t>() % 8; changes > 0; --changes) MutateOnce(input, message);
  static const bool print = std::getenv("BELIEFNET_FUZZ_PRINT") != nullptr;
  if (print) std::cerr << message.GetTypeName() << " { " << message.ShortDebugString() << " }\n";
}

}  // namespace beliefnet::server
