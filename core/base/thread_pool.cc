#include "core/base/thread_pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace beliefnet {
namespace {

// The loops of one training step follow each other within microseconds, less than it takes to
// wake a sleeping thread, so a waiter yields this many times before it sleeps.
constexpr int kYieldsBeforeSleep = 300;
constexpr std::chrono::milliseconds kQuickQueryTime(1);

uint32_t AwaitChange(const std::atomic<uint32_t>& value, uint32_t old) {
  for (int i = 0; i < kYieldsBeforeSleep && value == old; ++i) std::this_thread::yield();
  value.wait(old);
  return value;
}

}  // namespace

ThreadPool::ThreadPool(int threads, std::function<bool()> spare_one)
    : spare_one_(std::move(spare_one)), stripes_(std::max(threads, 1)) {
  for (int worker = 1; worker < threads; ++worker) {
    helpers_.emplace_back([this, worker] { Help(worker); });
  }
}

ThreadPool::~ThreadPool() {
  stopping_ = true;
  ++loops_;
  loops_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

int ThreadPool::UsableThreads() const { return threads() - (spare_one_ && spare_one_() ? 1 : 0); }

void ThreadPool::GiveWay() const {
  if (UsableThreads() == threads()) return;
  // A busy neighbour keeps the core for a whole time slice. Going on for as long as such a yield
  // took leaves this thread half of its fair share.
  thread_local std::chrono::steady_clock::time_point not_before;
  const auto start = std::chrono::steady_clock::now();
  if (start < not_before) return;
  std::this_thread::yield();
  const auto end = std::chrono::steady_clock::now();
  if (end - start > kQuickQueryTime) not_before = end + (end - start);
}

void ThreadPool::ParallelFor(size_t tasks, Body body) {
  for (size_t task = 0; task < tasks; ++task) {
    if (task + 1 < tasks && !helpers_.empty() && UsableThreads() > 1 && !claimed_.exchange(true)) {
      Share(task, tasks, body);
      claimed_ = false;
      return;
    }
    body(task, 0);
  }
}

void ThreadPool::Share(size_t first_task, size_t tasks, Body body) {
  for (size_t i = 0; i < stripes_.size(); ++i) {
    stripes_[i].next.store(first_task + i, std::memory_order_relaxed);
  }
  tasks_ = tasks;
  body_ = &body;
  open_ = true;
  ++loops_;
  loops_.notify_all();
  RunTasks(0);
  // Only helpers that joined are awaited: one that the system has not scheduled costs nothing.
  open_ = false;
  for (uint32_t inside = inside_; inside != 0;) inside = AwaitChange(inside_, inside);
}

void ThreadPool::Help(int worker) {
  for (uint32_t seen = 0; !stopping_; seen = AwaitChange(loops_, seen)) {
    ++inside_;
    if (open_ && worker < UsableThreads()) RunTasks(worker);
    --inside_;
    inside_.notify_one();
  }
}

void ThreadPool::RunTasks(int worker) {
  const size_t stride = stripes_.size();
  const size_t tasks = tasks_;
  const Body body = *body_;
  for (size_t i = 0; i < stride; ++i) {
    std::atomic<size_t>& next = stripes_[(worker + i) % stride].next;
    for (size_t task = 0; (task = next.fetch_add(stride)) < tasks;) body(task, worker);
  }
}

}  // namespace beliefnet
