#include "server/hosting/writer_fence.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/checksum.h"
#include "server/model/errors.h"

namespace beliefnet::server {
namespace {

uint64_t SourceKey(const std::string& source) { return Checksum(source) & Database::kMaxKey; }

uint64_t WriterKey(const v1::Position& position, uint64_t stream) {
  return Checksum(position.writer(), position.writer().empty() ? stream : 0);
}

}  // namespace

WriterFence::WriterFence(const std::vector<SourceClaim>& stored) {
  for (const SourceClaim& claim : stored) sources_[claim.source].writers = claim.writers;
}

absl::Status WriterFence::Check(const v1::Position& position, uint64_t stream) const {
  const auto found = sources_.find(SourceKey(position.source()));
  if (found == sources_.end()) return absl::OkStatus();
  const Source& source = found->second;
  const auto place =
      std::find(source.writers.begin(), source.writers.end(), WriterKey(position, stream));
  if (place == source.writers.end()) return absl::OkStatus();
  if (place + 1 == source.writers.end() && stream >= source.stream) return absl::OkStatus();
  return absl::AbortedError(
      absl::StrCat("another writer has taken over the source ", Quote(position.source())));
}

std::vector<SourceClaim> WriterFence::Claim(const v1::Position& position, uint64_t stream) {
  const uint64_t key = SourceKey(position.source());
  const uint64_t writer = WriterKey(position, stream);
  Source& source = sources_[key];
  source.stream = stream;
  if (!source.writers.empty() && source.writers.back() == writer) return {};
  if (source.writers.size() > kMemory) source.writers.erase(source.writers.begin());
  source.writers.push_back(writer);
  return {{key, source.writers}};
}

std::vector<SourceClaim> WriterFence::Prune(const v1::GetOffsetsResponse& offsets) {
  absl::flat_hash_map<uint64_t, Source> live;
  for (const auto& offset : offsets.offsets()) {
    live.insert(sources_.extract(SourceKey(offset.first)));
  }
  std::vector<SourceClaim> dropped;
  for (const auto& source : sources_) dropped.push_back({.source = source.first});
  sources_ = std::move(live);
  return dropped;
}

}  // namespace beliefnet::server
