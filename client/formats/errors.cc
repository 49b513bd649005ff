#include "client/formats/errors.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace beliefnet::formats {

absl::Status At(const std::string& file, uint64_t line, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string place = line == 0 ? file : absl::StrCat(file, ":", line);
  return absl::Status(status.code(), absl::StrCat(place, ": ", status.message()));
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kMostBytes = 40;
  size_t size = std::min(text.size(), kMostBytes);
  // The cut stays outside a UTF-8 sequence.
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  // These look like plain spaces, and may be the very cause of the message.
  const std::string shown =
      absl::StrReplaceAll(absl::Utf8SafeCHexEscape(text.substr(0, size)),
                          {{"\u00A0", "<no-break space>"}, {"\u202F", "<no-break space>"}});
  return absl::StrCat("\"", shown, size < text.size() ? "...\"" : "\"");
}

}  // namespace beliefnet::formats
