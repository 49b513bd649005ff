#include "client/cli/posterior_printer.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/json.h"
#include "client/cli/proto_fields.h"
#include "client/cli/table.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

using Cell = Table::Cell;

bool Failed(const v1::Posterior& row) { return row.status().code() != 0; }

bool Filters(const v1::InferOptions& options) {
  return options.top_causes() > 0 || options.min_probability() > 0;
}

// The model's causes of the layer asked for. A cause that a model in training gains later has no
// place among them.
class Columns {
 public:
  static constexpr size_t kNowhere = SIZE_MAX;

  Columns(const Causes& causes, uint32_t layer) {
    for (const v1::Cause& cause : causes) {
      if (layer != 0 && cause.layer() != layer) continue;
      places_.resize(std::max<size_t>(places_.size(), cause.id() + 1), kNowhere);
      places_[cause.id()] = causes_.size();
      causes_.push_back(&cause);
    }
  }

  const std::vector<const v1::Cause*>& causes() const { return causes_; }

  size_t Place(uint32_t id) const { return id < places_.size() ? places_[id] : kNowhere; }

  // The probability of each, whichever way the row lists them.
  std::vector<float> Probabilities(const v1::Posterior& row) const {
    std::vector<float> probabilities(causes_.size());
    const auto put = [&](uint32_t id, float probability) {
      if (const size_t place = Place(id); place != kNowhere) probabilities[place] = probability;
    };
    for (int i = 0; i < row.cause_ids_size(); ++i) put(row.cause_ids(i), row.probabilities(i));
    for (const auto& cause : row.causes()) put(cause.id(), cause.probability());
    return probabilities;
  }

 private:
  std::vector<const v1::Cause*> causes_;
  // By id.
  std::vector<size_t> places_;
};

// "fever 0.92, cough 0.40".
std::string WeightList(const WeightedFeatures& features) {
  return absl::StrJoin(features, ", ", [](std::string* out, const v1::WeightedFeature& feature) {
    absl::StrAppendFormat(out, "%s %.2g", feature.name(), feature.weight());
  });
}

class JsonLines : public PosteriorPrinter {
 public:
  JsonLines(const Causes& causes, const v1::InferOptions& options)
      : columns_(causes, options.layer()), options_(options) {
    for (const v1::Cause* cause : columns_.causes()) {
      keys_.push_back(absl::StrCat(keys_.empty() ? "" : ",", Json(cause->name()), ":"));
    }
  }

  absl::Status Print(const v1::InferResponse& response) override {
    text_.clear();
    JsonObject json;
    for (const v1::Posterior& row : response.results()) {
      json.Clear();
      json.Add("id", row.id());
      if (Failed(row)) {
        json.AddJson("posteriors", "{}").Add("error", row.status().message());
      } else {
        AddPosteriors(row, json);
        AddDetails(row, json);
      }
      json.Add("version", response.version()).AppendLineTo(text_);
    }
    return cli::Print(text_);
  }

 private:
  void AddPosteriors(const v1::Posterior& row, JsonObject& json) {
    if (Filters(options_)) {
      JsonObject ranked;
      for (const auto& cause : row.causes()) ranked.Add(cause.name(), cause.probability());
      json.AddJson("posteriors", ranked.Text());
      return;
    }
    const std::vector<float> probabilities = columns_.Probabilities(row);
    posteriors_ = '{';
    for (size_t i = 0; i < keys_.size(); ++i) AppendJson(probabilities[i], posteriors_ += keys_[i]);
    json.AddJson("posteriors", posteriors_ += '}');
  }

  void AddDetails(const v1::Posterior& row, JsonObject& json) {
    std::string& method = method_words_[row.method()];
    if (method.empty()) method = EnumWord(row.method());
    json.Add("method", method);
    if (row.method() == v1::METHOD_SAMPLING) {
      json.Add("standard_error", row.standard_error()).Add("converged", row.converged());
    }
    json.Add("unknown_tokens", row.unknown_tokens()).Add("empty", row.empty());
    if (options_.explain()) {
      JsonObject priors;
      JsonObject explains;
      for (const auto& cause : row.causes()) {
        priors.Add(cause.name(), cause.prior());
        if (cause.explains().empty()) continue;
        explains.AddJson(cause.name(), WeightsJson(cause.explains()));
      }
      json.AddJson("priors", priors.Text()).AddJson("explains", explains.Text());
      json.AddJson("unexplained", WeightsJson(row.unexplained()));
    }
    if (row.has_anomaly()) json.Add("anomaly", row.anomaly());
    if (options_.predictions() > 0) json.AddJson("predictions", WeightsJson(row.predictions()));
  }

  Columns columns_;
  v1::InferOptions options_;
  // What stands before each cause's probability.
  std::vector<std::string> keys_;
  std::map<v1::Method, std::string> method_words_;
  // Buffers that keep their memory from row to row.
  std::string text_;
  std::string posteriors_;
};

// The columns that --anomaly and --predict add to a table.
void AddExtraColumns(const v1::InferOptions& options, std::vector<std::string>& names) {
  if (options.anomaly()) names.emplace_back("anomaly");
  if (options.predictions() > 0) names.emplace_back("predictions");
}

void AddExtraCells(const v1::InferOptions& options, const v1::Posterior& row,
                   std::vector<Cell>& cells) {
  if (options.anomaly()) cells.push_back(row.has_anomaly() ? Cell::Real(row.anomaly(), 2) : "");
  if (options.predictions() > 0) cells.emplace_back(WeightList(row.predictions()));
}

// CSV with a column for each cause.
class Matrix : public PosteriorPrinter {
 public:
  Matrix(const Causes& causes, const v1::InferOptions& options)
      : columns_(causes, options.layer()),
        options_(options),
        table_(OutputFormat::kCsv, Header()) {}

  absl::Status Print(const v1::InferResponse& response) override {
    std::vector<Cell> cells;
    for (const v1::Posterior& row : response.results()) {
      cells = {row.id()};
      for (const float probability : columns_.Probabilities(row)) {
        cells.push_back(Failed(row) ? "" : Cell::Probability(probability));
      }
      AddExtraCells(options_, row, cells);
      table_.Add(cells);
    }
    return table_.Print();
  }

 private:
  std::vector<std::string> Header() const {
    std::vector<std::string> names = {"id"};
    for (const v1::Cause* cause : columns_.causes()) names.push_back(cause->name());
    AddExtraColumns(options_, names);
    return names;
  }

  Columns columns_;
  v1::InferOptions options_;
  Table table_;
};

// A line for each likely cause of each row, or one that says why the row has none.
class Ranking : public PosteriorPrinter {
 public:
  Ranking(OutputFormat format, const Causes& causes, bool one_case, const v1::InferOptions& options)
      : columns_(causes, 0),
        options_(options),
        for_people_(format == OutputFormat::kTable),
        footnotes_(for_people_ && one_case),
        table_(format, Header()) {
    for (const v1::Cause& cause : causes) top_features_.push_back(NameList(cause.top_features()));
  }

  absl::Status Print(const v1::InferResponse& response) override {
    for (const v1::Posterior& row : response.results()) {
      for (int i = 0; i < std::max(row.causes_size(), 1); ++i) table_.Add(Line(row, i));
    }
    RETURN_IF_ERROR(table_.Print());
    return footnotes_ ? PrintFootnotes(response.results(0)) : absl::OkStatus();
  }

 private:
  std::vector<std::string> Header() const {
    std::vector<std::string> names = {"cause", "prior", "posterior"};
    names.emplace_back(options_.explain() ? "explains" : "top features");
    if (footnotes_) return names;
    names.insert(names.begin(), "id");
    AddExtraColumns(options_, names);
    return names;
  }

  std::vector<Cell> CauseCells(const v1::Posterior::RankedCause& cause) const {
    const size_t place = columns_.Place(cause.id());
    const bool known = place != Columns::kNowhere;
    std::string features = known ? top_features_[place] : "";
    if (options_.explain()) {
      // What a cause is about still helps a reader when it explains nothing directly.
      const bool indirect = for_people_ && cause.explains().empty() && !features.empty();
      features = indirect ? "(" + features + ")" : WeightList(cause.explains());
    }
    return {known && for_people_ ? Title(*columns_.causes()[place]) : cause.name(),
            Cell::Probability(cause.prior()), Cell::Probability(cause.probability()), features};
  }

  std::vector<Cell> Line(const v1::Posterior& row, int rank) const {
    std::vector<Cell> cells = {"", "", "",
                               Failed(row) ? row.status().message() : "no likely cause"};
    if (rank < row.causes_size()) cells = CauseCells(row.causes(rank));
    if (footnotes_) return cells;
    const bool repeats = for_people_ && rank > 0;
    cells.insert(cells.begin(), repeats ? "" : row.id());
    if (!repeats) AddExtraCells(options_, row, cells);
    return cells;
  }

  static absl::Status PrintFootnotes(const v1::Posterior& row) {
    Table notes(OutputFormat::kTable, {});
    notes.Add({""});
    if (!row.unexplained().empty()) notes.Add({"unexplained", NameList(row.unexplained())});
    if (!row.predictions().empty()) notes.Add({"likely too", WeightList(row.predictions())});
    if (row.has_anomaly()) notes.Add({"anomaly", absl::StrFormat("%.2f nats", row.anomaly())});
    if (row.unknown_tokens() > 0) notes.Add({"unknown tokens", WithCommas(row.unknown_tokens())});
    std::string method = EnumWord(row.method());
    if (row.method() == v1::METHOD_SAMPLING) {
      absl::StrAppendFormat(&method, ", standard error at most %.3f", row.standard_error());
    }
    notes.Add({"method", method});
    return notes.Print();
  }

  Columns columns_;
  v1::InferOptions options_;
  bool for_people_;
  bool footnotes_;
  std::vector<std::string> top_features_;
  Table table_;
};

}  // namespace

std::unique_ptr<PosteriorPrinter> PosteriorPrinter::Create(OutputFormat format,
                                                           const Causes& causes, bool one_case,
                                                           v1::InferOptions& options) {
  const bool plain = !Filters(options) && !options.explain();
  if (format == OutputFormat::kJson) {
    options.set_packed(plain);
    return std::make_unique<JsonLines>(causes, options);
  }
  if (format == OutputFormat::kCsv && plain) {
    options.set_packed(true);
    return std::make_unique<Matrix>(causes, options);
  }
  if (format == OutputFormat::kTable && one_case) options.set_explain(true);
  if (!Filters(options)) {
    options.set_top_causes(one_case ? 10 : 5);
    options.set_min_probability(one_case ? 0 : 0.2F);
  }
  return std::make_unique<Ranking>(format, causes, one_case, options);
}

}  // namespace beliefnet::cli
