#include "client/formats/row_builder.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "client/formats/errors.h"
#include "client/formats/input_limits.h"
#include "client/formats/status_macros.h"

namespace beliefnet::formats {
namespace {

constexpr size_t kLargeBatchBytes = 1 << 20;
// For decisions and for skips, each.
constexpr size_t kMaxNotes = 10;

const char* FormName(v1::Rows::FormCase form) {
  if (form == v1::Rows::kSparse) return "numbered features";
  return form == v1::Rows::kTokens ? "named features" : "text";
}

}  // namespace

void ResetRows(v1::Rows::FormCase form, v1::Rows& rows) {
  rows.clear_ids();
  rows.clear_evidence();
  rows.clear_unlisted();
  if (form == v1::Rows::kSparse) {
    rows.mutable_sparse()->Clear();
    rows.mutable_sparse()->add_row_starts(0);
  } else if (form == v1::Rows::kTokens) {
    rows.mutable_tokens()->Clear();
  } else if (form == v1::Rows::kText) {
    rows.mutable_text()->Clear();
  } else {
    rows.clear_form();
  }
}

absl::Status AddKnownNames(const InputOptions& options, Spellings& spellings) {
  if (!options.known_names) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<std::string> names, options.known_names());
  for (const std::string& name : names) spellings.Add(name);
  return absl::OkStatus();
}

RowBuilder::RowBuilder(const InputOptions& options, FeatureInfo features)
    : options_(options),
      features_(std::move(features)),
      id_limit_(features_.declared ? features_.count : kMaxFeatures),
      has_known_names_(!features_.names.empty()) {}

void RowBuilder::StartBatch(v1::Rows& rows) {
  rows_ = &rows;
  ResetRows(form_, rows);
  batch_rows_ = batch_bytes_ = entries_ = ended_entries_ = 0;
}

bool RowBuilder::batch_is_large() const {
  return batch_bytes_ + entries_ * sizeof(ids_[0]) >= kLargeBatchBytes;
}

void RowBuilder::FinishBatch() {
  DiscardRow();
  rows_->set_unlisted(unlisted_);
  if (entries_ > 0) FinishSparse();
}

void RowBuilder::GrowEntries() {
  ids_.resize(2 * ids_.size() + 1024);
  counts_.resize(ids_.size());
}

void RowBuilder::FinishSparse() {
  uint32_t largest = 0, other_than_one = 0;
  for (size_t i = 0; i < entries_; ++i) {
    largest = std::max(largest, ids_[i]);
    other_than_one += counts_[i] != 1;
  }
  features_.count = std::max(features_.count, largest + 1);
  v1::SparseRows& sparse = *rows_->mutable_sparse();
  sparse.mutable_feature_ids()->Add(ids_.data(), ids_.data() + entries_);
  if (other_than_one > 0) sparse.mutable_counts()->Add(counts_.data(), counts_.data() + entries_);
}

void RowBuilder::DiscardRow() {
  entries_ = ended_entries_;
  if (std::exchange(token_row_, nullptr)) rows_->mutable_tokens()->mutable_rows()->RemoveLast();
  text_.clear();
  unobserved_.clear();
}

absl::Status RowBuilder::UseForm(v1::Rows::FormCase form) {
  if (form == form_) return absl::OkStatus();
  if (report_.rows > 0) {
    return Malformed("this holds ", FormName(form), " and earlier rows hold ", FormName(form_),
                     "; read them in separate runs");
  }
  form_ = form;
  ResetRows(form, *rows_);
  return absl::OkStatus();
}

absl::Status RowBuilder::UseIds(uint32_t format_base) {
  RETURN_IF_ERROR(UseForm(v1::Rows::kSparse));
  index_base_ = options_.index_base.value_or(format_base);
  if (report_.rows == 0) features_.first_number = index_base_;
  return absl::OkStatus();
}

absl::Status RowBuilder::DeclareCount(uint64_t count) {
  if (count > kMaxFeatures) return PastLimit(count, " features pass the limit of ", kMaxFeatures);
  if (count > id_limit_) {
    return Malformed("the file has ", count, " features, but ",
                     options_.vocab.empty() ? "--features gives " : "--vocab names ", id_limit_);
  }
  features_.count = std::max<uint32_t>(features_.count, count);
  features_.declared = true;
  return absl::OkStatus();
}

absl::Status RowBuilder::DeclareNames(std::vector<std::string>& names) {
  RETURN_IF_ERROR(LoadKnownNames());
  features_.spellings.MatchList(names);
  if (features_.names.empty()) {
    if (options_.features != 0 && options_.features != names.size()) {
      return Malformed("the header names ", names.size(), " features, but --features gives ",
                       options_.features);
    }
    features_.names = names;
    return DeclareCount(names.size());
  }
  const absl::flat_hash_set<absl::string_view> known(features_.names.begin(),
                                                     features_.names.end());
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    return Malformed("the column ", Quoted(name), " is not in ",
                     options_.vocab.empty() ? "the first file" : "--vocab");
  }
  return absl::OkStatus();
}

void RowBuilder::Note(absl::string_view note) {
  if (++decision_notes_ <= kMaxNotes) report_.notes.push_back(absl::StrCat(file_, ": ", note));
}

void RowBuilder::CountSkippedRow(uint64_t line, absl::string_view reason) {
  ++report_.skipped_rows;
  NoteSkip(absl::StrCat(file_, ": skipped line ", line, ": ", reason));
}

void RowBuilder::CountSkippedFile(absl::string_view file_and_reason) {
  ++report_.skipped_files;
  NoteSkip(absl::StrCat("skipped ", file_and_reason));
}

void RowBuilder::NoteSkip(const std::string& note) {
  if (report_.skipped_rows + report_.skipped_files <= kMaxNotes) report_.notes.push_back(note);
}

absl::Status RowBuilder::LoadKnownNames() {
  if (std::exchange(has_known_names_, true)) return absl::OkStatus();
  return AddKnownNames(options_, features_.spellings);
}

absl::StatusOr<bool> RowBuilder::IsKnown(absl::string_view name) {
  RETURN_IF_ERROR(LoadKnownNames());
  return features_.spellings.FindInAnyCase(name) != nullptr;
}

absl::StatusOr<absl::string_view> RowBuilder::Spell(absl::string_view name, LetterCase usual_case) {
  const LetterCase letter_case = options_.item_case.value_or(usual_case);
  // One word of ASCII has no other spelling, unless case is ignored.
  const auto is_visible_ascii = [](signed char c) { return c > ' '; };
  if (letter_case == LetterCase::kKeep && std::all_of(name.begin(), name.end(), is_visible_ascii)) {
    return name;
  }
  RETURN_IF_ERROR(LoadKnownNames());
  ASSIGN_OR_RETURN(const absl::string_view spelling, features_.spellings.Match(name, letter_case));
  if (!noted_case_ && spelling != name && Tidied(spelling) != Tidied(name)) {
    noted_case_ = true;
    Note(absl::StrCat(Quoted(name), " is read as ", Quoted(spelling),
                      " (--item-case keep tells them apart)"));
  }
  return spelling;
}

absl::Status RowBuilder::AddItem(absl::string_view name, float count, LetterCase usual_case) {
  ASSIGN_OR_RETURN(const absl::string_view spelling, Spell(name, usual_case));
  AddToken(spelling, count);
  return absl::OkStatus();
}

absl::Status RowBuilder::RangeError(uint64_t number) const {
  if (number < index_base_) {
    return Malformed("feature 0 in input that counts from 1; give --index-base 0 if it counts ",
                     "from 0");
  }
  if (id_limit_ == kMaxFeatures) {
    return PastLimit("feature ", number, " passes the limit of ", kMaxFeatures, " features");
  }
  return Malformed("feature ", number, " is past the ", id_limit_, " features of ",
                   options_.vocab.empty() ? "--features" : "--vocab",
                   number == id_limit_ ? "; give --index-base 1 if the input counts from 1" : "");
}

v1::TokenRow& RowBuilder::OpenTokenRow() {
  if (token_row_ == nullptr) token_row_ = rows_->mutable_tokens()->add_rows();
  return *token_row_;
}

void RowBuilder::AddToken(absl::string_view token, float count) {
  v1::TokenRow& row = OpenTokenRow();
  if (count != 1 || !row.counts().empty()) {
    row.mutable_counts()->Resize(row.tokens_size(), 1);
    row.add_counts(count);
  }
  row.add_tokens(token.data(), token.size());
  batch_bytes_ += token.size() + 2;
}

void RowBuilder::AddText(absl::string_view text) {
  if (!text_.empty() && !text.empty()) text_.push_back('\n');
  text_.append(text.data(), text.size());
}

void RowBuilder::AddUnobserved(absl::string_view name) {
  unobserved_.emplace_back(name);
  batch_bytes_ += name.size() + 2;
}

void RowBuilder::EndRow(absl::string_view id) {
  if (form_ == v1::Rows::kSparse) {
    ended_entries_ = entries_;
    rows_->mutable_sparse()->add_row_starts(ended_entries_);
  } else if (form_ == v1::Rows::kTokens) {
    OpenTokenRow();
    token_row_ = nullptr;
  } else {
    rows_->mutable_text()->add_rows(text_);
    batch_bytes_ += text_.size();
    text_.clear();
  }
  ++batch_rows_;
  ++report_.rows;
  batch_bytes_ += 4;
  if (!unobserved_.empty() || !rows_->evidence().empty()) {
    while (static_cast<size_t>(rows_->evidence_size()) < batch_rows_) rows_->add_evidence();
    v1::Evidence& evidence = *rows_->mutable_evidence(batch_rows_ - 1);
    for (std::string& name : unobserved_) evidence.add_unobserved(std::move(name));
    unobserved_.clear();
  }
  if (options_.with_ids) {
    // Skipped rows keep their numbers, so that a number still finds its row in the input.
    rows_->add_ids(id.empty() ? absl::StrCat(report_.rows + report_.skipped_rows)
                              : std::string(id));
    batch_bytes_ += id.size();
  }
}

}  // namespace beliefnet::formats
