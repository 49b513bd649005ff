#ifndef BELIEFNET_SERVER_HOSTING_CLOCK_H_
#define BELIEFNET_SERVER_HOSTING_CLOCK_H_

#include <chrono>
#include <ctime>

namespace beliefnet::server {

using Clock = std::chrono::steady_clock;

inline double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

inline Clock::time_point SecondsFromNow(double seconds) {
  return Clock::now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

// The processor time of this thread, which does not count waiting for a turn on a busy machine.
inline double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_CLOCK_H_
