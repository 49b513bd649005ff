#ifndef BELIEFNET_SERVER_HOSTING_HOSTING_CONTEXT_H_
#define BELIEFNET_SERVER_HOSTING_HOSTING_CONTEXT_H_

#include <atomic>
#include <memory>
#include <mutex>

#include "core/base/thread_pool.h"
#include "server/hosting/clock.h"
#include "server/hosting/observer.h"
#include "server/hosting/options.h"
#include "server/storage/data_directory.h"

namespace beliefnet::server {

// What the models of one registry share.
struct HostingContext {
  const HostingOptions options;
  Observer& observer;
  // Null when nothing is stored.
  std::unique_ptr<DataDirectory> directory;
  ThreadPool pool;
  // Held while a checkpoint is loaded. Its bytes and its model are both in memory then, and all
  // models load when the server starts.
  std::mutex loading;
  // Until then a pool that would fill every core leaves one free.
  std::atomic<Clock::time_point> spare_core_until;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_HOSTING_CONTEXT_H_
