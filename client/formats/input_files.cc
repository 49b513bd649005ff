#include "client/formats/input_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <system_error>
#include <utility>

#include "client/formats/errors.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

namespace fs = std::filesystem;

// gensim saves corpus.mm.index and corpus.lda-c.vocab beside a corpus.
bool AccompaniesCorpus(const fs::path& path) {
  return (path.extension() == ".index" || path.extension() == ".vocab") &&
         FormatOfPath(path.stem().string()).has_value();
}

absl::Status Walk(const fs::path& folder, InputFiles& found) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    entries.push_back(*it);
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot list it");
  std::sort(entries.begin(), entries.end());
  for (const fs::directory_entry& entry : entries) {
    const std::string path = entry.path().string();
    if (entry.path().filename().string()[0] == '.') {
      found.skipped.push_back({path, "it is hidden"});
    } else if (AccompaniesCorpus(entry.path())) {
      found.skipped.push_back({path, "it is the index or the --vocab of a corpus"});
    } else if (entry.is_regular_file(error)) {
      const uint64_t bytes = entry.file_size(error);
      found.files.push_back({.path = path, .bytes = error ? 0 : bytes});
    } else if (entry.is_symlink(error) || !entry.is_directory(error)) {
      found.skipped.push_back({path, "it is not a regular file"});
    } else if (const absl::Status status = Walk(entry.path(), found); !status.ok()) {
      found.skipped.push_back({path, std::string(status.message())});
    }
  }
  return absl::OkStatus();
}

absl::Status AddFolder(const std::string& folder, std::optional<Format> format, InputFiles& all) {
  InputFiles found;
  RETURN_IF_ERROR(Walk(folder, found));
  if (found.files.empty()) return absl::NotFoundError("the folder has no files to read");
  // Files are counted first, and bytes settle a tie, as between one table and its README.
  std::map<Format, std::pair<size_t, uint64_t>> weights;
  for (InputFile& file : found.files) {
    file.format = format ? format : FormatOfPath(file.path).value_or(Format::kText);
    ++weights[*file.format].first;
    weights[*file.format].second += file.bytes;
  }
  const Format chosen = std::max_element(weights.begin(), weights.end(), [](auto& a, auto& b) {
                          return a.second < b.second;
                        })->first;
  for (InputFile& file : found.files) {
    file.is_document = chosen == Format::kText;
    if (file.format == chosen) {
      all.files.push_back(std::move(file));
    } else {
      all.skipped.push_back({file.path, absl::StrCat("most files of the folder are ",
                                                     FormatName(chosen), ", and it is not")});
    }
  }
  all.skipped.insert(all.skipped.end(), found.skipped.begin(), found.skipped.end());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<InputFiles> ListInputFiles(const std::vector<std::string>& paths,
                                          std::optional<Format> format) {
  if (std::count(paths.begin(), paths.end(), "-") > 1) {
    return Malformed("standard input, \"-\", can be read only once");
  }
  InputFiles all;
  for (const std::string& path : paths) {
    struct stat about = {};
    if ((path == "-" ? fstat(STDIN_FILENO, &about) : stat(path.c_str(), &about)) != 0) {
      return At(path, 0, absl::ErrnoToStatus(errno, "cannot open it"));
    }
    if (S_ISDIR(about.st_mode)) {
      RETURN_IF_ERROR(At(path, 0, AddFolder(path, format, all)));
    } else {
      all.files.push_back({.path = path,
                           .format = format ? format : FormatOfPath(path),
                           .is_stream = !S_ISREG(about.st_mode),
                           .bytes = static_cast<uint64_t>(about.st_size)});
    }
  }
  return all;
}

}  // namespace beliefnet::formats
