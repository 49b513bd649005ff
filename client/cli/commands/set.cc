#include <map>

#include "client/cli/commands/commands.h"
#include "client/cli/model_flags.h"
#include "client/cli/model_summary.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {

absl::Status Set(CommandLine& line) {
  SessionFlags where(line);
  v1::Settings settings;
  std::map<std::string, std::string> labels;
  OutputFormat format = OutputFormat::kTable;
  line.OptionHandler(
      "--label CAUSE=TEXT",
      [&](const std::string& text) {
        ASSIGN_OR_RETURN(const auto label, SplitAssignment(text));
        labels[label.first] = label.second;
        return absl::OkStatus();
      },
      "Label a cause; no TEXT removes the label. May be repeated");
  DeclareSettings(line, settings);
  line.Action(
      "--automatic-updates", [&] { settings.set_manual_updates(false); }, "Undo --manual-updates");
  line.Action(
      "--pause", [&] { settings.set_paused(true); }, "Refuse training; queries go on");
  line.Action(
      "--resume", [&] { settings.set_paused(false); }, "Undo --pause");
  DeclareJson(line, format);
  RETURN_IF_ERROR(line.Parse({
      "topics.bnet --label cause_3=Spaceflight",
      "tickets --server 127.0.0.1:50051 --half-life 50000",
  }));
  if (labels.empty() && settings.ByteSizeLong() == 0) {
    return absl::InvalidArgumentError("give a setting or a --label to change");
  }
  ASSIGN_OR_RETURN(const Session session, Session::OpenToChange(where));
  ASSIGN_OR_RETURN(const v1::Model model,
                   session.client().UpdateModel(session.id(), settings, labels));
  RETURN_IF_ERROR(session.Save());
  return PrintModel(model, format);
}

}  // namespace beliefnet::cli
