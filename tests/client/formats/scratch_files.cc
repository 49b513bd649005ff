#include "tests/client/formats/scratch_files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "beliefnet/rows.h"

namespace beliefnet::formats {
namespace {

std::string Entry(const std::string& name, float count) {
  return count == 1 ? name : absl::StrCat(name, ":", count);
}

Lines Entries(const v1::Rows& rows, int row, const std::vector<std::string>& names) {
  if (rows.has_text()) return {rows.text().rows(row)};
  Lines entries;
  if (rows.has_tokens()) {
    const v1::TokenRow& tokens = rows.tokens().rows(row);
    for (int i = 0; i < tokens.tokens_size(); ++i) {
      entries.push_back(
          Entry(tokens.tokens(i), tokens.counts().empty() ? 1 : tokens.counts().at(i)));
    }
    return entries;
  }
  const v1::SparseRows& sparse = rows.sparse();
  for (uint32_t i = sparse.row_starts(row); i < sparse.row_starts(row + 1); ++i) {
    const uint32_t id = sparse.feature_ids().at(i);
    entries.push_back(Entry(names.empty() ? absl::StrCat(id) : names.at(id),
                            sparse.counts().empty() ? 1 : sparse.counts().at(i)));
  }
  return entries;
}

}  // namespace

Lines Describe(const v1::Rows& rows, const std::vector<std::string>& names) {
  Lines lines;
  for (size_t row = 0; row < client::RowCount(rows); ++row) {
    Lines entries = Entries(rows, row, names);
    if (!rows.evidence().empty()) {
      for (const auto& name : rows.evidence().at(row).unobserved()) entries.push_back("?" + name);
    }
    lines.push_back((rows.ids().empty() ? "" : rows.ids().at(row) + "=") +
                    absl::StrJoin(entries, " "));
  }
  return lines;
}

ScratchFiles::ScratchFiles() : folder_(testing::TempDir() + "formats-XXXXXX") {
  EXPECT_NE(mkdtemp(folder_.data()), nullptr);
}

ScratchFiles::~ScratchFiles() { std::filesystem::remove_all(folder_); }

std::string ScratchFiles::Write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories(std::filesystem::path(Path(name)).parent_path());
  std::filesystem::remove(Path(name));  // Some file systems flush a file that is truncated.
  std::ofstream(Path(name), std::ios::binary) << content;
  return Path(name);
}

absl::StatusOr<Lines> ScratchFiles::ReadPaths(const std::vector<std::string>& paths,
                                              const InputOptions& options) {
  const auto reader = RowReader::Open(paths, options);
  if (!reader.ok()) return reader.status();
  Lines lines;
  for (v1::Rows rows;;) {
    const absl::StatusOr<bool> more = (*reader)->Read(3, rows);
    if (!more.ok()) return more.status();
    if (!*more) break;
    EXPECT_LE(client::RowCount(rows), 3u);
    for (const std::string& line : Describe(rows, (*reader)->features().names))
      lines.push_back(line);
  }
  features_ = (*reader)->features();
  report_ = (*reader)->report();
  EXPECT_EQ(report_.rows, lines.size());
  return lines;
}

Lines ScratchFiles::Read(const std::string& name, const std::string& content,
                         const InputOptions& options) {
  const absl::StatusOr<Lines> lines = ReadPaths({Write(name, content)}, options);
  return lines.ok() ? *lines : Lines{lines.status().ToString()};
}

std::string ScratchFiles::Error(const std::string& name, const std::string& content,
                                const InputOptions& options) {
  const absl::StatusOr<Lines> lines = ReadPaths({Write(name, content)}, options);
  return lines.ok() ? "no error" : std::string(lines.status().message());
}

}  // namespace beliefnet::formats
