// The client against a real server on loopback, whose messages are limited to 3 MiB.

#include "beliefnet/client.h"

#include <cstdlib>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "server/rpc/server.h"
#include "tests/scratch_dir.h"
#include "tests/status_matchers.h"

namespace beliefnet::client {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

void AddEdge(const std::string& parent, const std::string& child, v1::ModelSpec& spec) {
  v1::Edge& edge = *spec.mutable_graph()->add_edges();
  edge.set_parent(parent);
  edge.set_child(child);
  edge.set_value(0.8);
}

v1::ModelSpec Clinic() {
  v1::ModelSpec spec;
  AddEdge("flu", "fever", spec);
  AddEdge("flu", "cough", spec);
  AddEdge("allergy", "sneeze", spec);
  return spec;
}

template <typename T>
Source<T> Once(T item) {
  return [unsent = std::optional(item)]() mutable { return std::exchange(unsent, std::nullopt); };
}

class ClientTest : public testing::Test {
 protected:
  void SetUp() override {
    server::ServerOptions options;
    options.listen = "127.0.0.1:0";
    options.max_message_bytes = 3 << 20;
    options.hosting.threads = 1;
    options.security.write_tokens = scratch_.Write("token", "a-secret-of-some-length\n");
    ASSERT_OK_AND_ASSIGN(server_, server::Server::Start(options));
    address_ = absl::StrCat("127.0.0.1:", server_->port());
    ASSERT_OK_AND_ASSIGN(client_, Client::Connect(address_, {.token_file = scratch_ / "token"}));
    ASSERT_OK(client_->CreateModel("clinic", Clinic()));
  }

  ScratchDir scratch_;
  std::unique_ptr<server::Server> server_;
  std::string address_;
  std::optional<Client> client_;
};

TEST_F(ClientTest, TrainsOnAFewTextsAndAnswersAtOnce) {
  ASSERT_OK(client_->CreateModel("tickets"));
  ASSERT_OK_AND_ASSIGN(const TrainingSummary summary,
                       client_->Train("tickets", TextRows({"disk full", "login failed"})));
  EXPECT_EQ(summary.accepted_rows, 2);
  ASSERT_OK_AND_ASSIGN(const auto answer, client_->Infer("models/tickets", TextRows({"disk odd"}),
                                                         {}, summary.version));
  EXPECT_EQ(answer.results(0).unknown_tokens(), 1);
}

TEST_F(ClientTest, DiagnosesACase) {
  ASSERT_OK_AND_ASSIGN(const auto answer,
                       client_->Infer("clinic", EvidenceRow({"sneeze"}, {"fever"})));
  EXPECT_EQ(answer.results(0).causes(0).name(), "allergy");
}

TEST_F(ClientTest, RowsLargerThanAMessageKeepTheirOrder) {
  v1::Rows rows;
  for (int i = 0; i < 700; ++i) {
    rows.mutable_text()->add_rows((i % 2 == 0 ? "fever" : "sneeze") + std::string(6000, ' '));
    rows.add_ids(std::to_string(i));
  }
  ASSERT_OK_AND_ASSIGN(const auto inferred, client_->Infer("clinic", rows));
  ASSERT_OK_AND_ASSIGN(const auto scored, client_->Evaluate("clinic", {rows}));
  v1::TokenizeRequest request;
  *request.mutable_texts() = rows.text().rows();
  ASSERT_OK_AND_ASSIGN(const auto split, client_->Tokenize(request));
  ASSERT_EQ(inferred.results_size(), 700);
  ASSERT_EQ(scored.results_size(), 700);
  ASSERT_EQ(split.rows_size(), 700);
  for (int i = 0; i < 700; ++i) {
    EXPECT_EQ(inferred.results(i).id(), rows.ids(i));
    EXPECT_EQ(scored.results(i).id(), rows.ids(i));
    EXPECT_THAT(split.rows(i).tokens(), ElementsAre(i % 2 == 0 ? "fever" : "sneeze"));
  }
  EXPECT_EQ(scored.total().rows(), 700);
  ASSERT_OK_AND_ASSIGN(const TrainingSummary summary, client_->Train("clinic", rows));
  EXPECT_EQ(summary.accepted_rows, 700);
}

TEST_F(ClientTest, GraphsAndModelFilesLargerThanAMessageComeBackWhole) {
  v1::ModelSpec spec;
  for (int i = 0; i < 20'000; ++i) {
    AddEdge(absl::StrCat("cause", i % 100), absl::StrCat(std::string(200, 'f'), i), spec);
  }
  ASSERT_OK(client_->CreateModel("large", spec));
  std::stringstream file;
  ASSERT_OK(client_->ExportModel("large", file));
  ASSERT_GT(file.str().size(), 3 << 20);
  ASSERT_OK(client_->ImportModel("copy", file));
  ASSERT_OK_AND_ASSIGN(const v1::Graph graph, client_->ExportGraph("copy"));
  EXPECT_EQ(graph.nodes_size(), 20'100);
  EXPECT_EQ(graph.edges_size(), 20'000);
}

TEST_F(ClientTest, StatisticsOfPartsAddUpAndApplyOnce) {
  ASSERT_OK_AND_ASSIGN(const v1::Model model, client_->GetModel("clinic"));
  ASSERT_OK_AND_ASSIGN(
      const Statistics part,
      client_->ComputeStatistics("clinic", model.version(), Once(TokenRows({{"fever"}, {}}))));
  ASSERT_OK_AND_ASSIGN(const Statistics all,
                       client_->ComputeStatistics("clinic", model.version(),
                                                  Once(TokenRows({{"sneeze"}})), 2, {part.data}));
  EXPECT_EQ(all.rows, 3);
  ASSERT_OK_AND_ASSIGN(const auto step, client_->ApplyStatistics("clinic", all.data));
  EXPECT_EQ(step.rows(), 3);
  EXPECT_TRUE(absl::IsAborted(client_->ApplyStatistics("clinic", all.data).status()));
}

TEST_F(ClientTest, ReportsRejectedRowsAndTheNextOffset) {
  TrainingStream stream = client_->OpenTrainingStream("clinic", {.source = "log"});
  ASSERT_OK(stream.Send(SparseRows({{0}, {99}, {1}})));
  ASSERT_OK_AND_ASSIGN(const TrainingSummary summary, stream.Finish());
  EXPECT_EQ(summary.rejected_rows, 1);
  EXPECT_TRUE(FailsWith(summary.first_rejection, StatusCode::kInvalidArgument, "99"));
  EXPECT_EQ(client_->NextOffset("clinic", "log").value(), 3);
  EXPECT_EQ(client_->NextOffset("clinic", "another").value(), 0);
}

TEST_F(ClientTest, ABadRowIsNamedByItsPlaceInTheWholeBatch) {
  std::vector<std::vector<uint32_t>> ids(1000, std::vector<uint32_t>(1000));
  ids[900] = {99};
  const v1::Rows rows = SparseRows(ids);
  const auto names_the_row = testing::StartsWith("row 900: ");
  EXPECT_THAT(client_->Infer("clinic", rows)->results(900).status().message(), names_the_row);
  EXPECT_THAT(client_->Evaluate("clinic", {rows})->results(900).status().message(), names_the_row);
  EXPECT_THAT(std::string(client_->Train("clinic", rows)->first_rejection.message()),
              names_the_row);
  v1::InferResponse streamed;
  ASSERT_OK(client_->InferStream("clinic", Once(rows), [&](const v1::InferResponse& part) {
    streamed.MergeFrom(part);
    return absl::OkStatus();
  }));
  EXPECT_THAT(streamed.results(900).status().message(), names_the_row);
}

TEST_F(ClientTest, TrainFailsAtOnceWithoutAServer) {
  ASSERT_OK_AND_ASSIGN(const Client client, Client::Connect("unix:" + scratch_ / "no-socket"));
  EXPECT_TRUE(absl::IsUnavailable(client.Train("clinic", TokenRows({{"fever"}})).status()));
}

TEST_F(ClientTest, OffsetsNeedASource) {
  TrainingStream stream = client_->OpenTrainingStream("clinic", {.reconnect_for = {}});
  EXPECT_TRUE(FailsWith(stream.Send(SparseRows({{0}}), {.offsets = {7}}),
                        StatusCode::kInvalidArgument, "source"));
}

TEST_F(ClientTest, ListsEveryPage) {
  for (int i = 0; i < 110; ++i) ASSERT_OK(client_->CreateModel(absl::StrCat("m", i)));
  ASSERT_OK(client_->DeleteModel("m7"));
  EXPECT_EQ(client_->ListModels().value().size(), 110);
}

TEST_F(ClientTest, AnErrorOfASourceOrASinkEndsTheCall) {
  const absl::Status kOwn = absl::DataLossError("the caller's own");
  const Source<v1::Rows> endless = [] { return TokenRows({{"fever"}}); };
  EXPECT_EQ(client_->InferStream("clinic", endless, [&](auto&) { return kOwn; }), kOwn);
  const auto ignore = [](auto&) { return absl::OkStatus(); };
  EXPECT_EQ(client_->InferStream(
                "clinic", [&] { return kOwn; }, ignore),
            kOwn);
  EXPECT_TRUE(absl::IsNotFound(client_->InferStream("absent", endless, ignore)));
}

TEST_F(ClientTest, ADeadlineStopsACall) {
  v1::SampleRequest request;
  request.set_model("clinic");
  request.set_rows(100'000'000);
  const absl::Status status =
      client_->WithTimeout(std::chrono::milliseconds(20)).Sample(request, [](auto&) {
        return absl::OkStatus();
      });
  EXPECT_TRUE(absl::IsDeadlineExceeded(status)) << status;
}

TEST_F(ClientTest, CredentialsAreChecked) {
  EXPECT_TRUE(absl::IsUnauthenticated(Client::Connect(address_)->GetModel("clinic").status()));
  const auto refused = [&](const ClientOptions& options, const std::string& text) {
    return FailsWith(Client::Connect(address_, options), StatusCode::kInvalidArgument, text);
  };
  EXPECT_TRUE(refused({.token = "two\nlines"}, "one word"));
  EXPECT_TRUE(refused({.ca_file = scratch_ / "absent.pem"}, "absent.pem"));
  EXPECT_TRUE(refused({.cert_file = "client.pem"}, "together"));
  EXPECT_TRUE(refused({.tls = true, .insecure = true}, "insecure"));
  EXPECT_TRUE(FailsWith(Client::Connect("127.0.0.1:65536"), StatusCode::kInvalidArgument, "port"));
}

TEST_F(ClientTest, TlsTrustsOnlyTheGivenAuthorityAndShowsACertificate) {
  for (const std::string name : {"server", "client"}) {
    const std::string command = absl::StrCat(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=", name,
        " -addext subjectAltName=IP:127.0.0.1 -keyout ", scratch_ / (name + ".key"), " -out ",
        scratch_ / (name + ".pem"), " 2>/dev/null");
    ASSERT_EQ(std::system(command.c_str()), 0) << command;
  }
  server::ServerOptions options;
  options.listen = "127.0.0.1:0";
  options.security.tls_cert = scratch_ / "server.pem";
  options.security.tls_key = scratch_ / "server.key";
  options.security.tls_client_ca = scratch_ / "client.pem";
  ASSERT_OK_AND_ASSIGN(const auto server, server::Server::Start(options));
  const auto reaches = [&](const ClientOptions& given) {
    return Client::Connect(absl::StrCat("127.0.0.1:", server->port()), given)->ListModels().ok();
  };
  ClientOptions mutual = {.ca_file = scratch_ / "server.pem",
                          .cert_file = scratch_ / "client.pem",
                          .key_file = scratch_ / "client.key"};
  EXPECT_TRUE(reaches(mutual));
  EXPECT_FALSE(reaches({}));
  EXPECT_FALSE(reaches({.ca_file = mutual.ca_file}));
  mutual.ca_file = scratch_ / "client.pem";
  EXPECT_FALSE(reaches(mutual));
}

}  // namespace
}  // namespace beliefnet::client
