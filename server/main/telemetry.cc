#include "server/main/telemetry.h"

#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include <cmath>
#include <ctime>
#include <exception>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace beliefnet::server {
namespace {

using prometheus::MetricType;

struct ModelMetric {
  const char* name;
  const char* help;
  MetricType type;
  double (*value)(const ModelStats&);
};

template <auto kField>
double FieldOf(const ModelStats& stats) {
  return static_cast<double>(stats.*kField);
}

double CheckpointAge(const ModelStats& stats) {
  if (stats.checkpoint_time_seconds == 0 || stats.checkpoint_version >= stats.version) return 0;
  return static_cast<double>(std::time(nullptr) - stats.checkpoint_time_seconds);
}

constexpr ModelMetric kModelMetrics[] = {
    {"beliefnet_rows_accepted_total", "Training rows learned.", MetricType::Counter,
     FieldOf<&ModelStats::accepted_rows>},
    {"beliefnet_rows_skipped_total", "Training rows at or below their source's offset.",
     MetricType::Counter, FieldOf<&ModelStats::skipped_rows>},
    {"beliefnet_rows_rejected_total", "Bad training rows.", MetricType::Counter,
     FieldOf<&ModelStats::rejected_rows>},
    {"beliefnet_unknown_tokens_total", "Tokens of training rows outside the vocabulary.",
     MetricType::Counter, FieldOf<&ModelStats::unknown_tokens>},
    {"beliefnet_updates_total", "M-steps taken.", MetricType::Counter,
     FieldOf<&ModelStats::updates>},
    {"beliefnet_discarded_updates_total", "M-steps discarded because they were not finite.",
     MetricType::Counter, FieldOf<&ModelStats::discarded_updates>},
    {"beliefnet_training_score", "Recent log-likelihood of a row before learning from it.",
     MetricType::Gauge, FieldOf<&ModelStats::score>},
    {"beliefnet_queue_bytes", "Training requests that are not yet acknowledged.", MetricType::Gauge,
     FieldOf<&ModelStats::queued_bytes>},
    {"beliefnet_checkpoint_age_seconds", "Age of the newest checkpoint, or 0 if it is current.",
     MetricType::Gauge, CheckpointAge},
    {"beliefnet_model_version", "The latest durable version.", MetricType::Gauge,
     FieldOf<&ModelStats::version>},
    {"beliefnet_model_bytes", "Memory of the model in training.", MetricType::Gauge,
     FieldOf<&ModelStats::size_bytes>},
    {"beliefnet_model_failed", "1 if the model is damaged or cannot be written.", MetricType::Gauge,
     FieldOf<&ModelStats::failed>},
};

prometheus::ClientMetric Sample(double value) {
  prometheus::ClientMetric sample;
  sample.counter.value = sample.gauge.value = value;
  return sample;
}

// Reads the server at each scrape, so a deleted model leaves no series behind.
class ServerCollector final : public prometheus::Collectable {
 public:
  explicit ServerCollector(const Server& server) : server_(server) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    std::vector<prometheus::MetricFamily> families = {{"beliefnet_ready",
                                                       "1 if the server is ready.",
                                                       MetricType::Gauge,
                                                       {Sample(server_.ready())}},
                                                      {"beliefnet_calls_in_progress",
                                                       "Open calls and streams.",
                                                       MetricType::Gauge,
                                                       {Sample(server_.calls_in_progress())}}};
    const std::vector<ModelStats> models = server_.Stats();
    for (const ModelMetric& metric : kModelMetrics) {
      families.push_back({metric.name, metric.help, metric.type});
      for (const ModelStats& model : models) {
        const double value = metric.value(model);
        // One NaN would make every average over a range that holds it NaN.
        if (std::isnan(value)) continue;
        families.back().metric.emplace_back(Sample(value)).label = {{"model", model.id}};
      }
    }
    return families;
  }

 private:
  const Server& server_;
};

class PrometheusEndpoint final : public Telemetry::Endpoint {
 public:
  PrometheusEndpoint(const std::string& address, const Server& server,
                     const std::shared_ptr<prometheus::Registry>& calls)
      : collector_(std::make_shared<ServerCollector>(server)), exposer_(address) {
    exposer_.RegisterCollectable(collector_);
    exposer_.RegisterCollectable(calls);
  }

  int port() const override { return exposer_.GetListeningPorts().front(); }

 private:
  const std::shared_ptr<ServerCollector> collector_;
  prometheus::Exposer exposer_;
};

class PrometheusTelemetry final : public Telemetry {
 public:
  void OnCall(std::string_view method, absl::StatusCode code, double seconds) override {
    const CallSeries series = SeriesOf(method, code);
    series.calls->Increment();
    series.seconds->Observe(seconds);
  }

  void OnBatch(double seconds) override { batch_seconds_.Observe(seconds); }

  absl::StatusOr<std::unique_ptr<Endpoint>> Expose(const std::string& address,
                                                   const Server& server) override {
    try {
      return std::make_unique<PrometheusEndpoint>(address, server, registry_);
    } catch (const std::exception&) {
      return absl::UnavailableError(
          absl::StrCat("cannot serve metrics on ", address,
                       ": it is in use or is not a host:port of this machine"));
    }
  }

 private:
  struct CallSeries {
    prometheus::Counter* calls = nullptr;
    prometheus::Histogram* seconds = nullptr;
  };

  // Finding a series by its labels would cost a one-row query several allocations.
  CallSeries SeriesOf(std::string_view method, absl::StatusCode code) {
    const std::lock_guard lock(mutex_);
    CallSeries& series = series_[{method, code}];
    if (series.calls == nullptr) {
      const std::string name(method);
      series = {&calls_.Add({{"method", name}, {"code", absl::StatusCodeToString(code)}}),
                &call_seconds_.Add({{"method", name}}, buckets_)};
    }
    return series;
  }

  const prometheus::Histogram::BucketBoundaries buckets_ = {1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03,
                                                            0.1,  0.3,  1,    3,    10,   30};
  const std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Counter>& calls_ = prometheus::BuildCounter()
                                                        .Name("beliefnet_calls_total")
                                                        .Help("Calls that have ended.")
                                                        .Register(*registry_);
  prometheus::Family<prometheus::Histogram>& call_seconds_ = prometheus::BuildHistogram()
                                                                 .Name("beliefnet_call_seconds")
                                                                 .Help("Duration of calls.")
                                                                 .Register(*registry_);
  prometheus::Histogram& batch_seconds_ = prometheus::BuildHistogram()
                                              .Name("beliefnet_batch_seconds")
                                              .Help("From a batch's arrival to its being durable.")
                                              .Register(*registry_)
                                              .Add({}, buckets_);
  std::mutex mutex_;
  std::map<std::pair<std::string_view, absl::StatusCode>, CallSeries> series_;
};

}  // namespace

std::unique_ptr<Telemetry> Telemetry::Create() { return std::make_unique<PrometheusTelemetry>(); }

}  // namespace beliefnet::server
