#ifndef BELIEFNET_CLIENT_FORMATS_INPUT_FILES_H_
#define BELIEFNET_CLIENT_FORMATS_INPUT_FILES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/formats/format.h"

namespace beliefnet::formats {

struct InputFile {
  std::string path;
  // Unset when only the content can tell.
  std::optional<Format> format;
  // A text file in a folder, which is one row, and is skipped if it turns out not to be text.
  bool is_document = false;
  bool is_stream = false;
  uint64_t bytes = 0;
};

struct SkippedFile {
  std::string path;
  std::string reason;
};

struct InputFiles {
  std::vector<InputFile> files;
  std::vector<SkippedFile> skipped;
};

// Expands folders, recursively and in name order. Without a `format`, a folder holds what most of
// its files are, documents or data of one format, and the others are skipped. So are hidden files,
// links to folders, and whatever is not a regular file.
absl::StatusOr<InputFiles> ListInputFiles(const std::vector<std::string>& paths,
                                          std::optional<Format> format);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_INPUT_FILES_H_
