#ifndef BELIEFNET_CORE_BASE_THREAD_POOL_H_
#define BELIEFNET_CORE_BASE_THREAD_POOL_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace beliefnet {

// Runs loops on the calling thread and `threads - 1` helpers. Thread-safe. The helpers serve one
// loop at a time; a caller that finds them busy works alone until they are free, so no caller
// waits for another and loops may nest.
class ThreadPool {
 public:
  // `worker` is below threads() and is used by one thread at a time within a loop: it indexes
  // scratch space. Results must depend on `task` alone, or they would vary with the thread count.
  using Body = absl::FunctionRef<void(size_t task, int worker)>;

  // While `spare_one` holds, loops run on one thread fewer, which leaves a core to others. It is
  // thread-safe and cheap.
  explicit ThreadPool(int threads, std::function<bool()> spare_one = nullptr);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  // Calls `body` once for each task in 0 ... tasks - 1 and returns when all are done. Thread t
  // takes tasks t, t + threads(), ... and then helps the others, so a loop that is repeated finds
  // most of its data in the same core's cache.
  void ParallelFor(size_t tasks, Body body);

  // Yields the core while `spare_one` holds. A spare core is not enough: the system may still wake
  // a thread on a busy one, and leave it waiting there for milliseconds.
  void GiveWay() const;

 private:
  // The next of every threads()-th task, alone on its cache line. One counter for all would move
  // between the cores at every task.
  struct alignas(128) Stripe {
    std::atomic<size_t> next = 0;
  };

  int UsableThreads() const;
  void Share(size_t first_task, size_t tasks, Body body);
  void Help(int worker);
  void RunTasks(int worker);

  const std::function<bool()> spare_one_;
  std::atomic<bool> claimed_ = false;  // A caller owns the helpers.
  std::atomic<uint32_t> loops_ = 0;    // Changes when there is a new loop, or at shutdown.
  std::atomic<bool> open_ = false;     // Helpers may join the current loop.
  std::atomic<uint32_t> inside_ = 0;   // Helpers that may be reading the current loop.
  std::atomic<bool> stopping_ = false;
  std::vector<Stripe> stripes_;
  size_t tasks_ = 0;
  const Body* body_ = nullptr;
  std::vector<std::thread> helpers_;
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_THREAD_POOL_H_
