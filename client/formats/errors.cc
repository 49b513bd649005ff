#include "client/formats/errors.h"

#include "absl/strings/escaping.h"

namespace beliefnet::formats {

absl::Status At(const std::string& file, uint64_t line, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string place = line == 0 ? file : absl::StrCat(file, ":", line);
  return absl::Status(status.code(), absl::StrCat(place, ": ", status.message()));
}

std::string Quoted(absl::string_view text) {
  size_t size = 40;
  if (text.size() <= size) return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text), "\"");
  while (size > 0 && (text[size] & 0xC0) == 0x80) --size;  // Stays outside a UTF-8 sequence.
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text.substr(0, size)), "...\"");
}

}  // namespace beliefnet::formats
