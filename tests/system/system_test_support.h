#ifndef BELIEFNET_TESTS_SYSTEM_SYSTEM_TEST_SUPPORT_H_
#define BELIEFNET_TESTS_SYSTEM_SYSTEM_TEST_SUPPORT_H_

#include <cstdlib>
#include <sstream>
#include <string>

#include "beliefnet/client.h"
#include "tests/eventually.h"
#include "tests/server/test_models.h"
#include "tests/status_matchers.h"
#include "tests/system/server_process.h"

namespace beliefnet::server {

inline client::Client ClientOf(const ServerProcess& server) {
  return client::Client::Connect(server.address()).value();
}

// Waits for a channel that may still be backing off after a restart.
inline std::string ExportedFile(const client::Client& client, const std::string& model) {
  EXPECT_TRUE(Eventually([&] { return client.GetModel(model).ok(); }));
  std::ostringstream file;
  EXPECT_OK(client.ExportModel(model, file));
  return file.str();
}

// Lets a long run ask for more than the suite does.
inline int FromEnvironment(const char* name, int fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : std::stoi(value);
}

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SYSTEM_SYSTEM_TEST_SUPPORT_H_
