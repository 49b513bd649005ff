#ifndef BELIEFNET_CORE_BASE_BYTE_CODEC_H_
#define BELIEFNET_CORE_BASE_BYTE_CODEC_H_

// The encoding of stored state: little-endian numbers, and arrays as a 64-bit length followed by
// their elements. docs/model-state.md lists what each part of a model writes.

#include <bit>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace beliefnet {

static_assert(std::endian::native == std::endian::little);

// Structs and bool are left out: padding would make equal states differ, and not every byte is a
// valid bool.
template <typename T>
concept StoredNumber = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

class ByteWriter {
 public:
  template <StoredNumber T>
  void Write(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  // Writes a vector, span or string.
  template <std::ranges::contiguous_range Range>
  void WriteArray(const Range& values) {
    using T = std::ranges::range_value_t<Range>;
    static_assert(StoredNumber<T>);
    Write<uint64_t>(std::ranges::size(values));
    bytes_.append(reinterpret_cast<const char*>(std::ranges::data(values)),
                  std::ranges::size(values) * sizeof(T));
  }

  const std::string& bytes() const& { return bytes_; }
  std::string bytes() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads untrusted bytes. After the first failure every read gives zero or an empty array, so a
// loader reads a group of fields and then checks status() once, before it uses them. No read
// allocates more than the bytes that remain.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <StoredNumber T>
  T Read() {
    T value{};
    const std::string_view bytes = Take(1, sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  template <StoredNumber T>
  std::vector<T> ReadArray() {
    const std::string_view bytes = Take(Read<uint64_t>(), sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  // The view points into the reader's input.
  std::string_view ReadString() { return Take(Read<uint64_t>(), 1); }

  // Fails the reader with DATA_LOSS, naming `what`, unless `condition` holds. Returns ok().
  bool Require(bool condition, std::string_view what);

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  size_t remaining() const { return rest_.size(); }

 private:
  std::string_view Take(uint64_t count, size_t width);

  std::string_view rest_;
  absl::Status status_;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_BYTE_CODEC_H_
