#ifndef BELIEFNET_TESTS_SERVER_STORAGE_FAULTY_DISK_H_
#define BELIEFNET_TESTS_SERVER_STORAGE_FAULTY_DISK_H_

#include <cstdint>
#include <string>

namespace beliefnet::server {

enum class Fault {
  // Writes fail.
  kDiskFull,
  // Syncs fail.
  kFailedSync,
  // Everything fails. When a file is closed, a random part of its unsynced writes is dropped.
  kPowerLoss,
  // Syncs wait.
  kStall,
};

// The one seam for storage faults: while this exists, SQLite reaches its files through it. It must
// outlive every store that is opened meanwhile. Thread-safe.
class FaultyDisk {
 public:
  FaultyDisk();
  ~FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;

  // The fault strikes files whose path holds `path_part`, once they have had `after` more writes
  // and syncs, and lasts until Heal.
  void Inject(Fault fault, const std::string& path_part, uint64_t after = 0);
  void Heal();

  // Whether the fault has failed or stalled anything since Inject.
  bool struck() const;
  uint64_t syncs() const;
};

}  // namespace beliefnet::server

#endif  // BELIEFNET_TESTS_SERVER_STORAGE_FAULTY_DISK_H_
