#include "server/hosting/worker.h"

#include <pthread.h>

#include <utility>

namespace beliefnet::server {
namespace {

constexpr std::chrono::seconds kIdleLife(10);

}  // namespace

bool Worker::Post(Task task) {
  return Add([&] { ordinary_.push_back(std::move(task)); });
}

bool Worker::PostUrgent(Task task) { return PostAt(Clock::now(), std::move(task)); }

bool Worker::PostAt(Clock::time_point time, Task task) {
  return Add([&] { urgent_.emplace(time, std::move(task)); });
}

size_t Worker::backlog() const {
  const std::lock_guard lock(mutex_);
  return ordinary_.size();
}

void Worker::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  urgent_.clear();
}

bool Worker::Add(const std::function<void()>& insert) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  insert();
  if (!std::exchange(running_, true)) {
    if (thread_.joinable()) thread_.join();
    thread_ = std::thread([this] { Run(); });
  }
  changed_.notify_one();
  return true;
}

void Worker::Run() {
  pthread_setname_np(pthread_self(), name_);
  std::unique_lock lock(mutex_);
  for (bool idle = false;;) {
    if (Task task = TakeDueTask()) {
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      idle = false;
    } else if (stopping_ || (idle && urgent_.empty())) {
      running_ = false;
      return;
    } else {
      const Clock::time_point until =
          urgent_.empty() ? Clock::now() + kIdleLife : urgent_.begin()->first;
      idle = changed_.wait_until(lock, until) == std::cv_status::timeout;
    }
  }
}

Worker::Task Worker::TakeDueTask() {
  const bool urgent_is_due = !urgent_.empty() && urgent_.begin()->first <= Clock::now();
  if (urgent_is_due && (urgent_has_turn_ || ordinary_.empty())) {
    urgent_has_turn_ = false;
    return std::move(urgent_.extract(urgent_.begin()).mapped());
  }
  if (ordinary_.empty()) return nullptr;
  urgent_has_turn_ = true;
  Task task = std::move(ordinary_.front());
  ordinary_.pop_front();
  return task;
}

}  // namespace beliefnet::server
