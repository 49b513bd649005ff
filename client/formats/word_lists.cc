#include "client/formats/word_lists.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/formats/errors.h"
#include "client/formats/fields.h"
#include "client/formats/input_limits.h"
#include "client/formats/line_reader.h"
#include "client/formats/spellings.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

bool IsRemark(absl::string_view text) { return text.empty() || text[0] == '#'; }

absl::Status AppendWords(absl::string_view text, absl::string_view separators,
                         std::vector<std::string>& words) {
  for (absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(separators))) {
    word = Trimmed(word);
    if (word.size() > 2 && word.front() == '"' && word.back() == '"') {
      word = word.substr(1, word.size() - 2);
    }
    if (word.empty()) continue;
    if (words.size() == kMaxColumns) return PastLimit("more words than the limit of ", kMaxColumns);
    words.emplace_back(word);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ReadVocabulary(const std::string& path) {
  std::vector<std::string> names;
  absl::flat_hash_map<std::string, uint64_t> lines;
  RETURN_IF_ERROR(ForEachLine(path, [&](const Line& line) {
    const absl::string_view name = Trimmed(line.text);
    if (name.empty()) return absl::OkStatus();
    if (line.number != names.size() + 1) {
      return Malformed("line ", names.size() + 1,
                       " is empty, which leaves a feature without a name");
    }
    if (absl::StrContains(name, '\t')) {
      return Malformed("the line has several columns; --vocab takes one name a line");
    }
    const auto [first, is_new] = lines.try_emplace(name, line.number);
    if (!is_new) return Malformed(Quoted(name), " is also on line ", first->second);
    if (names.size() == kMaxFeatures)
      return PastLimit("more names than the limit of ", kMaxFeatures);
    names.emplace_back(name);
    return absl::OkStatus();
  }));
  if (names.empty()) return Malformed(path, ": the vocabulary is empty");
  return names;
}

absl::StatusOr<std::vector<std::string>> ReadStopWords(const std::string& path) {
  std::vector<std::string> words;
  RETURN_IF_ERROR(ForEachLine(path, [&](const Line& line) {
    return IsRemark(Trimmed(line.text)) ? absl::OkStatus()
                                        : AppendWords(Tidied(line.text), " ,;", words);
  }));
  return words;
}

absl::StatusOr<std::vector<SeedWords>> ReadSeedTopics(const std::string& path) {
  std::vector<SeedWords> topics;
  RETURN_IF_ERROR(ForEachLine(path, [&](const Line& line) {
    const std::string text = Tidied(line.text);
    if (IsRemark(text)) return absl::OkStatus();
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits(':', 1));
    SeedWords& topic = topics.emplace_back();
    topic.name = std::string(Trimmed(parts.first));
    const bool has_commas = parts.second.find_first_of(",;") != parts.second.npos;
    RETURN_IF_ERROR(AppendWords(parts.second, has_commas ? ",;" : " ", topic.words));
    if (topic.name.empty() || topic.words.empty()) {
      return Malformed(Quoted(text), " does not read \"name: word word\"");
    }
    return absl::OkStatus();
  }));
  if (topics.empty()) return Malformed(path, ": the file has no seed topics");
  return topics;
}

}  // namespace beliefnet::formats
