#ifndef BELIEFNET_SERVER_HOSTING_CPU_QUOTA_H_
#define BELIEFNET_SERVER_HOSTING_CPU_QUOTA_H_

#include <optional>
#include <string>

namespace beliefnet::server {

// The tightest CPU quota, in CPUs, of this process's cgroup and those above it, version 1 or 2.
// `root` is put before /proc and /sys.
std::optional<double> CgroupCpuQuota(const std::string& root = "");

// The CPUs in the affinity mask, or the quota if that is less. The quota is rounded down: a thread
// that is throttled holds up every other thread of a training step.
int AvailableCpus();

}  // namespace beliefnet::server

#endif  // BELIEFNET_SERVER_HOSTING_CPU_QUOTA_H_
