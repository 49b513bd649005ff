#ifndef BELIEFNET_CLIENT_CLI_POSTERIOR_PRINTER_H_
#define BELIEFNET_CLIENT_CLI_POSTERIOR_PRINTER_H_

#include <memory>

#include "absl/status/status.h"
#include "beliefnet/v1/query_service.pb.h"
#include "client/cli/model_summary.h"
#include "client/cli/output.h"

namespace beliefnet::cli {

// Prints the answers of `infer` as they come: something for every row, in order.
class PosteriorPrinter {
 public:
  // `causes` are the model's, and must outlive the printer. It adjusts `options` to ask for what
  // the format shows. For `one_case`, a table for people ranks more causes and says more of each.
  static std::unique_ptr<PosteriorPrinter> Create(OutputFormat format, const Causes& causes,
                                                  bool one_case, v1::InferOptions& options);
  virtual ~PosteriorPrinter() = default;

  virtual absl::Status Print(const v1::InferResponse& response) = 0;
};

}  // namespace beliefnet::cli

#endif  // BELIEFNET_CLIENT_CLI_POSTERIOR_PRINTER_H_
