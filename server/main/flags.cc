#include "server/main/flags.h"

#include <CLI/CLI.hpp>
#include <cstdint>

namespace beliefnet::server {
namespace {

constexpr int kUsageError = 2;

class FlagGroup {
 public:
  FlagGroup(CLI::App& app, const char* title) : app_(app), title_(title) {}

  CLI::Option* Text(const char* name, std::string& value, const char* type, const char* help) {
    return Add(name, value, help)->type_name(type);
  }
  template <typename T>
  CLI::Option* Count(const char* name, T& value, const char* help, int64_t least = 1,
                     int64_t most = 1'000'000'000) {
    return Add(name, value, help)->type_name("N")->check(CLI::Range(least, most).description(""));
  }
  template <typename T>
  CLI::Option* Bytes(const char* name, T& value, const char* help,
                     int64_t most = int64_t{1} << 50) {
    return Count(name, value, help, 1, most)
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""))
        ->type_name("BYTES");
  }
  CLI::Option* Seconds(const char* name, double& value, const char* help, double least = 0.001) {
    const auto in_range = [&value, name, least](double given) {
      if (!(given >= least && given <= 1e9)) throw CLI::ValidationError(name, "is out of range");
      value = given;
    };
    return app_.add_option_function<double>(name, in_range, help)
        ->group(title_)
        ->type_name("SECONDS")
        ->default_str(CLI::detail::to_string(value));
  }
  CLI::Option* Switch(const char* name, bool& value, const char* help) {
    return app_.add_flag(name, value, std::string(help))->group(title_);
  }

 private:
  template <typename T>
  CLI::Option* Add(const char* name, T& value, const char* help) {
    return app_.add_option(name, value, help)->group(title_)->capture_default_str();
  }

  CLI::App& app_;
  const char* const title_;
};

void AddServing(FlagGroup group, Flags& flags, bool& in_memory) {
  ServerOptions& server = flags.server;
  group.Text("--listen", server.listen, "ADDRESS", "host:port or unix:PATH; port 0 picks one");
  CLI::Option* data_dir =
      group.Text("--data-dir", server.hosting.data_dir, "DIR", "Where models are stored");
  group.Switch("--in-memory", in_memory, "Store nothing: models end with the process")
      ->excludes(data_dir);
  group.Count("--threads", server.hosting.threads,
              "Threads of a training step or a query; 0 follows the CPU quota", 0, 1024);
  group.Seconds("--drain-seconds", server.drain_seconds, "How long calls may finish at SIGTERM", 0);
  group.Text("--metrics-listen", flags.metrics_listen, "ADDRESS", "Serve Prometheus /metrics");
  group.Text("--health-listen", server.health_listen, "ADDRESS",
             "Serve gRPC health alone, without TLS, for probes");
  group.Text("--check-health", flags.check_health, "ADDRESS",
             "Do not serve: exit 0 if the server there is ready");
}

void AddSecurity(FlagGroup group, Flags& flags) {
  SecurityOptions& security = flags.server.security;
  group.Text("--tls-cert", security.tls_cert, "FILE", "The server's certificate chain, in PEM");
  group.Text("--tls-key", security.tls_key, "FILE", "Its private key");
  group.Text("--tls-client-ca", security.tls_client_ca, "FILE",
             "Demand client certificates signed by these");
  group.Text("--read-tokens", security.read_tokens, "FILE", "Bearer tokens that may query");
  group.Text("--write-tokens", security.write_tokens, "FILE", "Bearer tokens that may do anything");
  group.Switch("--insecure", security.insecure, "Allow an unprotected address beyond loopback");
  group.Switch("--public-metrics", flags.public_metrics, "Allow that for metrics alone");
}

void AddCheckpoints(FlagGroup group, CheckpointPolicy& policy) {
  group.Seconds("--checkpoint-seconds", policy.seconds, "Checkpoint a log of this age");
  group.Bytes("--checkpoint-log-bytes", policy.log_bytes, "Checkpoint a log of this size");
  group.Seconds("--checkpoint-replay-seconds", policy.replay_seconds,
                "Checkpoint a log that takes this long to replay");
  group.Count("--kept-checkpoints", policy.kept, "Unless a model's settings say otherwise");
}

void AddLimits(FlagGroup group, ServerOptions& server) {
  HostingOptions& hosting = server.hosting;
  ModelLimits& limits = hosting.limits;
  group.Bytes("--max-message-bytes", server.max_message_bytes, "One request", 800 << 20);
  group.Count("--max-streams", server.max_streams, "Calls in progress at once");
  group.Count("--max-models", hosting.max_models, "Models on the server");
  group.Bytes("--max-queue-bytes", hosting.queue_bytes, "Waiting batches of one model");
  group.Bytes("--max-model-bytes", limits.model_bytes, "Memory of one model in training");
  group.Bytes("--max-warm-up-bytes", limits.warm_up_bytes, "Rows held by a model in warm-up");
  group.Count("--max-batch-rows", limits.batch_rows, "Rows in one request");
  group.Count("--max-row-entries", limits.row_entries, "Ids, tokens and evidence in one row");
  group.Bytes("--max-row-text-bytes", limits.row_text_bytes, "Raw text in one row");
  group.Count("--max-sources", limits.sources, "Sources whose offsets a model keeps");
  group.Count("--max-effort", limits.effort, "Sweeps or steps that a query may ask for");
  group.Count("--max-sample-rows", limits.sample_rows, "Rows of one Sample call");
  group.Count("--max-response-entries", limits.response_entries,
              "Causes and features in one response");
}

void AddReplica(FlagGroup group, FollowOptions& follow) {
  CLI::Option* address =
      group.Text("--follow", follow.address, "ADDRESS", "Be a read-only replica of that server");
  for (CLI::Option* option :
       {group.Seconds("--follow-seconds", follow.interval_seconds,
                      "Pause between looks for versions"),
        group.Text("--follow-tls-ca", follow.tls_ca, "FILE", "Use TLS, and trust this authority"),
        group.Text("--follow-tls-cert", follow.tls_cert, "FILE",
                   "The replica's client certificate"),
        group.Text("--follow-tls-key", follow.tls_key, "FILE", "Its private key"),
        group.Text("--follow-token-file", follow.token_file, "FILE",
                   "A token with the read role")}) {
    option->needs(address);
  }
}

}  // namespace

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Learns and serves networks of hidden causes over gRPC.", "beliefnet-server");
  app.set_version_flag("--version", BELIEFNET_VERSION);
  app.footer("BYTES may have a unit, as in 64MiB.");
  app.get_formatter()->column_width(40);
  ServerOptions& server = flags.server;
  bool in_memory = false;
  AddServing({app, "Serving"}, flags, in_memory);
  AddSecurity({app, "Security"}, flags);
  AddCheckpoints({app, "Checkpoints"}, server.hosting.checkpoints);
  AddLimits({app, "Limits"}, server);
  AddReplica({app, "Replica"}, server.follow);
  try {
    app.parse(argc, argv);
    if (server.listen.empty()) throw CLI::ValidationError("--listen", "is empty");
    if (server.hosting.data_dir.empty() && !in_memory && server.follow.address.empty() &&
        flags.check_health.empty()) {
      throw CLI::RequiredError("One of --data-dir, --in-memory and --follow");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  return std::nullopt;
}

}  // namespace beliefnet::server
