#ifndef BELIEFNET_TESTS_SCRATCH_DIR_H_
#define BELIEFNET_TESTS_SCRATCH_DIR_H_

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace beliefnet {

// A new, empty folder that is removed with this object.
class ScratchDir {
 public:
  ScratchDir() : path_(std::filesystem::temp_directory_path() / "beliefnet-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  ~ScratchDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Writes a file, and the folders above it, and returns its path.
  std::string Write(const std::string& name, const std::string& contents) const {
    const std::filesystem::path file = *this / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
  }

 private:
  std::string path_;
};

}  // namespace beliefnet

#endif  // BELIEFNET_TESTS_SCRATCH_DIR_H_
