// Prints the nanoseconds that two threads take to pass a cache line back and forth. A host may move
// a virtual machine's cores at any time, and the gain from a second thread follows their distance.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>

int main() {
  constexpr int kTrips = 100'000;
  alignas(128) std::atomic<int> turn = 0;
  const auto play = [&turn](int side) {
    for (int own = side; own < 2 * kTrips; own += 2) {
      while (turn != own) continue;
      turn = own + 1;
    }
  };
  if (std::thread::hardware_concurrency() < 2) return 1;
  const auto start = std::chrono::steady_clock::now();
  std::thread other(play, 1);
  play(0);
  other.join();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("%.0f\n", time.count() / kTrips);
  return 0;
}
