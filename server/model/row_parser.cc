#include "server/model/row_parser.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/status_macros.h"
#include "server/model/errors.h"
#include "server/model/graph_names.h"

namespace beliefnet::server {
namespace {

constexpr size_t kTextRowsPerTask = 32;
constexpr size_t kResolvedRowsPerTask = 128;

template <typename T>
std::span<const T> SpanOf(const google::protobuf::RepeatedField<T>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

absl::Status CheckShape(const v1::SparseRows& sparse) {
  const auto& starts = sparse.row_starts();
  const auto entries = static_cast<uint32_t>(sparse.feature_ids_size());
  const bool spans_entries =
      starts.empty() ? entries == 0 : starts[0] == 0 && starts[starts.size() - 1] == entries;
  if (!spans_entries || !std::is_sorted(starts.begin(), starts.end())) {
    return Invalid("rows.sparse.row_starts must start at 0, never fall, and end at ", entries,
                   ", the number of feature_ids");
  }
  if (!sparse.counts().empty() && sparse.counts_size() != sparse.feature_ids_size()) {
    return Invalid("rows.sparse has ", sparse.counts_size(), " counts for ", entries,
                   " feature_ids");
  }
  return absl::OkStatus();
}

int FormSize(const v1::Rows& rows) {
  if (rows.has_sparse()) return std::max(rows.sparse().row_starts_size() - 1, 0);
  if (rows.has_tokens()) return rows.tokens().rows_size();
  if (rows.has_text()) return rows.text().rows_size();
  return rows.evidence_size();
}

absl::Status CheckCounts(std::span<const float> counts) {
  const auto bad = std::ranges::find_if_not(
      counts, [](float count) { return count >= 0 && count <= kMaxCount; });
  if (bad == counts.end()) return absl::OkStatus();
  return Invalid("count ", *bad, " is not a finite number from 0 to 1e9");
}

void Append(const ParsedRows& part, ParsedRows& whole) {
  const auto first_row = static_cast<uint32_t>(whole.batch.size());
  for (const auto& [row, token] : part.unknown) whole.unknown.push_back({first_row + row, token});
  whole.mentioned.insert(whole.mentioned.end(), part.mentioned.begin(), part.mentioned.end());
  whole.batch.Append(part.batch);
  whole.origins.insert(whole.origins.end(), part.origins.begin(), part.origins.end());
  whole.rejected.insert(whole.rejected.end(), part.rejected.begin(), part.rejected.end());
}

}  // namespace

absl::StatusOr<size_t> CountRows(const v1::Rows& rows, const ModelLimits& limits) {
  const int size = FormSize(rows);
  RETURN_IF_ERROR(CheckLimit(size, limits.batch_rows, "rows in the batch"));
  RETURN_IF_ERROR(CheckShape(rows.sparse()));
  if (!rows.ids().empty() && rows.ids_size() != size) {
    return Invalid("rows.ids has ", rows.ids_size(), " entries for ", size, " rows");
  }
  if (!rows.evidence().empty() && rows.evidence_size() != size) {
    return Invalid("rows.evidence has ", rows.evidence_size(), " entries for ", size, " rows");
  }
  if (!v1::Unlisted_IsValid(rows.unlisted())) {
    return Invalid("rows.unlisted has the unknown value ", rows.unlisted());
  }
  return size;
}

const std::string& RowId(const v1::Rows& rows, size_t index) {
  static const std::string none;
  return rows.ids().empty() ? none : rows.ids(static_cast<int>(index));
}

// Builds one row at a time in buffers that it reuses.
class RowParser::RowBuilder {
 public:
  RowBuilder(const RowParser& parser, const Names& names, ParsedRows& parsed)
      : parser_(parser),
        rows_(parser.rows_),
        features_(names.features),
        causes_(names.causes),
        open_(names.open),
        parsed_(parsed),
        unlisted_(rows_.unlisted() == v1::UNLISTED_UNOBSERVED ? State::kUnobserved
                                                              : State::kAbsent) {}

  // Appends the row to `parsed_.batch`, or fails and leaves the batch as it was.
  absl::Status Add(int index) {
    ids_.clear();
    counts_.clear();
    evidence_.clear();
    if (rows_.has_sparse()) RETURN_IF_ERROR(ReadSparse(index));
    if (rows_.has_tokens()) RETURN_IF_ERROR(ReadTokens(rows_.tokens().rows(index)));
    if (rows_.has_text()) RETURN_IF_ERROR(ReadText(index));
    if (!rows_.evidence().empty()) RETURN_IF_ERROR(ReadEvidence(rows_.evidence(index)));
    if (!evidence_.empty() || unlisted_ == State::kUnobserved) RETURN_IF_ERROR(MergeEvidence());
    parsed_.batch.Add({ids_, counts_, evidence_, unlisted_});
    return absl::OkStatus();
  }

 private:
  absl::Status CheckEntries(size_t entries) const {
    return CheckLimit(entries, parser_.limits_.row_entries, "entries in the row");
  }

  absl::Status ReadSparse(int index) {
    const v1::SparseRows& sparse = rows_.sparse();
    const uint32_t begin = sparse.row_starts(index);
    const uint32_t end = sparse.row_starts(index + 1);
    RETURN_IF_ERROR(CheckEntries(end - begin));
    ids_.assign(sparse.feature_ids().data() + begin, sparse.feature_ids().data() + end);
    if (!ids_.empty() && std::ranges::max(ids_) >= features_.size()) {
      const FeatureId id = std::ranges::max(ids_);
      const std::string name =
          features_.numbered() ? ", named " + Quote(features_.Name(id)) + "," : "";
      return Invalid("feature id ", id, name, " is out of range: the model has ", features_.size(),
                     " features, with ids from 0");
    }
    if (sparse.counts().empty()) return absl::OkStatus();
    counts_.assign(sparse.counts().data() + begin, sparse.counts().data() + end);
    return CheckCounts(counts_);
  }

  absl::Status ReadTokens(const v1::TokenRow& row) {
    RETURN_IF_ERROR(CheckEntries(row.tokens_size()));
    if (!row.counts().empty() && row.counts_size() != row.tokens_size()) {
      return Invalid(row.counts_size(), " counts for ", row.tokens_size(), " tokens");
    }
    RETURN_IF_ERROR(CheckCounts(SpanOf(row.counts())));
    for (int i = 0; i < row.tokens_size(); ++i) {
      const float count = row.counts().empty() ? 1 : row.counts(i);
      if (!AddToken(row.tokens(i), count)) RETURN_IF_ERROR(CheckName(row.tokens(i), "a token"));
    }
    return absl::OkStatus();
  }

  absl::Status ReadText(int index) {
    RETURN_IF_ERROR(CheckLimit(rows_.text().rows(index).size(), parser_.limits_.row_text_bytes,
                               "bytes of text in the row"));
    size_t tokens = 0;
    for (absl::string_view rest = parser_.split_text_[index - parser_.first_]; !rest.empty();) {
      const size_t length = static_cast<unsigned char>(rest.front());
      if (++tokens <= parser_.limits_.row_entries) AddToken(rest.substr(1, length), 1);
      rest.remove_prefix(1 + length);
    }
    return CheckEntries(tokens);
  }

  // Returns whether the vocabulary has the token.
  bool AddToken(absl::string_view token, float count) {
    const std::optional<FeatureId> id = features_.Find(token);
    if (id) {
      ids_.push_back(*id);
      counts_.push_back(count);
    } else if (count > 0) {
      parsed_.unknown.push_back({static_cast<uint32_t>(parsed_.batch.size()), token});
    } else {
      Mention(token, State::kAbsent);
    }
    return id.has_value();
  }

  void Mention(absl::string_view name, State state) {
    if (open_ && state != unlisted_) parsed_.mentioned.push_back(name);
  }

  absl::Status ReadEvidence(const v1::Evidence& evidence) {
    RETURN_IF_ERROR(CheckEntries(ids_.size() + evidence.present_size() + evidence.absent_size() +
                                 evidence.unobserved_size()));
    for (const auto& name : evidence.present()) RETURN_IF_ERROR(AddNode(name, State::kPresent));
    for (const auto& name : evidence.absent()) RETURN_IF_ERROR(AddNode(name, State::kAbsent));
    for (const auto& name : evidence.unobserved()) {
      RETURN_IF_ERROR(AddNode(name, State::kUnobserved));
    }
    return absl::OkStatus();
  }

  absl::Status AddNode(const std::string& name, State state) {
    const std::optional<CauseId> cause = FindCause(name, features_, causes_);
    const std::optional<FeatureId> feature = features_.Find(name);
    // A cause is unobserved without being called so.
    if (feature && (!cause || state == State::kUnobserved)) {
      evidence_.push_back({NodeId::Feature(*feature), state});
    } else if (cause) {
      evidence_.push_back({NodeId::Cause(*cause), state});
    } else if (!open_ || state == State::kPresent) {
      // The search reads every name, so only the first bad row of a batch gets one.
      const bool search = parsed_.rejected.empty();
      return Invalid("the model has no node ", Quote(name),
                     search ? DidYouMean(name, {&features_, &causes_}) : "");
    } else {
      RETURN_IF_ERROR(CheckName(name, "a name in the evidence"));
      Mention(name, state);
    }
    return absl::OkStatus();
  }

  // Refuses a node with two states, and moves present features from the evidence to the ids. A
  // count of zero is evidence of absence unless anything else speaks of the feature.
  absl::Status MergeEvidence() {
    counts_.resize(ids_.size(), 1);
    const std::vector<FeatureId> present = Listed(/*present=*/true);
    std::ranges::sort(evidence_);
    evidence_.erase(std::unique(evidence_.begin(), evidence_.end()), evidence_.end());
    const std::vector<Evidence> stated = std::exchange(evidence_, {});
    for (const FeatureId feature : Listed(/*present=*/false)) {
      if (!std::ranges::binary_search(present, feature) &&
          !std::ranges::binary_search(stated, NodeId::Feature(feature), {}, &Evidence::node)) {
        evidence_.push_back({NodeId::Feature(feature), State::kAbsent});
      }
    }
    for (size_t i = 0; i < stated.size(); ++i) {
      const auto [node, state] = stated[i];
      const bool listed = !node.hidden() && std::ranges::binary_search(present, node.index);
      if ((i > 0 && stated[i - 1].node == node) || (listed && state != State::kPresent)) {
        return Invalid("node ", Quote((node.hidden() ? causes_ : features_).Name(node.index)),
                       " is given two states");
      }
      if (node.hidden() || state != State::kPresent) {
        evidence_.push_back(stated[i]);
      } else if (!listed) {
        ids_.push_back(node.index);
        counts_.push_back(1);
      }
    }
    return absl::OkStatus();
  }

  // The ids whose count is above zero, or else those whose count is zero, ascending.
  std::vector<FeatureId> Listed(bool present) const {
    std::vector<FeatureId> listed;
    for (size_t i = 0; i < ids_.size(); ++i) {
      if ((counts_[i] > 0) == present) listed.push_back(ids_[i]);
    }
    std::ranges::sort(listed);
    return listed;
  }

  const RowParser& parser_;
  const v1::Rows& rows_;
  const Vocabulary& features_;
  const Vocabulary& causes_;
  const bool open_;
  ParsedRows& parsed_;
  const State unlisted_;
  std::vector<FeatureId> ids_;
  std::vector<float> counts_;
  std::vector<Evidence> evidence_;
};

RowParser::RowParser(const v1::Rows& rows, size_t first, size_t last, const Tokenizer& tokenizer,
                     const ModelLimits& limits, const WorkContext& work)
    : rows_(rows), first_(first), last_(last), limits_(limits), work_(work) {
  if (!rows.has_text()) return;
  static_assert(Tokenizer::kMaxTokenBytes <= UINT8_MAX);
  split_text_.resize(last - first);
  const size_t tasks = (split_text_.size() + kTextRowsPerTask - 1) / kTextRowsPerTask;
  work.ParallelFor(tasks, [&](size_t task, int) {
    const size_t end = std::min((task + 1) * kTextRowsPerTask, split_text_.size());
    for (size_t i = task * kTextRowsPerTask; i < end; ++i) {
      const std::string& text = rows.text().rows(static_cast<int>(first + i));
      if (text.size() > limits.row_text_bytes) continue;  // Resolve rejects the row.
      std::string& split = split_text_[i];
      split.reserve(text.size() + 1);
      tokenizer.Split(text, [&](absl::string_view token) {
        split.push_back(static_cast<char>(token.size()));
        split.append(token.data(), token.size());
      });
    }
  });
}

// The fast path, for a batch of ids with nothing to refuse, sort or merge.
bool RowParser::ResolveAtOnce(size_t num_features, ParsedRows& parsed) const {
  if (!rows_.has_sparse() || first_ == last_ || !rows_.evidence().empty() ||
      rows_.unlisted() == v1::UNLISTED_UNOBSERVED) {
    return false;
  }
  const auto starts = SpanOf(rows_.sparse().row_starts()).subspan(first_, last_ - first_ + 1);
  const auto ids = SpanOf(rows_.sparse().feature_ids());
  const auto counts = SpanOf(rows_.sparse().counts());
  const auto own = [&](auto all) {
    return all.empty() ? all : all.subspan(starts.front(), starts.back() - starts.front());
  };
  const auto too_long = [&](uint32_t begin, uint32_t end) {
    return end - begin > limits_.row_entries;
  };
  if (std::ranges::adjacent_find(starts, too_long) != starts.end() ||
      std::ranges::any_of(own(ids), [&](FeatureId id) { return id >= num_features; }) ||
      !CheckCounts(own(counts)).ok() || !parsed.batch.AddIfOrdered(starts, ids, counts)) {
    return false;
  }
  parsed.origins.resize(last_ - first_);
  for (size_t i = 0; i < parsed.origins.size(); ++i) parsed.origins[i].index = first_ + i;
  return true;
}

ParsedRows RowParser::Resolve(const Names& names) const {
  ParsedRows parsed;
  if (ResolveAtOnce(names.features.size(), parsed)) return parsed;
  // Only the first misspelt name of a batch gets a search, so rows with evidence stay together.
  if (work_.threads() == 1 || last_ - first_ <= kResolvedRowsPerTask || !rows_.evidence().empty()) {
    return ResolveEach(first_, last_, names);
  }
  std::vector<ParsedRows> parts((last_ - first_ - 1) / kResolvedRowsPerTask + 1);
  work_.ParallelFor(parts.size(), [&](size_t task, int) {
    const size_t first = first_ + task * kResolvedRowsPerTask;
    parts[task] = ResolveEach(first, std::min(first + kResolvedRowsPerTask, last_), names);
  });
  for (const ParsedRows& part : parts) Append(part, parsed);
  return parsed;
}

ParsedRows RowParser::ResolveEach(size_t first, size_t last, const Names& names) const {
  ParsedRows parsed;
  parsed.origins.reserve(last - first);
  RowBuilder builder(*this, names, parsed);
  for (auto index = static_cast<uint32_t>(first); index < last; ++index) {
    const size_t unknown_before = parsed.unknown.size();
    const size_t mentioned_before = parsed.mentioned.size();
    const absl::Status status = builder.Add(static_cast<int>(index));
    if (status.ok()) {
      const auto unknown = static_cast<uint32_t>(parsed.unknown.size() - unknown_before);
      parsed.origins.push_back({index, unknown});
      continue;
    }
    parsed.unknown.resize(unknown_before);
    parsed.mentioned.resize(mentioned_before);
    const std::string& id = RowId(rows_, index);
    const std::string row = id.empty() ? absl::StrCat(index) : Quote(id);
    parsed.rejected.push_back(
        {index, absl::Status(status.code(), absl::StrCat("row ", row, ": ", status.message()))});
  }
  return parsed;
}

}  // namespace beliefnet::server
