#include "server/model/source_offsets.h"

#include <algorithm>
#include <functional>

#include "core/base/status_macros.h"
#include "server/model/errors.h"

namespace beliefnet::server {
namespace {

constexpr char kAutomaticPrefix[] = "auto/";

absl::Status CheckPosition(const v1::Position& position, size_t rows) {
  RETURN_IF_ERROR(CheckName(position.source(), "position.source"));
  const auto& offsets = position.offsets();
  if (offsets.empty()) {
    if (rows == 0 || position.first_offset() <= UINT64_MAX - (rows - 1)) return absl::OkStatus();
    return Invalid("position.first_offset leaves no room for ", rows, " rows");
  }
  if (static_cast<size_t>(offsets.size()) != rows) {
    return Invalid("position.offsets has ", offsets.size(), " entries for ", rows, " rows");
  }
  const auto fall = std::adjacent_find(offsets.begin(), offsets.end(), std::greater_equal());
  if (fall == offsets.end()) return absl::OkStatus();
  return Invalid("position.offsets must ascend, but ", fall[1], " follows ", fall[0]);
}

}  // namespace

absl::StatusOr<size_t> SourceOffsets::CountTaken(const v1::Position& position, size_t rows,
                                                 uint64_t max_sources) const {
  const auto& offsets = position.offsets();
  if (position.source().empty() && position.first_offset() == 0 && offsets.empty()) return 0;
  RETURN_IF_ERROR(CheckPosition(position, rows));
  const std::optional<uint64_t> stored = Find(position.source());
  if (!stored) {
    if (entries_.size() >= max_sources && OldestAutomatic() == entries_.end()) {
      return CheckLimit(entries_.size() + 1, max_sources, "sources for the model");
    }
    return 0;
  }
  if (!offsets.empty()) {
    return std::upper_bound(offsets.begin(), offsets.end(), *stored) - offsets.begin();
  }
  if (*stored < position.first_offset()) return 0;
  return *stored - position.first_offset() < rows ? *stored - position.first_offset() + 1 : rows;
}

void SourceOffsets::Advance(const v1::Position& position, size_t rows, uint64_t max_sources) {
  if (position.source().empty()) return;
  if (entries_.size() >= max_sources && !entries_.contains(position.source())) {
    entries_.erase(OldestAutomatic());
  }
  const uint64_t last = position.offsets().empty() ? position.first_offset() + (rows - 1)
                                                   : *position.offsets().rbegin();
  entries_[position.source()] = {last, ++uses_};
}

SourceOffsets::Entries::const_iterator SourceOffsets::OldestAutomatic() const {
  auto oldest = entries_.end();
  for (auto entry = entries_.lower_bound(kAutomaticPrefix);
       entry != entries_.end() && entry->first.starts_with(kAutomaticPrefix); ++entry) {
    if (oldest == entries_.end() || entry->second.last_use < oldest->second.last_use)
      oldest = entry;
  }
  return oldest;
}

std::optional<uint64_t> SourceOffsets::Find(const std::string& source) const {
  const auto found = entries_.find(source);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.offset);
}

void SourceOffsets::CopyTo(v1::GetOffsetsResponse& response) const {
  for (const auto& [source, entry] : entries_) (*response.mutable_offsets())[source] = entry.offset;
}

void SourceOffsets::Save(ByteWriter& out) const {
  out.Write<uint64_t>(entries_.size());
  for (const auto& [source, entry] : entries_) {
    out.WriteArray(source);
    out.Write(entry.offset);
    out.Write(entry.last_use);
  }
}

absl::StatusOr<SourceOffsets> SourceOffsets::Load(ByteReader& in) {
  SourceOffsets sources;
  for (auto left = in.Read<uint64_t>(); left > 0 && in.ok(); --left) {
    const std::string source(in.ReadString());
    const Entry entry{in.Read<uint64_t>(), in.Read<uint64_t>()};
    in.Require(Vocabulary::IsValidName(source), "a source's name is invalid");
    sources.entries_[source] = entry;
    sources.uses_ = std::max(sources.uses_, entry.last_use);
  }
  if (!in.ok()) return in.status();
  return sources;
}

}  // namespace beliefnet::server
