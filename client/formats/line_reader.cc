#include "client/formats/line_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "client/formats/errors.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

// The buffer starts small, for folders of short files, and doubles with each read up to this size.
constexpr size_t kFirstBufferBytes = 4 << 10;
constexpr size_t kSteadyBufferBytes = 256 << 10;

}  // namespace

LineReader::LineReader(std::unique_ptr<ByteSource> source)
    : source_(std::move(source)), buffer_(kFirstBufferBytes) {}

absl::StatusOr<bool> LineReader::Next(Deadline deadline, Line& line) {
  while (true) {
    Scan();
    if (scanned_ - start_ > kMaxLineBytes) {
      return PastLimit("line ", lines_ + 1, " is longer than the limit of ", kMaxLineBytes >> 20,
                       " MiB");
    }
    // A CR that is the last byte so far may be half of a CR LF.
    if (buffer_[scanned_] == '\n' || scanned_ + 1 < end_ || source_->ended()) break;
    ASSIGN_OR_RETURN(const bool filled, Fill(deadline));
    if (!filled && !source_->ended()) return false;
  }
  if (start_ == end_) return false;
  const char* const ending = &buffer_[scanned_];
  line.text = absl::string_view(&buffer_[start_], scanned_ - start_);
  line.ending = absl::string_view(ending, scanned_ == end_                         ? 0
                                          : ending[0] == '\r' && ending[1] == '\n' ? 2
                                                                                   : 1);
  line.number = ++lines_;
  start_ = scanned_ += line.ending.size();
  if (lines_ == 1) absl::ConsumePrefix(&line.text, kByteOrderMark);
  return true;
}

void LineReader::Scan() {
  while (true) {
    scanned_ += std::strcspn(&buffer_[scanned_], "\r\n");
    if (scanned_ == end_ || buffer_[scanned_] != '\0') return;
    ++scanned_;
  }
}

absl::StatusOr<bool> LineReader::Fill(Deadline deadline) {
  if (start_ > 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  scanned_ -= start_;
  end_ -= std::exchange(start_, 0);
  buffer_[end_] = '\0';
  const bool warming_up = lines_ > 0 && buffer_.size() < kSteadyBufferBytes;
  if (warming_up || end_ > buffer_.size() / 4 * 3) buffer_.resize(2 * buffer_.size());
  ASSIGN_OR_RETURN(const size_t size,
                   source_->Read({&buffer_[end_], buffer_.size() - end_ - 1}, deadline));
  end_ += size;
  buffer_[end_] = '\0';
  return size > 0;
}

void Head::Add(const Line& line) {
  const absl::string_view copy = copies_.emplace_back(absl::StrCat(line.text, line.ending));
  lines_.push_back({copy.substr(0, line.text.size()), copy.substr(line.text.size()), line.number});
  bytes_ += copy.size();
}

bool Head::full() const {
  // The longer the lines, the fewer of them are held.
  return lines_.size() >= 1000 || (lines_.size() >= 32 && bytes_ >= (256 << 10)) ||
         (lines_.size() >= 3 && bytes_ >= (4 << 20));
}

absl::Status CheckText(absl::string_view text, Nul nul) {
  if (!simdjson::validate_utf8(text.data(), text.size())) {
    return Malformed("this is not UTF-8 text; save the file as UTF-8, plain, gzip or zstd");
  }
  if (nul == Nul::kRefuse && absl::StrContains(text, '\0')) {
    return Malformed("this is not UTF-8 text, because it holds a NUL byte");
  }
  return absl::OkStatus();
}

absl::Status ForEachLine(const std::string& path,
                         absl::FunctionRef<absl::Status(const Line&)> visit, Nul nul) {
  absl::StatusOr<std::unique_ptr<ByteSource>> source = ByteSource::Open(path);
  if (!source.ok()) return At(path, 0, source.status());
  LineReader reader(*std::move(source));
  for (Line line; !reader.ended();) {
    const absl::StatusOr<bool> found = reader.Next(kNoDeadline, line);
    if (!found.ok()) return At(path, 0, found.status());
    if (!*found) continue;
    absl::Status status = CheckText(line.text, nul);
    if (status.ok()) status = visit(line);
    if (!status.ok()) return At(path, line.number, status);
  }
  return absl::OkStatus();
}

}  // namespace beliefnet::formats
