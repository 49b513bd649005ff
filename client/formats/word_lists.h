#ifndef BELIEFNET_CLIENT_FORMATS_WORD_LISTS_H_
#define BELIEFNET_CLIENT_FORMATS_WORD_LISTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace beliefnet::formats {

// One name a line, where the position is the id: an empty or repeated name is an error.
absl::StatusOr<std::vector<std::string>> ReadVocabulary(const std::string& path);

// Words parted by spaces, commas, semicolons or line ends. A line that starts with # is a comment.
absl::StatusOr<std::vector<std::string>> ReadStopWords(const std::string& path);

struct SeedWords {
  std::string name;
  std::vector<std::string> words;
};

// One topic a line: "name: word word" or, for tokens with spaces, "name: whole milk, butter".
absl::StatusOr<std::vector<SeedWords>> ReadSeedTopics(const std::string& path);

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_WORD_LISTS_H_
