#ifndef BELIEFNET_SERVER_HOSTING_WORKER_H_
#define BELIEFNET_SERVER_HOSTING_WORKER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "server/hosting/clock.h"

namespace beliefnet::server {

// Runs tasks one at a time on a thread that exists only while there is work, so that idle models
// cost no threads. Thread-safe.
class Worker {
 public:
  using Task = std::function<void()>;

  // `name` shows in debuggers and profiles. It has at most 15 characters and outlives the worker.
  explicit Worker(const char* name) : name_(name) {}
  ~Worker() { Stop(); }

  // After Stop has begun, the three drop the task and return false.
  bool Post(Task task);
  // Urgent tasks take turns with the others, so neither kind can hold up the other for long.
  bool PostUrgent(Task task);
  // The task becomes an urgent one at `time`.
  bool PostAt(Clock::time_point time, Task task);

  // Tasks from Post that have not started.
  size_t backlog() const;

  // Runs the tasks that are due and drops the rest. One thread calls it, and not from a task.
  void Stop();

 private:
  bool Add(const std::function<void()>& insert);
  void Run();
  Task TakeDueTask();

  const char* const name_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> ordinary_;
  std::multimap<Clock::time_point, Task> urgent_;
  bool urgent_has_turn_ = true;
  bool running_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_WORKER_H_
