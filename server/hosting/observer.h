#ifndef BELIEFNET_SERVER_HOSTING_OBSERVER_H_
#define BELIEFNET_SERVER_HOSTING_OBSERVER_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/status/status.h"

namespace beliefnet::server {

enum class Severity { kInfo, kWarning, kError };

// Hears what a server does. This base class ignores it, so an embedded server loads no logging or
// metrics library. Implementations are thread-safe.
class Observer {
 public:
  using Field = std::pair<std::string_view, std::variant<std::string, uint64_t, double>>;

  virtual ~Observer() = default;

  // Fields never hold secrets or the contents of rows, nor messages that may quote either.
  virtual void OnEvent(Severity, std::string_view /*event*/, std::initializer_list<Field>) {}
  // `method` lives as long as the program.
  virtual void OnCall(std::string_view /*method*/, absl::StatusCode, double /*seconds*/) {}
  // From the arrival of a training batch to its acknowledgement.
  virtual void OnBatch(double /*seconds*/) {}
};

// The vital signs of one model.
struct ModelStats {
  std::string id;
  bool failed = false;
  uint64_t version = 0;
  uint64_t size_bytes = 0;
  // The last point of the learning curve, or NaN.
  double score = 0;
  uint64_t queued_bytes = 0;
  // Seconds since 1970, or 0 for a model that is not stored.
  int64_t checkpoint_time_seconds = 0;
  uint64_t checkpoint_version = 0;
  // Since the server started.
  uint64_t accepted_rows = 0;
  uint64_t skipped_rows = 0;
  uint64_t rejected_rows = 0;
  uint64_t unknown_tokens = 0;
  uint64_t updates = 0;
  uint64_t discarded_updates = 0;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_OBSERVER_H_
