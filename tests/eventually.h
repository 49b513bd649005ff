#ifndef BELIEFNET_TESTS_EVENTUALLY_H_
#define BELIEFNET_TESTS_EVENTUALLY_H_

#include <chrono>
#include <thread>

namespace beliefnet {

// Waits for `condition`, and gives up only after far longer than a loaded machine needs.
template <typename Condition>
[[nodiscard]] bool Eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  }
  return true;
}

}  // namespace beliefnet

#endif  // BELIEFNET_TESTS_EVENTUALLY_H_
