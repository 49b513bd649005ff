#ifndef BELIEFNET_CORE_BASE_WORK_CONTEXT_H_
#define BELIEFNET_CORE_BASE_WORK_CONTEXT_H_

#include <cstddef>
#include <functional>

#include "absl/status/status.h"
#include "core/base/thread_pool.h"

namespace beliefnet {

// Where a piece of work runs, and whether its result is still wanted. The default runs on the
// calling thread and is never cancelled.
struct WorkContext {
  ThreadPool* pool = nullptr;
  // Thread-safe and stays true once true. Queries poll it about every millisecond of work.
  std::function<bool()> is_cancelled;
  // Training, which gives way to quick queries.
  bool background = false;

  int threads() const { return pool == nullptr ? 1 : pool->threads(); }
  bool Cancelled() const { return is_cancelled && is_cancelled(); }
  absl::Status CheckCancelled() const {
    return Cancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

  // See ThreadPool::GiveWay. Each task of a loop ends with it, and a long one calls it meanwhile.
  void GiveWay() const {
    if (background && pool != nullptr) pool->GiveWay();
  }

  // See ThreadPool::ParallelFor.
  void ParallelFor(size_t tasks, ThreadPool::Body body) const {
    if (pool == nullptr) {
      for (size_t task = 0; task < tasks; ++task) body(task, 0);
      return;
    }
    pool->ParallelFor(tasks, [&](size_t task, int worker) {
      body(task, worker);
      GiveWay();
    });
  }
};

}  // namespace beliefnet

#endif  // BELIEFNET_CORE_BASE_WORK_CONTEXT_H_
