#include "core/data/vocabulary.h"

#include <unicode/ustring.h>

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"

namespace beliefnet {
namespace {

// Whether the two differ, letter case aside, only in one stretch of at most two bytes: a letter
// added, dropped or changed, or two swapped.
bool Similar(absl::string_view a, absl::string_view b) {
  const size_t shorter = std::min(a.size(), b.size());
  const auto same = [](char x, char y) { return absl::ascii_tolower(x) == absl::ascii_tolower(y); };
  size_t shared = 0;
  while (shared < shorter && same(a[shared], b[shared])) ++shared;
  for (size_t back = 1; shared < shorter && same(a[a.size() - back], b[b.size() - back]); ++back) {
    ++shared;
  }
  const size_t differing = std::max(a.size(), b.size()) - shared;
  return differing <= 2 && differing < shared;
}

}  // namespace

bool Vocabulary::IsValidName(absl::string_view name) {
  if (name.empty() || name.size() > kMaxNameBytes) return false;
  UErrorCode error = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, name.data(), static_cast<int32_t>(name.size()), &error);
  return error != U_INVALID_CHAR_FOUND;
}

Vocabulary Vocabulary::Numbered(uint32_t count, uint32_t first) {
  Vocabulary vocabulary;
  vocabulary.numbered_count_ = count;
  vocabulary.first_number_ = first;
  return vocabulary;
}

std::string Vocabulary::Name(uint32_t id) const {
  return numbered() ? std::to_string(uint64_t{first_number_} + id) : names_[id];
}

std::optional<uint32_t> Vocabulary::Find(absl::string_view name) const {
  if (!numbered()) {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional(found->second);
  }
  uint64_t number = 0;
  const char* const end = name.data() + name.size();
  const std::from_chars_result parsed = std::from_chars(name.data(), end, number);
  const bool known = parsed.ec == std::errc() && parsed.ptr == end && number >= first_number_ &&
                     number - first_number_ < numbered_count_;
  return known ? std::optional<uint32_t>(number - first_number_) : std::nullopt;
}

std::optional<std::string> Vocabulary::FindSimilar(absl::string_view name) const {
  const auto found =
      std::ranges::find_if(names_, [&](const std::string& known) { return Similar(known, name); });
  return found == names_.end() ? std::nullopt : std::optional(*found);
}

uint32_t Vocabulary::Add(absl::string_view name) {
  const auto id = static_cast<uint32_t>(names_.size());
  ids_.emplace(names_.emplace_back(name), id);
  name_bytes_ += name.size();
  return id;
}

void Vocabulary::Replace(uint32_t id, absl::string_view name) {
  ids_.erase(names_[id]);
  name_bytes_ = name_bytes_ - names_[id].size() + name.size();
  names_[id] = std::string(name);
  ids_.emplace(names_[id], id);
}

void Vocabulary::Save(ByteWriter& out) const {
  out.Write(numbered_count_);
  out.Write(first_number_);
  out.Write<uint64_t>(names_.size());
  for (const std::string& name : names_) out.WriteArray(name);
}

absl::StatusOr<Vocabulary> Vocabulary::Load(ByteReader& in) {
  const auto count = in.Read<uint32_t>();
  Vocabulary vocabulary = Numbered(count, in.Read<uint32_t>());
  for (auto left = in.Read<uint64_t>(); left > 0 && in.ok(); --left) {
    const std::string name(in.ReadString());
    if (in.Require(count == 0 && IsValidName(name) && !vocabulary.Find(name),
                   "a name is invalid")) {
      vocabulary.Add(name);
    }
  }
  if (!in.ok()) return in.status();
  return vocabulary;
}

}  // namespace beliefnet
