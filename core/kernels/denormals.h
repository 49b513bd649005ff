#ifndef BELIEFNET_CORE_KERNELS_DENORMALS_H_
#define BELIEFNET_CORE_KERNELS_DENORMALS_H_

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace beliefnet::kernels {

// While it lives, this thread treats denormal numbers as zero. Decaying moments and tiny odds reach
// that range, where x86 arithmetic is many times slower. The mode belongs to the thread, so each
// parallel task sets it: otherwise results would depend on which thread ran the task.
class FlushDenormals {
 public:
#ifdef __SSE2__
  FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | kFlushResults | kFlushInputs); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
#else
  FlushDenormals() {}
#endif
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

#ifdef __SSE2__
 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushInputs = 0x0040;
  unsigned saved_;
#endif
};

}  // namespace beliefnet::kernels

#endif  // BELIEFNET_CORE_KERNELS_DENORMALS_H_
