#ifndef BELIEFNET_CORE_BASE_RANDOM_H_
#define BELIEFNET_CORE_BASE_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

namespace beliefnet {

// A bijection of 64-bit words that spreads each input bit over the output (SplitMix64's).
constexpr uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

// Derives the key of an independent stream, as in StreamKey(seed, step, row).
template <typename... Parts>
constexpr uint64_t StreamKey(uint64_t seed, Parts... parts) {
  uint64_t key = Scramble(seed + kGoldenGamma);
  ((key = Scramble(key + kGoldenGamma + Scramble(static_cast<uint64_t>(parts)))), ...);
  return key;
}

// A counter-based random stream. Work keyed by what it is, and not by who runs it, draws the same
// numbers on any thread and after a restart, so there is no generator state to store. The standard
// library's distributions are avoided because their output differs between implementations.
class Random {
 public:
  explicit Random(uint64_t key) : counter_(key) {}

  uint64_t Bits() { return Scramble(counter_ += kGoldenGamma); }

  // Uniform on the open interval (0, 1).
  double Uniform() { return (static_cast<double>(Bits() >> 12) + 0.5) * 0x1p-52; }

  // Uniform on 0 ... bound - 1.
  uint64_t Below(uint64_t bound) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(Bits()) * bound) >> 64);
  }

  bool Bernoulli(double probability) { return Uniform() < probability; }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename T>
  void Shuffle(std::span<T> items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  uint64_t counter_;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_RANDOM_H_
