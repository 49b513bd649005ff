#ifndef BELIEFNET_CLIENT_FORMATS_LINE_READER_H_
#define BELIEFNET_CLIENT_FORMATS_LINE_READER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/byte_source.h"

namespace beliefnet::formats {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

// `text` is followed in memory by `ending` or, where that is empty, by a NUL, so a scan for digits
// needs no check for the end.
struct Line {
  absl::string_view text;
  absl::string_view ending;
  // From 1.
  uint64_t number = 0;
};

// Cuts bytes into lines at LF, CR LF or CR, and drops a byte-order mark.
class LineReader {
 public:
  explicit LineReader(std::unique_ptr<ByteSource> source);

  // Sets `line`, which is valid until the next call, and returns true. Returns false at the end
  // and at the deadline.
  absl::StatusOr<bool> Next(Deadline deadline, Line& line);

  bool ended() const { return source_->ended() && start_ == end_; }
  const ByteSource& source() const { return *source_; }

 private:
  // Moves `scanned_` to the next CR or LF, or to `end_`.
  void Scan();
  absl::StatusOr<bool> Fill(Deadline deadline);

  const std::unique_ptr<ByteSource> source_;
  // Holds unread bytes from `start_` to `end_`, and then a NUL.
  std::vector<char> buffer_;
  size_t start_ = 0;
  size_t scanned_ = 0;
  size_t end_ = 0;
  uint64_t lines_ = 0;
};

// Copies of the first lines of a file, from which its layout is decided.
class Head {
 public:
  void Add(const Line& line);
  // Whether it holds enough lines to decide on.
  bool full() const;
  const std::vector<Line>& lines() const { return lines_; }

 private:
  std::deque<std::string> copies_;
  std::vector<Line> lines_;
  size_t bytes_ = 0;
};

// Fails unless `text` is UTF-8. A NUL is taken for a sign of UTF-16 or of a binary file.
enum class Nul { kRefuse, kAllow };
absl::Status CheckText(absl::string_view text, Nul nul = Nul::kRefuse);

// Calls `visit` with each line of a text file. Errors, its own too, come back with file and line.
absl::Status ForEachLine(const std::string& path,
                         absl::FunctionRef<absl::Status(const Line&)> visit,
                         Nul nul = Nul::kRefuse);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_LINE_READER_H_
