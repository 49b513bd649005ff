#ifndef BELIEFNET_SERVER_MAIN_LOG_H_
#define BELIEFNET_SERVER_MAIN_LOG_H_

#include <initializer_list>
#include <string_view>

#include "server/hosting/observer.h"

namespace beliefnet::server {

// Writes one JSON object on a line of standard error. Thread-safe.
void LogEvent(Severity severity, std::string_view event,
              std::initializer_list<Observer::Field> fields);

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_MAIN_LOG_H_
