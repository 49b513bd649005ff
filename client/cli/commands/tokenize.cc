#include "absl/strings/str_join.h"
#include "client/cli/commands/commands.h"
#include "client/cli/input.h"
#include "client/cli/json.h"
#include "client/cli/model_flags.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "core/base/status_macros.h"

namespace beliefnet::cli {
namespace {

absl::Status PrintTokens(const Session& session, v1::TokenizeRequest request, const v1::Rows& rows,
                         OutputFormat format) {
  if (!rows.has_text()) {
    return absl::InvalidArgumentError("the input holds features already, and no text to split");
  }
  *request.mutable_texts() = rows.text().rows();
  ASSIGN_OR_RETURN(const auto response, session.client().Tokenize(std::move(request)));
  std::string text;
  for (const v1::TokenRow& row : response.rows()) {
    text += format == OutputFormat::kJson
                ? JsonObject().AddJson("tokens", JsonArrayOf(row.tokens())).Text()
                : Printable(absl::StrJoin(row.tokens(), " "));
    text += '\n';
  }
  return Print(text);
}

}  // namespace

absl::Status Tokenize(CommandLine& line) {
  constexpr size_t kBatchRows = 16384;
  SessionFlags where(line, SessionFlags::Model::kNone);
  InputFlags input_flags(line);
  std::vector<std::string> paths;
  std::optional<std::string> text;
  TokenizerFlags tokenizer;
  v1::TokenizeRequest request;
  OutputFormat format = OutputFormat::kTable;
  line.Arguments("INPUT", paths, "Files, folders, or - for standard input", /*required=*/false);
  line.Option("--text TEXT", text, "A text to split, instead of INPUT");
  line.Option("--model MODEL", where.model, "Use this model's tokeniser, not the options below");
  tokenizer.Declare(line);
  DeclareJson(line, format);
  RETURN_IF_ERROR(
      line.Parse({"--text \"The Café's Wi-Fi is down\"", "tickets.txt --model topics.bnet"}));
  if (paths.empty() != text.has_value())
    return absl::InvalidArgumentError("give either INPUT or --text");
  if (tokenizer.any()) RETURN_IF_ERROR(tokenizer.Apply(*request.mutable_tokenizer()));
  const bool has_model = !where.model.empty();
  if (has_model && request.has_tokenizer()) {
    return absl::InvalidArgumentError(
        "a --model has its own tokeniser, which options cannot change");
  }
  ASSIGN_OR_RETURN(const Session session,
                   has_model ? Session::OpenToRead(where) : Session::Connect(where));
  if (has_model) request.set_model(session.id());
  if (text.has_value()) return PrintTokens(session, request, client::TextRows({*text}), format);
  ASSIGN_OR_RETURN(Input input, Input::Open(session, paths, input_flags));
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<v1::Rows> rows, input.ReadRaw(kBatchRows));
    if (!rows.has_value()) return absl::OkStatus();
    if (client::RowCount(*rows) > 0) RETURN_IF_ERROR(PrintTokens(session, request, *rows, format));
  }
}

}  // namespace beliefnet::cli
