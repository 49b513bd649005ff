#ifndef BELIEFNET_CLIENT_FORMATS_SPELLINGS_H_
#define BELIEFNET_CLIENT_FORMATS_SPELLINGS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/formats/input_options.h"

namespace beliefnet::formats {

// `name` with composed accents (NFC), no white space at its ends, and one plain space for each run
// of white space inside it, no-break spaces included.
std::string Tidied(absl::string_view name);

// Gives one spelling to names that people type in several ways. Names that are equal when tidied
// are one. So are those that differ in letter case, until case is found to matter. A full
// stop at the end, and a hyphen or underscore for a space, count as differences of case.
class Spellings {
 public:
  // Makes `name` a spelling, exactly as it is. Case matters once two of them differ in that alone.
  void Add(absl::string_view name);
  void KeepCase() { case_matters_ = true; }

  // The spelling of `name`, or null. It is valid until the next change.
  const std::string* Find(absl::string_view name) const;
  const std::string* FindInAnyCase(absl::string_view name) const;

  // The spelling of `name`, which is `name` tidied if it has none yet. It is valid while `name` is,
  // until the next call. After kMaxSpellingBytes of new names, further ones are not remembered.
  absl::StatusOr<absl::string_view> Match(absl::string_view name, LetterCase letter_case);

  // Respells and adds the names of distinct features. A list that itself tells spellings apart,
  // such as a vocabulary with "US" and "us", stays as it is.
  void MatchList(std::vector<std::string>& names);

 private:
  // The spellings, by the forms that they were met in, and by their case-folded form.
  absl::flat_hash_map<std::string, std::string> by_form_;
  absl::flat_hash_map<std::string, std::string> by_folded_;
  bool case_matters_ = false;
  size_t matched_bytes_ = 0;
  std::string last_match_;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_SPELLINGS_H_
