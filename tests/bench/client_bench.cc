// Prints the seconds of one call of the C++ client, for calls.py.
//
//   client_bench ADDRESS FOLDER CALL [FORM]

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "beliefnet/client.h"
#include "client/formats/graph_tables.h"
#include "client/formats/word_lists.h"

namespace beliefnet::client {
namespace {

// As in planted_input.py.
constexpr size_t kRowWords = 12;

v1::Rows ReadRows(const std::string& folder, const std::string& form,
                  const std::vector<std::string>& words) {
  v1::Rows rows;
  std::ifstream file(folder + (form == "text" ? "/text" : "/ids.bin"));
  if (form == "text") {
    for (std::string line; std::getline(file, line);) rows.mutable_text()->add_rows(line);
    return rows;
  }
  for (uint32_t ids[kRowWords]; file.read(reinterpret_cast<char*>(ids), sizeof(ids));) {
    if (form == "ids") {
      AddSparseRow(ids, {}, rows);
      continue;
    }
    v1::TokenRow& row = *rows.mutable_tokens()->add_rows();
    for (const uint32_t id : ids) row.add_tokens(words[id]);
  }
  return rows;
}

constexpr auto kIgnore = [](const auto&) { return absl::OkStatus(); };

// The inputs of every call, and the calls.
class Calls {
 public:
  Calls(const std::string& address, const std::string& folder, const std::string& call,
        const std::string& form)
      : client_(Client::Connect(address).value()),
        folder_(folder),
        words_(formats::ReadVocabulary(folder + "/vocab.txt").value()) {
    const std::vector<v1::Model> models = client_.ListModels().value();
    if (!models.empty()) version_ = models.front().version();
    if (!form.empty()) rows_ = ReadRows(folder, form, words_);
    if (call.starts_with("Create")) {
      spec_.mutable_features()->mutable_names()->Assign(words_.begin(), words_.end());
    }
    const std::string edges = folder + (call == "CreateModel" ? "/edges.csv" : "/edit.csv");
    graph_ = formats::ReadGraphTables("", edges).value().graph;
    infer_.set_method(v1::METHOD_VARIATIONAL);
    infer_.set_packed(true);
  }

  std::map<std::string, std::function<absl::Status()>> ByName() {
    const Client& c = client_;
    return {
        {"CreateModel", [&] { return CreateModel(); }},
        {"CreateSbn", [&] { return CreateSbn(); }},
        {"Train", [&] { return c.Train("m", std::move(rows_)).status(); }},
        {"Infer", [&] { return Infer(5); }},
        {"InferAll", [&] { return Infer(0); }},
        {"Evaluate", [&] { return Evaluate(0); }},
        {"EvaluateBriefly", [&] { return Evaluate(1); }},
        {"Sample", [&] { return Sample(); }},
        {"Tokenize", [&] { return Tokenize(); }},
        {"ComputeStatistics", [&] { return ComputeStatistics(); }},
        {"ApplyStatistics", [&] { return ApplyStatistics(); }},
        {"Update", [&] { return c.Update("m").status(); }},
        {"GetOffsets", [&] { return c.GetOffsets("m").status(); }},
        {"GetModel", [&] { return c.GetModel("m").status(); }},
        {"ListModels", [&] { return c.ListModels().status(); }},
        {"UpdateModel",
         [&] {
           return c.UpdateModel("m", {}, {{"topic0", "first"}}).status();
         }},
        {"EditGraph", [&] { return c.EditGraph("m", graph_).status(); }},
        {"DescribeCauses", [&] { return c.DescribeCauses("m").status(); }},
        {"FindNeighbours", [&] { return c.FindNeighbours("m", words_.front()).status(); }},
        {"ExportGraph", [&] { return c.ExportGraph("m").status(); }},
        {"ExportModel", [&] { return ExportModel(); }},
        {"ImportModel", [&] { return ImportModel(); }},
        {"CreateCheckpoint", [&] { return c.CreateCheckpoint("m").status(); }},
        {"ListCheckpoints", [&] { return c.ListCheckpoints("m").status(); }},
        {"PinModel", [&] { return c.PinModel("m", NewCheckpoint()).status(); }},
        {"RollBackModel", [&] { return c.RollBackModel("m", LastCheckpoint()).status(); }},
        {"DeleteModel", [&] { return c.DeleteModel("m"); }},
    };
  }

 private:
  absl::Status CreateModel() {
    *spec_.mutable_graph() = std::move(graph_);
    return client_.CreateModel("m", std::move(spec_)).status();
  }

  absl::Status CreateSbn() {
    spec_.mutable_sbn()->set_likelihood(v1::SbnOptions::LIKELIHOOD_SOFTMAX);
    spec_.add_layers(64);
    return client_.CreateModel("m", std::move(spec_)).status();
  }

  absl::Status Infer(uint32_t top_causes) {
    infer_.set_top_causes(top_causes);
    return client_.Infer("m", rows_, infer_).status();
  }

  absl::Status Evaluate(uint32_t effort) {
    v1::EvaluateOptions options;
    options.set_effort(effort);
    options.set_coherence(true);
    return client_.Evaluate("m", {std::move(rows_)}, options).status();
  }

  absl::Status Sample() const {
    v1::SampleRequest request;
    request.set_model("m");
    request.set_rows(std::filesystem::file_size(folder_ + "/ids.bin") / (4 * kRowWords));
    return client_.Sample(request, kIgnore);
  }

  absl::Status Tokenize() {
    v1::TokenizeRequest request;
    request.mutable_texts()->Swap(rows_.mutable_text()->mutable_rows());
    return client_.Tokenize(std::move(request)).status();
  }

  absl::Status ComputeStatistics() {
    std::optional<v1::Rows> unsent = std::move(rows_);
    const auto once = [&] { return std::exchange(unsent, std::nullopt); };
    const absl::StatusOr<Statistics> sum = client_.ComputeStatistics("m", version_, once);
    if (sum.ok()) std::ofstream(folder_ + "/statistics") << sum->data;
    return sum.status();
  }

  absl::Status ApplyStatistics() const {
    std::ostringstream data;
    data << std::ifstream(folder_ + "/statistics").rdbuf();
    return client_.ApplyStatistics("m", data.str()).status();
  }

  absl::Status ExportModel() const {
    std::ofstream file(folder_ + "/model.bnet");
    return client_.ExportModel("m", file).status();
  }

  absl::Status ImportModel() const {
    std::ifstream file(folder_ + "/model.bnet");
    return client_.ImportModel("m", file, /*replace=*/true).status();
  }

  uint64_t NewCheckpoint() const { return client_.CreateCheckpoint("m").value().version(); }
  uint64_t LastCheckpoint() const { return client_.ListCheckpoints("m").value().back().version(); }

  const Client client_;
  const std::string folder_;
  const std::vector<std::string> words_;
  uint64_t version_ = 0;
  v1::Rows rows_;
  v1::ModelSpec spec_;
  v1::Graph graph_;
  v1::InferOptions infer_;
};

}  // namespace
}  // namespace beliefnet::client

int main(int argc, char** argv) {
  if (argc < 4 || argc > 5) {
    std::fputs("usage: client_bench ADDRESS FOLDER CALL [FORM]\n", stderr);
    return 2;
  }
  beliefnet::client::Calls calls(argv[1], argv[2], argv[3], argc == 5 ? argv[4] : "");
  const auto call = calls.ByName().at(argv[3]);
  const auto start = std::chrono::steady_clock::now();
  const absl::Status status = call();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%f\n", seconds.count());
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
