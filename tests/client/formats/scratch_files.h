#ifndef BELIEFNET_TESTS_CLIENT_FORMATS_SCRATCH_FILES_H_
#define BELIEFNET_TESTS_CLIENT_FORMATS_SCRATCH_FILES_H_

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "beliefnet/v1/rows.pb.h"
#include "client/formats/row_reader.h"

namespace beliefnet::formats {

using Lines = std::vector<std::string>;

// Each row as "id=" if it has one, then its text or its entries ("3", "milk:2"), then "?name" for
// each unobserved feature. `names`, if any, stand in for ids.
Lines Describe(const v1::Rows& rows, const std::vector<std::string>& names = {});

// Gives each test a folder of its own.
class ScratchFiles : public testing::Test {
 protected:
  ScratchFiles();
  ~ScratchFiles() override;

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }
  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& content) const;

  // Describes all rows, reading three at a time, and keeps `features_` and `report_`.
  absl::StatusOr<Lines> ReadPaths(const std::vector<std::string>& paths,
                                  const InputOptions& options = {});
  // The rows of one new file, or a single line with the error.
  Lines Read(const std::string& name, const std::string& content, const InputOptions& options = {});
  // The message of the error that reading a new file gives, or "no error".
  std::string Error(const std::string& name, const std::string& content,
                    const InputOptions& options = {});

  FeatureInfo features_;
  ReadReport report_;

 private:
  std::string folder_;
};

}  // namespace beliefnet::formats

#endif  // BELIEFNET_TESTS_CLIENT_FORMATS_SCRATCH_FILES_H_
