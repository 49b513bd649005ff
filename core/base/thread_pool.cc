#include "core/base/thread_pool.h"

#include <utility>

namespace beliefnet {
namespace {

// The loops of one training step follow each other within microseconds, less than it takes to
// wake a sleeping thread, so a waiter yields this many times before it sleeps.
constexpr int kYieldsBeforeSleep = 300;

uint32_t AwaitChange(const std::atomic<uint32_t>& value, uint32_t old) {
  for (int i = 0; i < kYieldsBeforeSleep && value == old; ++i) std::this_thread::yield();
  value.wait(old);
  return value;
}

// The next of every n-th task, alone on its cache line.
struct alignas(128) Stripe {
  std::atomic<size_t> next;
};

}  // namespace

ThreadPool::ThreadPool(int threads, std::function<bool()> spare_one)
    : spare_one_(std::move(spare_one)) {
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
  // A thread takes the tasks of its own stripe, and then helps with the others. One counter for all
  // would move between the cores' caches at every task.
  std::vector<Stripe> stripes(threads());
  for (size_t i = 0; i < stripes.size(); ++i) stripes[i].next = first_task + i;
  const auto take_stripes = [&stripes, tasks, body](size_t /*turn*/, int worker) {
    const size_t stride = stripes.size();
    for (size_t i = 0; i < stride; ++i) {
      std::atomic<size_t>& next = stripes[(worker + i) % stride].next;
      for (size_t task = 0; (task = next.fetch_add(stride)) < tasks;) body(task, worker);
    }
  };
  const Body turn = take_stripes;
  body_ = &turn;
  tasks_ = stripes.size();
  next_task_ = 0;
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
  for (size_t task = next_task_++; task < tasks_; task = next_task_++) (*body_)(task, worker);
}

}  // namespace beliefnet
