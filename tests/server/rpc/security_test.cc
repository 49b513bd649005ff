#include "server/rpc/security.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/generic/generic_stub.h>

#include <cstdlib>
#include <future>
#include <set>

#include "absl/strings/str_cat.h"
#include "server/rpc/health_check.h"
#include "tests/server/rpc/rpc_fixture.h"

namespace beliefnet::server {
namespace {

using absl::StatusCode;

// Every other call, one added later included, must need the write role.
const std::set<std::string> kReadCalls = {
    "GetModel",   "ListModels",        "ExportGraph",    "ExportModel", "ListCheckpoints",
    "GetOffsets", "ComputeStatistics", "Infer",          "InferStream", "Evaluate",
    "Sample",     "DescribeCauses",    "FindNeighbours", "Tokenize"};

struct Method {
  std::string path;
  bool writes;
};

std::vector<Method> AllMethods() {
  std::vector<Method> methods;
  for (const auto* message : {v1::GetModelRequest::descriptor(), v1::TrainRequest::descriptor(),
                              v1::InferRequest::descriptor()}) {
    const google::protobuf::ServiceDescriptor* service = message->file()->service(0);
    for (int i = 0; i < service->method_count(); ++i) {
      const std::string name(service->method(i)->name());
      methods.push_back(
          {absl::StrCat("/", service->full_name(), "/", name), !kReadCalls.contains(name)});
    }
  }
  return methods;
}

// One empty request, which on the wire suits a call of any kind.
absl::Status Call(const std::shared_ptr<grpc::Channel>& channel, const Method& method,
                  const std::string& authorization) {
  grpc::ClientContext context;
  if (!authorization.empty()) context.AddMetadata("authorization", authorization);
  const grpc::Slice nothing("", 0);
  const grpc::ByteBuffer request(&nothing, 1);
  grpc::ByteBuffer response;
  const auto ended = std::make_shared<std::promise<absl::Status>>();
  grpc::GenericStub(channel).UnaryCall(
      &context, method.path, {}, &request, &response,
      [ended](const grpc::Status& status) { ended->set_value(FromGrpc(status)); });
  return ended->get_future().get();
}

// An empty request is fine or names no model.
bool ReachedItsHandler(const absl::Status& status) {
  return status.ok() || absl::IsInvalidArgument(status);
}

class SecurityTest : public RpcTest {
 protected:
  void RequireTokens() {
    options_.security.read_tokens =
        dir_.Write("read", "\xef\xbb\xbf# Dashboards\r\n\r\n reader \r\n");
    options_.security.write_tokens = dir_.Write("write", "old-writer\nwriter");
  }

  // Writes NAME.pem and NAME.key, signed by `issuer` or else by itself.
  void Issue(const std::string& name, const std::string& issuer = "") const {
    std::string command = absl::StrCat(
        "cd '", dir_.path(), "' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256",
        " -nodes -days 2 -subj /CN=", name, " -addext subjectAltName=IP:127.0.0.1,DNS:localhost",
        " -keyout ", name, ".key -out ", name, ".pem 2>/dev/null");
    if (!issuer.empty()) absl::StrAppend(&command, " -CA ", issuer, ".pem -CAkey ", issuer, ".key");
    ASSERT_EQ(std::system(command.c_str()), 0) << command;
  }

  void RequireTls() {
    Issue("ca");
    Issue("server", "ca");
    options_.security.tls_cert = dir_ / "server.pem";
    options_.security.tls_key = dir_ / "server.key";
  }

  StatusCode ListAs(const client::ClientOptions& options) const {
    return client::Client::Connect(AddressOf(*server_), options)->ListModels().status().code();
  }
};

TEST_F(SecurityTest, EachCallNeedsATokenWithItsRole) {
  RequireTokens();
  Start();
  const std::vector<Method> methods = AllMethods();
  ASSERT_GE(methods.size(), 26);
  for (const Method& method : methods) {
    SCOPED_TRACE(method.path);
    for (const char* wrong : {"", "Bearer", "Bearer write", "Bearer writer2", "Basic writer",
                              "writer", "Bearer # Dashboards"}) {
      EXPECT_EQ(Call(channel_, method, wrong).code(), StatusCode::kUnauthenticated) << wrong;
    }
    const absl::Status as_reader = Call(channel_, method, "Bearer reader");
    EXPECT_TRUE(method.writes ? absl::IsPermissionDenied(as_reader) : ReachedItsHandler(as_reader))
        << as_reader;
    EXPECT_PRED1(ReachedItsHandler, Call(channel_, method, "bearer writer"));
  }
  EXPECT_OK(CheckHealth(AddressOf(*server_), 60));
}

TEST_F(SecurityTest, AReplicaRefusesEachCallThatWrites) {
  Start();
  const auto replica = Server::Start({.follow = {.address = AddressOf(*server_)}}).value();
  for (const Method& method : AllMethods()) {
    const absl::Status status = Call(replica->InProcessChannel(), method, "");
    EXPECT_TRUE(method.writes ? FailsWith(status, StatusCode::kFailedPrecondition, "read-only")
                              : testing::AssertionResult(ReachedItsHandler(status)))
        << method.path;
  }
}

TEST_F(SecurityTest, TlsWithTokensServesNoPlainTextAndNoStranger) {
  RequireTls();
  RequireTokens();
  Start();
  EXPECT_EQ(ListAs({.ca_file = dir_ / "ca.pem", .token = "reader"}), StatusCode::kOk);
  EXPECT_EQ(ListAs({.ca_file = dir_ / "ca.pem"}), StatusCode::kUnauthenticated);
  EXPECT_EQ(ListAs({.token = "reader"}), StatusCode::kUnavailable);
}

TEST_F(SecurityTest, MutualTlsNeedsACertificateFromTheAuthority) {
  RequireTls();
  Issue("friend", "ca");
  Issue("stranger");
  options_.security.tls_client_ca = dir_ / "ca.pem";
  Start();
  const auto as = [&](const std::string& name) {
    return ListAs({.ca_file = dir_ / "ca.pem",
                   .cert_file = dir_ / (name + ".pem"),
                   .key_file = dir_ / (name + ".key")});
  };
  EXPECT_EQ(as("friend"), StatusCode::kOk);
  EXPECT_EQ(as("stranger"), StatusCode::kUnavailable);
  EXPECT_EQ(ListAs({.ca_file = dir_ / "ca.pem"}), StatusCode::kUnavailable);
}

TEST_F(SecurityTest, AReplicaFollowsThroughMutualTlsWithTheReadRole) {
  RequireTls();
  RequireTokens();
  Issue("replica", "ca");
  options_.security.tls_client_ca = dir_ / "ca.pem";
  Start();
  ASSERT_OK(client::Client(server_->InProcessChannel(), {.token = "writer"})
                .CreateModel("m", TestGraphModel("m").spec()));
  const auto replica = Server::Start({.follow = {.address = AddressOf(*server_),
                                                 .tls_ca = dir_ / "ca.pem",
                                                 .tls_cert = dir_ / "replica.pem",
                                                 .tls_key = dir_ / "replica.key",
                                                 .token_file = dir_ / "read"}})
                           .value();
  ASSERT_TRUE(Eventually([&] { return replica->ready(); }));
  EXPECT_OK(client::Client(replica->InProcessChannel()).Infer("m", client::EvidenceRow({"fever"})));
}

TEST_F(SecurityTest, AFileThatWouldProtectNothingStopsTheStart) {
  options_.security.write_tokens = dir_.Write("none", "# Nobody yet\n");
  EXPECT_TRUE(FailsWith(Server::Start(options_), StatusCode::kInvalidArgument, "holds no token"));
  options_.security.write_tokens = dir_ / "missing";
  EXPECT_TRUE(FailsWith(Server::Start(options_), StatusCode::kNotFound, "missing"));
  options_.security.write_tokens = dir_.Write("spaced", "fine\ntop secret\n");
  const absl::Status spaced = Server::Start(options_).status();
  EXPECT_TRUE(FailsWith(spaced, StatusCode::kInvalidArgument, "spaced:2"));
  EXPECT_THAT(spaced.ToString(), testing::Not(testing::HasSubstr("secret")));
  options_.security = {};
  RequireTls();
  options_.security.tls_client_ca = dir_.Write("empty.pem", "");
  EXPECT_TRUE(FailsWith(Server::Start(options_), StatusCode::kInvalidArgument, "is empty"));
  options_.security.tls_client_ca.clear();
  options_.security.tls_key = dir_ / "ca.key";
  EXPECT_TRUE(FailsWith(Server::Start(options_), StatusCode::kUnavailable, "TLS files"));
}

// These only judge strings: nothing listens or connects.
TEST(Exposure, BeyondLoopbackNeedsTlsAndCredentialsOrInsecure) {
  for (const char* local :
       {"127.0.0.1:1", "127.9.9.9:1", "localhost:1", "[::1]:1", "unix:socket"}) {
    EXPECT_OK(CheckSecurity(local, {})) << local;
  }
  for (const char* open : {"0.0.0.0:1", "[::]:1", ":1", "1", "::1", "192.0.2.1:1",
                           "127.0.0.1.invalid:1", "localhost.invalid:1", "127.0.0.1:1,2"}) {
    SCOPED_TRACE(open);
    EXPECT_TRUE(FailsWith(CheckSecurity(open, {}), StatusCode::kFailedPrecondition, "--insecure"));
    EXPECT_FALSE(CheckSecurity(open, {.tls_cert = "c", .tls_key = "k"}).ok());
    EXPECT_FALSE(CheckSecurity(open, {.write_tokens = "w"}).ok());
    EXPECT_OK(CheckSecurity(open, {.tls_cert = "c", .tls_key = "k", .read_tokens = "r"}));
    EXPECT_OK(CheckSecurity(open, {.tls_cert = "c", .tls_key = "k", .tls_client_ca = "a"}));
    EXPECT_OK(CheckSecurity(open, {.insecure = true}));
  }
  EXPECT_FALSE(CheckSecurity("localhost:1", {.tls_cert = "c"}).ok());
  EXPECT_FALSE(CheckSecurity("localhost:1", {.tls_client_ca = "a"}).ok());
}

}  // namespace
}  // namespace beliefnet::server
