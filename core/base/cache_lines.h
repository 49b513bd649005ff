#ifndef BELIEFNET_CORE_BASE_CACHE_LINES_H_
#define BELIEFNET_CORE_BASE_CACHE_LINES_H_

// Quicker ways to memory that is not in this core's cache.
//
// An ordinary store waits until every other core has given up the line. Between cores that share no
// cache that takes about 8 ns a line, which prefetching does not hide. Over a run of 16 KiB or
// more, memset and memcpy replace whole lines in a third of that time, and later stores are free.

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

namespace beliefnet {

inline constexpr size_t kCacheLineBytes = 64;

// Use this and not the builtin: GCC drops a function or a loop that has no other effect.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// For values that are about to be read in an order that the processor cannot foresee.
template <typename T>
void Prefetch(std::span<const T> values) {
  const std::span bytes = std::as_bytes(values);
  for (size_t i = 0; i < bytes.size(); i += kCacheLineBytes) Prefetch(&bytes[i]);
}

// For values that are about to be replaced.
template <typename T>
void ClaimAndZero(std::span<T> values) {
  if (!values.empty()) std::memset(values.data(), 0, values.size_bytes());
}

// For values that are about to be updated. No other thread may be reading them.
inline void ClaimAndKeep(std::span<float> values) {
  constexpr size_t kRun = 8192;
  alignas(kCacheLineBytes) float copy[kRun];
  for (size_t first = 0; first < values.size(); first += kRun) {
    const std::span run = values.subspan(first, std::min(kRun, values.size() - first));
    std::memcpy(copy, run.data(), run.size_bytes());
    asm volatile("" : : "r"(copy) : "memory");  // Or the compiler may drop both copies.
    std::memcpy(run.data(), copy, run.size_bytes());
  }
}

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_CACHE_LINES_H_
