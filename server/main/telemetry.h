#ifndef BELIEFNET_SERVER_MAIN_TELEMETRY_H_
#define BELIEFNET_SERVER_MAIN_TELEMETRY_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/hosting/observer.h"
#include "server/main/log.h"
#include "server/rpc/server.h"

namespace beliefnet::server {

// Logs events, and counts calls for Prometheus.
class Telemetry : public Observer {
 public:
  // An HTTP endpoint, which stops when this is destroyed.
  class Endpoint {
   public:
    virtual ~Endpoint() = default;
    virtual int port() const = 0;
  };

  static std::unique_ptr<Telemetry> Create();

  void OnEvent(Severity severity, std::string_view event,
               std::initializer_list<Field> fields) final {
    LogEvent(severity, event, fields);
  }

  // Serves /metrics on "host:port". `server` outlives the result.
  virtual absl::StatusOr<std::unique_ptr<Endpoint>> Expose(const std::string& address,
                                                           const Server& server) = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MAIN_TELEMETRY_H_
