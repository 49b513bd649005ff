#include "client/formats/byte_source.h"

#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/formats/errors.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {

class Decompressor {
 public:
  virtual ~Decompressor() = default;
  // Takes bytes off `in` and returns how many it wrote to `out`. Archives may follow each other.
  virtual absl::StatusOr<size_t> Run(absl::string_view& in, absl::Span<char> out) = 0;
  bool inside_archive() const { return inside_archive_; }

 protected:
  bool inside_archive_ = true;
};

namespace {

constexpr size_t kStoredBytes = 64 << 10;
constexpr absl::string_view kGzipMagic = "\x1F\x8B";
constexpr absl::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
// pzstd starts its files with a skippable frame.
constexpr absl::string_view kZstdSkippableMagic = "\x50\x2A\x4D\x18";

class Gzip final : public Decompressor {
 public:
  Gzip() { StartArchive(); }

  absl::StatusOr<size_t> Run(absl::string_view& in, absl::Span<char> out) override {
    if (!inside_archive_) {  // Like gzip itself, this passes over the zeros that pad a last block.
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
      if (in.empty()) return 0;
      StartArchive();
    }
    state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(in.data()));
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<uint8_t*>(out.data());
    state_.avail_out = out.size();
    // Left to isal_inflate, a header with a checksum of its own must come in one piece.
    int result = in_header_ ? isal_read_gzip_header(&state_, &header_) : ISAL_DECOMP_OK;
    in_header_ = result != ISAL_DECOMP_OK;
    if (!in_header_) result = isal_inflate(&state_);
    if (result < 0) return absl::DataLossError("the gzip data is damaged");
    in.remove_prefix(in.size() - state_.avail_in);
    inside_archive_ = state_.block_state != ISAL_BLOCK_FINISH;
    return out.size() - state_.avail_out;
  }

 private:
  void StartArchive() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    header_ = {};
    in_header_ = true;
  }

  inflate_state state_ = {};
  isal_gzip_header header_ = {};
  bool in_header_ = true;
};

class Zstd final : public Decompressor {
 public:
  ~Zstd() override { ZSTD_freeDStream(stream_); }

  absl::StatusOr<size_t> Run(absl::string_view& in, absl::Span<char> out) override {
    ZSTD_inBuffer input = {in.data(), in.size(), 0};
    ZSTD_outBuffer output = {out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(stream_, &output, &input);
    if (ZSTD_isError(result)) {
      return absl::DataLossError(
          absl::StrCat("cannot read the zstd data: ", ZSTD_getErrorName(result)));
    }
    in.remove_prefix(input.pos);
    inside_archive_ = result != 0;
    return output.pos;
  }

 private:
  ZSTD_DStream* const stream_ = ZSTD_createDStream();
};

bool WaitForInput(int descriptor, Deadline deadline) {
  int milliseconds = -1;
  if (deadline != kNoDeadline) {
    const auto left = deadline - std::chrono::steady_clock::now();
    milliseconds = std::max<int>(0, std::chrono::ceil<std::chrono::milliseconds>(left).count());
  }
  pollfd request = {.fd = descriptor, .events = POLLIN};
  return poll(&request, 1, milliseconds) > 0;
}

absl::Status Truncated() { return absl::DataLossError("the compressed file is truncated"); }

}  // namespace

std::string WithoutArchiveSuffix(const std::string& path) {
  std::string name = absl::AsciiStrToLower(path);
  for (const absl::string_view suffix : {".gz", ".gzip", ".zst", ".zstd"}) {
    if (absl::EndsWith(name, suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

absl::StatusOr<std::unique_ptr<ByteSource>> ByteSource::Open(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot open it");
  struct stat about = {};
  const bool is_stream = fstat(descriptor, &about) != 0 || !S_ISREG(about.st_mode);
  return std::unique_ptr<ByteSource>(
      new ByteSource(descriptor, is_stream, WithoutArchiveSuffix(path).size() < path.size()));
}

ByteSource::ByteSource(int descriptor, bool is_stream, bool named_as_archive)
    : descriptor_(descriptor),
      is_stream_(is_stream),
      named_as_archive_(named_as_archive),
      stored_(kZstdMagic.size()) {}

ByteSource::~ByteSource() { close(descriptor_); }

absl::StatusOr<size_t> ByteSource::Read(absl::Span<char> out, Deadline deadline) {
  if (!chosen_) {
    ASSIGN_OR_RETURN(chosen_, ChooseDecompressor(deadline));
    if (!chosen_) return 0;
  }
  if (decompressor_) return ReadCompressed(out, deadline);
  if (!unused_.empty()) {
    const size_t size = unused_.copy(out.data(), out.size());
    unused_.remove_prefix(size);
    return size;
  }
  ASSIGN_OR_RETURN(const size_t size, ReadStored(out, deadline));
  ended_ = stored_ended_;
  return size;
}

absl::StatusOr<size_t> ByteSource::ReadStored(absl::Span<char> out, Deadline deadline) {
  if (stored_ended_ || (is_stream_ && !WaitForInput(descriptor_, deadline))) return 0;
  const ssize_t size = read(descriptor_, out.data(), out.size());
  if (size < 0) {
    if (errno == EINTR || errno == EAGAIN) return 0;
    return absl::ErrnoToStatus(errno, "cannot read it");
  }
  stored_ended_ = size == 0;
  stored_bytes_read_ += size;
  return size;
}

absl::StatusOr<bool> ByteSource::ChooseDecompressor(Deadline deadline) {
  const auto undecided = [this](absl::string_view magic) {
    return unused_.size() < magic.size() && absl::StartsWith(magic, unused_);
  };
  while (!stored_ended_ &&
         (undecided(kGzipMagic) || undecided(kZstdMagic) || undecided(kZstdSkippableMagic))) {
    ASSIGN_OR_RETURN(const size_t size,
                     ReadStored(absl::MakeSpan(stored_).subspan(unused_.size()), deadline));
    if (size == 0 && !stored_ended_) return false;
    unused_ = absl::string_view(stored_.data(), unused_.size() + size);
  }
  if (absl::StartsWith(unused_, kGzipMagic)) {
    decompressor_ = std::make_unique<Gzip>();
  } else if (unused_ == kZstdMagic || unused_ == kZstdSkippableMagic) {
    decompressor_ = std::make_unique<Zstd>();
  } else if (named_as_archive_ && stored_ended_) {
    return Truncated();
  }
  return true;
}

absl::StatusOr<size_t> ByteSource::ReadCompressed(absl::Span<char> out, Deadline deadline) {
  while (true) {
    // Inside an archive, output may be waiting although all input is used.
    if (!unused_.empty() || decompressor_->inside_archive()) {
      ASSIGN_OR_RETURN(const size_t size, decompressor_->Run(unused_, out));
      if (size > 0) return size;
      if (!unused_.empty()) continue;
    }
    stored_.resize(kStoredBytes);
    ASSIGN_OR_RETURN(const size_t size, ReadStored(absl::MakeSpan(stored_), deadline));
    unused_ = absl::string_view(stored_.data(), size);
    if (size > 0) continue;
    if (stored_ended_ && decompressor_->inside_archive()) return Truncated();
    ended_ = stored_ended_;
    return 0;
  }
}

}  // namespace beliefnet::formats
