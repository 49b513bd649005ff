#ifndef BELIEFNET_CORE_DATA_TOKENIZER_H_
#define BELIEFNET_CORE_DATA_TOKENIZER_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace beliefnet {

// Splits UTF-8 text into words by Unicode's word-break rules, with ICU's dictionaries for scripts
// written without spaces, after NFKC normalisation and case folding. An English possessive ending
// is dropped. Thread-safe.
class Tokenizer {
 public:
  struct Options {
    bool english_stop_words = true;
    // Matched in any letter case.
    std::vector<std::string> stop_words;
    bool fold_case = true;
    // Keeps tokens that have no letter.
    bool keep_numbers = false;
    // In characters. One ideograph is often a word, so Chinese and Japanese are exempt.
    int min_length = 2;
  };
  using Sink = absl::FunctionRef<void(absl::string_view token)>;

  // Longer runs are encoded data rather than words, and are dropped.
  static constexpr size_t kMaxTokenBytes = 128;

  explicit Tokenizer(const Options& options);

  // Gives each token to `sink`, in order. A token's view lasts only for that call.
  void Split(absl::string_view text, Sink sink) const;

 private:
  void SplitRun(absl::string_view run, std::string& scratch, Sink sink) const;
  void SplitWithIcu(absl::string_view run, std::string& scratch, Sink sink) const;
  bool IsStopWord(absl::string_view token) const;

  absl::flat_hash_set<std::string> stop_words_;
  bool fold_case_;
  bool keep_numbers_;
  int min_length_;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_DATA_TOKENIZER_H_
