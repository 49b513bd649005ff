#ifndef BELIEFNET_CLIENT_FORMATS_BYTE_SOURCE_H_
#define BELIEFNET_CLIENT_FORMATS_BYTE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace beliefnet::formats {

// When to stop waiting for a pipe. A regular file is never waited for.
using Deadline = std::chrono::steady_clock::time_point;
inline constexpr Deadline kNoDeadline = Deadline::max();

class Decompressor;

// The content of a file or of standard input. The first bytes tell whether it is gzip or zstd.
class ByteSource {
 public:
  // "-" is standard input.
  static absl::StatusOr<std::unique_ptr<ByteSource>> Open(const std::string& path);
  ~ByteSource();

  // Fills the start of `out` and returns how much, which is 0 at the end and at the deadline.
  absl::StatusOr<size_t> Read(absl::Span<char> out, Deadline deadline);

  bool ended() const { return ended_; }
  bool is_stream() const { return is_stream_; }
  uint64_t stored_bytes_read() const { return stored_bytes_read_; }

 private:
  ByteSource(int descriptor, bool is_stream, bool named_as_archive);

  absl::StatusOr<size_t> ReadStored(absl::Span<char> out, Deadline deadline);
  // Returns false if the deadline comes before enough bytes do.
  absl::StatusOr<bool> ChooseDecompressor(Deadline deadline);
  absl::StatusOr<size_t> ReadCompressed(absl::Span<char> out, Deadline deadline);

  const int descriptor_;
  const bool is_stream_;
  const bool named_as_archive_;
  bool chosen_ = false;
  std::unique_ptr<Decompressor> decompressor_;
  std::vector<char> stored_;
  // The part of `stored_` that is read and not yet used.
  absl::string_view unused_;
  uint64_t stored_bytes_read_ = 0;
  bool stored_ended_ = false;
  bool ended_ = false;
};

// `path` in lower case, without a final .gz or .zst.
std::string WithoutArchiveSuffix(const std::string& path);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_BYTE_SOURCE_H_
