#include "server/main/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

namespace beliefnet::server {
namespace {

spdlog::logger NewLogger() {
  spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                     spdlog::pattern_time_type::utc);
  return logger;
}

}  // namespace

void LogEvent(Severity severity, std::string_view event,
              std::initializer_list<Observer::Field> fields) {
  static spdlog::logger logger = NewLogger();
  nlohmann::ordered_json object = {{"event", event}};
  for (const Observer::Field& field : fields) {
    std::visit([&](const auto& value) { object[std::string(field.first)] = value; }, field.second);
  }
  const std::string text = object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  const spdlog::level::level_enum level = severity == Severity::kInfo      ? spdlog::level::info
                                          : severity == Severity::kWarning ? spdlog::level::warn
                                                                           : spdlog::level::err;
  // The pattern has opened the object.
  logger.log(level, spdlog::string_view_t(text.data() + 1, text.size() - 1));
}

}  // namespace beliefnet::server
