#include "server/hosting/cpu_quota.h"

#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"

namespace beliefnet::server {
namespace {

namespace fs = std::filesystem;

// No quota is written as "max" in version 2 and as -1 in version 1.
std::optional<double> QuotaOf(const fs::path& group) {
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

}  // namespace

std::optional<double> CgroupCpuQuota(const std::string& root) {
  std::optional<double> tightest;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "number:controllers:path", with no controllers in version 2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const bool unified = fields[1].empty();
    if (!unified && !absl::c_linear_search(absl::StrSplit(fields[1], ','), "cpu")) continue;
    const fs::path mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // In a container the mount may be the group itself, which the last round reads.
    for (fs::path group = fs::path(fields[2]).relative_path();; group = group.parent_path()) {
      const std::optional<double> quota = QuotaOf(mount / group);
      if (quota && (!tightest || *quota < *tightest)) tightest = quota;
      if (group.empty()) break;
    }
  }
  return tightest;
}

int AvailableCpus() {
  cpu_set_t mask;
  const double cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                          ? CPU_COUNT(&mask)
                          : std::thread::hardware_concurrency();
  return std::max(1, static_cast<int>(std::min(cpus, CgroupCpuQuota().value_or(cpus))));
}

}  // namespace beliefnet::server
