#ifndef BELIEFNET_CLIENT_FORMATS_ROW_BUILDER_H_
#define BELIEFNET_CLIENT_FORMATS_ROW_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/formats/input_options.h"
#include "client/formats/row_reader.h"

namespace beliefnet::formats {

// Makes `rows` an empty batch of `form`, keeping its memory for the next rows.
void ResetRows(v1::Rows::FormCase form, v1::Rows& rows);

// Adds options.known_names.
absl::Status AddKnownNames(const InputOptions& options, Spellings& spellings);

// Where parsers put what they find. It gathers rows into batches, and keeps what lasts from file to
// file: the form of the rows, the features and the report.
class RowBuilder {
 public:
  // `features` are the declared ones.
  RowBuilder(const InputOptions& options, FeatureInfo features);

  const InputOptions& options() const { return options_; }
  const FeatureInfo& features() const { return features_; }
  const ReadReport& report() const { return report_; }
  ReadReport& report() { return report_; }

  // For the reader. `rows` takes the rows that end before FinishBatch.
  void StartBatch(v1::Rows& rows);
  size_t batch_rows() const { return batch_rows_; }
  bool batch_is_large() const;
  void FinishBatch();
  // Notes name this file.
  void StartFile(const std::string& name) { file_ = name; }
  // Drops what was added since the last row ended.
  void DiscardRow();
  void CountSkippedRow(uint64_t line, absl::string_view reason);
  void CountSkippedFile(absl::string_view file_and_reason);

  // A parser calls one of these before its first row. They fail if earlier rows had another form.
  // `format_base` is the number that the format gives the first feature.
  absl::Status UseIds(uint32_t format_base);
  absl::Status UseTokens() { return UseForm(v1::Rows::kTokens); }
  absl::Status UseText() { return UseForm(v1::Rows::kText); }
  bool has_tokens() const { return form_ == v1::Rows::kTokens; }
  uint32_t index_base() const { return index_base_; }

  // What a file's header says. They fail if the options or an earlier file disagree.
  absl::Status DeclareCount(uint64_t count);
  // It gives `names` their spellings.
  absl::Status DeclareNames(std::vector<std::string>& names);
  void DeclareUnlisted(v1::Unlisted unlisted) { unlisted_ = unlisted; }
  // Tells the user how the current file was understood.
  void Note(absl::string_view note);

  // Whether the model, --vocab or an earlier file has a feature called `name`, in any letter case.
  absl::StatusOr<bool> IsKnown(absl::string_view name);
  // As Spellings::Match. `usual_case` is the format's default for --item-case.
  absl::StatusOr<absl::string_view> Spell(absl::string_view name, LetterCase usual_case);

  // Adds the feature that the file calls `number`, or returns false for RangeError to explain.
  bool AddNumbered(uint64_t number, float count) {
    const uint64_t id = number - index_base_;
    if (id >= id_limit_) return false;
    if (entries_ == ids_.size()) [[unlikely]]
      GrowEntries();
    ids_[entries_] = id;
    counts_[entries_++] = count;
    return true;
  }
  absl::Status RangeError(uint64_t number) const;
  void AddToken(absl::string_view token, float count);
  // Adds the token that is the spelling of `name`.
  absl::Status AddItem(absl::string_view name, float count, LetterCase usual_case);
  // Joins the pieces of a row's text with line breaks.
  void AddText(absl::string_view text);
  void AddUnobserved(absl::string_view name);
  // An empty `id` stands for the row's number.
  void EndRow(absl::string_view id = {});

 private:
  absl::Status UseForm(v1::Rows::FormCase form);
  absl::Status LoadKnownNames();
  void NoteSkip(const std::string& note);
  v1::TokenRow& OpenTokenRow();
  void GrowEntries();
  void FinishSparse();

  const InputOptions options_;
  FeatureInfo features_;
  ReadReport report_;
  std::string file_;
  v1::Rows::FormCase form_ = v1::Rows::FORM_NOT_SET;
  v1::Unlisted unlisted_ = v1::UNLISTED_UNSPECIFIED;
  uint32_t index_base_ = 0;
  const uint64_t id_limit_;
  bool has_known_names_;
  bool noted_case_ = false;
  size_t decision_notes_ = 0;

  v1::Rows* rows_ = nullptr;
  size_t batch_rows_ = 0;
  size_t batch_bytes_ = 0;
  // The batch has `entries_` sparse entries. Those past `ended_entries_` belong to the open row.
  std::vector<uint32_t> ids_;
  std::vector<float> counts_;
  size_t entries_ = 0;
  size_t ended_entries_ = 0;
  // The rest of the open row.
  v1::TokenRow* token_row_ = nullptr;
  std::string text_;
  std::vector<std::string> unobserved_;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_CLIENT_FORMATS_ROW_BUILDER_H_
