// What the service costs on top of the mathematics, through the real binary and the C++ client.
//
//   service_bench DATA train [BATCH_ROWS]   durable training against core/ alone, on one thread
//   service_bench DATA query [THREADS]      one-row queries against an empty call, and under load
//
// DATA has the folders tiny20, news20 and mnist. The server's data directory is made in TMPDIR.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "beliefnet/client.h"
#include "beliefnet/v1/model_service.grpc.pb.h"
#include "beliefnet/v1/query_service.grpc.pb.h"
#include "client/formats/graph_tables.h"
#include "client/formats/row_reader.h"
#include "core/base/random.h"
#include "grpcpp/create_channel.h"
#include "server/hosting/clock.h"
#include "server/model/families.h"
#include "server/model/graph_resolver.h"
#include "server/model/spec.h"
#include "server/model/training_loop.h"
#include "tests/system/server_process.h"

namespace beliefnet::server {
namespace {

constexpr int kRounds = 5;
constexpr double kRoundSeconds = 0.8;

struct Workload {
  std::string title;
  v1::ModelSpec spec;
  RowBatch rows;
};

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  std::exit(1);
}

template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// The training rows of a folder, shuffled.
Workload Load(const std::string& folder, formats::InputOptions options) {
  const auto reader = Checked(formats::RowReader::Open({folder + "/train.svm.gz"}, options));
  RowBatch sorted;
  for (v1::Rows batch; Checked(reader->Read(4096, batch));) {
    const v1::SparseRows& sparse = batch.sparse();
    for (int row = 0; row + 1 < sparse.row_starts_size(); ++row) {
      const size_t start = sparse.row_starts(row);
      const size_t size = sparse.row_starts(row + 1) - start;
      Row view = {.features = {sparse.feature_ids().data() + start, size}};
      if (!sparse.counts().empty()) view.counts = {sparse.counts().data() + start, size};
      sorted.Add(view);
    }
  }
  std::vector<size_t> order(sorted.size());
  std::iota(order.begin(), order.end(), 0);
  Random(1).Shuffle<size_t>(order);
  Workload workload;
  for (const size_t row : order) workload.rows.Add(sorted[row]);
  const formats::FeatureInfo& features = reader->features();
  workload.spec.mutable_features()->set_count(features.count);
  for (const std::string& name : features.names) workload.spec.mutable_features()->add_names(name);
  return workload;
}

Workload NoisyOr(const std::string& data, const std::string& name) {
  const std::string folder = data + "/" + name;
  Workload workload = Load(folder, {.vocab = folder + "/vocab.txt"});
  workload.title = name + ", noisy-OR";
  workload.spec.mutable_noisy_or();
  *workload.spec.mutable_graph() =
      Checked(formats::ReadGraphTables("", folder + "/peer-edges.csv")).graph;
  return workload;
}

Workload Sbn(const std::string& data, const std::string& name, uint32_t features, uint32_t causes,
             v1::SbnOptions::Likelihood likelihood) {
  Workload workload = Load(data + "/" + name, {.features = features});
  workload.title = name + ", SBN " + std::to_string(causes);
  workload.spec.mutable_sbn()->set_likelihood(likelihood);
  workload.spec.add_layers(causes);
  return workload;
}

v1::Rows ToProto(RowSpan rows) {
  v1::Rows batch;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row row = rows[i];
    const bool ones = std::ranges::all_of(row.counts, [](float count) { return count == 1; });
    client::AddSparseRow({row.features.data(), row.features.size()},
                         {row.counts.data(), ones ? 0 : row.counts.size()}, batch);
  }
  return batch;
}

// A workload cut into batches, which both sides take in the same endless order.
struct Batches {
  Batches(const Workload& workload, size_t batch_rows) {
    for (size_t first = 0; first + batch_rows <= workload.rows.size(); first += batch_rows) {
      spans.push_back(RowSpan(workload.rows).subspan(first, batch_rows));
      messages.push_back(ToProto(spans.back()));
    }
  }

  std::vector<RowSpan> spans;
  std::vector<v1::Rows> messages;
};

TrainingLoop CoreAlone(const Workload& workload) {
  const v1::ModelSpec& spec = workload.spec;
  Blueprint blueprint = MakeBlueprint(spec, spec.features().count(), {});
  if (spec.has_graph()) {
    Vocabulary features;
    Vocabulary causes;
    for (const std::string& name : spec.features().names()) features.Add(name);
    blueprint.network = Checked(ResolveGraph(spec, features, causes));
  }
  const RowSpan warm_up = RowSpan(workload.rows).subspan(0, spec.has_graph() ? 0 : 1024);
  return {Checked(Checked(MakeFamily(spec))->Build(blueprint, warm_up, {})), 0};
}

// The model "m", past its warm-up.
client::Client Host(const Workload& workload, const ServerProcess& server) {
  const client::Client client = Checked(client::Client::Connect(server.address()));
  Checked(client.CreateModel("m", workload.spec));
  client::BatchOptions single_pass;
  single_pass.schedule.set_progress(0);
  Checked(client.Train("m", ToProto(RowSpan(workload.rows).subspan(0, 1024)), single_pass));
  return client;
}

double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

// The two sides take turns at the same batches, and the median round is reported.
void CompareTraining(const Workload& workload, size_t batch_rows) {
  const Batches batches(workload, batch_rows);
  TrainingLoop loop = CoreAlone(workload);
  loop.Stream(RowSpan(workload.rows).subspan(0, 1024), {}, {});
  ServerProcess server;
  Check(server.Start({"--threads", "1"}));
  client::TrainingStream stream = Host(workload, server).OpenTrainingStream("m", {.source = "s"});

  std::vector<double> alone;
  std::vector<double> served;
  std::vector<double> ratios;
  size_t next = 0;
  for (int round = 0; round < kRounds; ++round) {
    const size_t first = next;
    Clock::time_point start = Clock::now();
    while (SecondsSince(start) < kRoundSeconds) {
      loop.Stream(batches.spans[next++ % batches.spans.size()], {}, {});
    }
    const auto rows = static_cast<double>((next - first) * batch_rows);
    alone.push_back(rows / SecondsSince(start));
    start = Clock::now();
    for (size_t i = first; i < next; ++i) {
      Check(stream.Send(batches.messages[i % batches.messages.size()]));
    }
    Checked(stream.Wait());
    served.push_back(rows / SecondsSince(start));
    ratios.push_back(served.back() / alone.back());
  }
  std::printf("%-18s core %8.0f rows/s, durable gRPC %8.0f rows/s: %.0f%% (%.0f%% to %.0f%%)\n",
              workload.title.c_str(), Quantile(alone, 0.5), Quantile(served, 0.5),
              100 * Quantile(ratios, 0.5), 100 * Quantile(ratios, 0), 100 * Quantile(ratios, 1));
}

// Times one-row variational queries, and between them calls that do nothing.
class QueryTimer {
 public:
  QueryTimer(const Workload& workload, const ServerProcess& server) {
    const auto channel = grpc::CreateChannel(server.address(), grpc::InsecureChannelCredentials());
    models_ = v1::ModelService::NewStub(channel);
    queries_ = v1::QueryService::NewStub(channel);
    empty_.set_page_token("~");  // It sorts after every id, so the page is empty.
    for (size_t row = 0; row < 4096; ++row) {
      v1::InferRequest& request = requests_.emplace_back();
      request.set_model("models/m");
      request.mutable_options()->set_method(v1::METHOD_VARIATIONAL);
      request.mutable_options()->set_top_causes(10);
      *request.mutable_rows() = ToProto(RowSpan(workload.rows).subspan(row, 1));
    }
  }

  void Measure(std::vector<double>& empty, std::vector<double>& query,
               std::chrono::milliseconds pause = {}) {
    for (const Clock::time_point start = Clock::now(); SecondsSince(start) < kRoundSeconds;) {
      std::this_thread::sleep_for(pause);
      empty.push_back(Time<v1::ListModelsResponse>([&](auto* context, auto* response) {
        return models_->ListModels(context, empty_, response);
      }));
      query.push_back(Time<v1::InferResponse>([&](auto* context, auto* response) {
        return queries_->Infer(context, requests_[query.size() % requests_.size()], response);
      }));
    }
  }

 private:
  template <typename Response, typename Call>
  static double Time(Call call) {
    const Clock::time_point start = Clock::now();
    grpc::ClientContext context;
    Response response;
    const grpc::Status status = call(&context, &response);
    if (!status.ok()) Check(absl::UnknownError(status.error_message()));
    return 1e6 * SecondsSince(start);
  }

  std::unique_ptr<v1::ModelService::Stub> models_;
  std::unique_ptr<v1::QueryService::Stub> queries_;
  v1::ListModelsRequest empty_;
  std::vector<v1::InferRequest> requests_;
};

void CompareQueries(const Workload& workload, const std::string& threads) {
  const Batches batches(workload, 1024);
  ServerProcess server;
  Check(server.Start({"--threads", threads, "--checkpoint-seconds", "0.25"}));
  const client::Client client = Host(workload, server);
  client::TrainingStream stream = client.OpenTrainingStream("m", {.source = "s"});
  size_t next = 0;
  const auto send = [&] { Check(stream.Send(batches.messages[next++ % batches.messages.size()])); };
  while (next < 100) send();

  QueryTimer timer(workload, server);
  std::vector<double> empty, idle, empty_busy, busy;
  for (int round = 0; round < kRounds; ++round) {
    Checked(stream.Wait());
    Checked(client.CreateCheckpoint("m"));
    timer.Measure(empty, idle);
    const std::jthread trainer([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) send();
    });
    timer.Measure(empty_busy, busy);
  }
  // Calls that come now and then meet a server whose threads have gone to sleep.
  Checked(stream.Wait());
  Checked(client.CreateCheckpoint("m"));
  std::vector<double> empty_paced, paced;
  for (int round = 0; round < kRounds; ++round) {
    timer.Measure(empty_paced, paced, std::chrono::milliseconds(15));
  }
  const auto print = [](const char* name, const std::vector<double>& times) {
    std::printf("%-28s p50 %6.0f us, p99 %6.0f us, worst %6.0f us, %zu calls\n", name,
                Quantile(times, 0.5), Quantile(times, 0.99), Quantile(times, 1), times.size());
  };
  print("empty call", empty);
  print("query", idle);
  print("empty call while training", empty_busy);
  print("query while training", busy);
  print("empty call every 15 ms", empty_paced);
  print("query after each of those", paced);
  std::printf("p99: query / empty call %.2f, training / idle %.2f (%zu batches learned)\n",
              Quantile(idle, 0.99) / Quantile(empty, 0.99),
              Quantile(busy, 0.99) / Quantile(idle, 0.99), next);
}

int Main(const std::vector<std::string>& arguments) {
  const bool has_option = arguments.size() == 3;
  const std::string mode = arguments.size() == 2 || has_option ? arguments[1] : "";
  if (mode == "query") {
    CompareQueries(NoisyOr(arguments[0], "news20"), has_option ? arguments[2] : "0");
  } else if (mode == "train") {
    const std::string& data = arguments[0];
    const size_t rows = has_option ? std::stoul(arguments[2]) : 1024;
    CompareTraining(NoisyOr(data, "tiny20"), rows);
    CompareTraining(NoisyOr(data, "news20"), rows);
    CompareTraining(Sbn(data, "news20", 1994, 128, v1::SbnOptions::LIKELIHOOD_SOFTMAX), rows);
    CompareTraining(Sbn(data, "mnist", 784, 200, v1::SbnOptions::LIKELIHOOD_BERNOULLI), rows);
  } else {
    std::fputs("usage: service_bench DATA train [BATCH_ROWS] | DATA query [THREADS]\n", stderr);
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace beliefnet::server

int main(int argc, char** argv) { return beliefnet::server::Main({argv + 1, argv + argc}); }
