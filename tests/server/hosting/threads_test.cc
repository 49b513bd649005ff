#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>

#include "server/hosting/cpu_quota.h"
#include "server/hosting/worker.h"
#include "tests/scratch_dir.h"

namespace beliefnet::server {
namespace {

TEST(Worker, UrgentTasksTakeTurnsAndStopDropsOnlyTimers) {
  std::string order;
  std::promise<void> started;
  std::promise<void> queued;
  Worker worker("test");
  worker.Post([&] {
    started.set_value();
    queued.get_future().wait();
  });
  started.get_future().wait();
  for (const char task : {'a', 'b', 'c'}) worker.Post([&, task] { order += task; });
  for (const char task : {'X', 'Y'}) worker.PostUrgent([&, task] { order += task; });
  worker.PostAt(SecondsFromNow(3600), [&] { order += '!'; });
  EXPECT_EQ(worker.backlog(), 3);
  queued.set_value();
  worker.Stop();
  EXPECT_EQ(order, "XaYbc");
  EXPECT_FALSE(worker.Post([] {}));
}

TEST(Worker, ATimerWaitsForItsTime) {
  Worker worker("test");
  std::promise<Clock::time_point> rang;
  const Clock::time_point due = SecondsFromNow(0.02);
  worker.PostAt(due, [&] { rang.set_value(Clock::now()); });
  EXPECT_GE(rang.get_future().get(), due);
  worker.Stop();
}

TEST(CpuQuota, IsTheTightestOfAVersion2GroupAndItsAncestors) {
  const ScratchDir root;
  root.Write("proc/self/cgroup", "0::/pods/one/server\n");
  root.Write("sys/fs/cgroup/pods/one/server/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/pods/one/cpu.max", "250000 100000\n");
  root.Write("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 2.5);
}

TEST(CpuQuota, ReadsAVersion1GroupThatIsMountedAsTheRoot) {
  const ScratchDir root;
  root.Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 0.5);
}

}  // namespace
}  // namespace beliefnet::server
