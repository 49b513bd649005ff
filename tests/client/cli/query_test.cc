// The subcommands that ask, mostly of a graph small enough to work out by hand.

#include <cmath>

#include "tests/client/cli/shell.h"
#include "tests/eventually.h"

namespace beliefnet::cli {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// P(flu = `flu`, fever, no cough, no sneeze) in the clinic, summed over cold.
double OnlyFever(bool flu) {
  const double fever = 1 - 0.99 * (flu ? 0.1 : 1);
  const double quiet = 0.98 * (flu ? 0.3 : 1) * 0.95 * (0.8 + 0.2 * 0.5 * 0.2);
  return (flu ? 0.1 : 0.9) * fever * quiet;
}

class QueryTest : public ShellTest {
 protected:
  QueryTest() { CreateClinic(); }

  double Posterior(const std::string& options, const std::string& cause) {
    return Json("beliefnet infer clinic.bnet " + options).at("posteriors").at(cause);
  }
};

TEST_F(QueryTest, ACaseLeavesOtherFindingsUnobservedUnlessTold) {
  const double flu_and_fever = 0.1 * (1 - 0.99 * 0.1);
  EXPECT_NEAR(Posterior("--present fever", "flu"), flu_and_fever / (flu_and_fever + 0.009), 1e-4);
  EXPECT_NEAR(Posterior("--present fever", "cold"), 0.2, 1e-4);
  const double only_fever = OnlyFever(true) / (OnlyFever(true) + OnlyFever(false));
  EXPECT_NEAR(Posterior("--present fever --unlisted absent", "flu"), only_fever, 1e-4);
  EXPECT_NEAR(Posterior("--present fever --absent 'cough, sneeze'", "flu"), only_fever, 1e-4);
  EXPECT_NEAR(Posterior("--text Fever!", "flu"), only_fever, 1e-4);
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet --present fevre", 2, "fevre"));
}

TEST_F(QueryTest, ACaseRanksCausesWithTheirEvidence) {
  EXPECT_THAT(Out("beliefnet infer clinic.bnet --present fever"),
              StartsWith("cause   prior  posterior  explains\nflu    0.1000     0.9092  fever"));
}

TEST_F(QueryTest, EveryRowGetsAnAnswerInOrderEvenABadOne) {
  Write("cases.svm", "0 1:1\n0\n0 9:1\n0 3:1\n");
  const Result result = Run("beliefnet infer clinic.bnet cases.svm --csv | cut -d, -f1");
  EXPECT_EQ(result.out, "id\n1\n2\n3\n4\n");
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet cases.svm", 9, "row \"3\": feature id 8"));
  const auto lines =
      JsonLines("beliefnet infer clinic.bnet cases.svm --skip-bad-rows --method variational");
  ASSERT_EQ(lines.size(), 4);
  EXPECT_EQ(lines[1].at("posteriors").size(), 2);
  EXPECT_EQ(lines[1].at("empty"), true);
  EXPECT_TRUE(lines[2].contains("error"));
  EXPECT_GT(lines[3].at("posteriors").at("cold"), 0.5);
}

TEST_F(QueryTest, NoRowsGetNoAnswersAndABadLineIsNamed) {
  EXPECT_EQ(Out("beliefnet infer clinic.bnet - --format text --csv"), "id,flu,cold\n");
  Write("bad.svm", "0 x:y\n");
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet bad.svm", 2, "bad.svm:1"));
}

TEST_F(QueryTest, FiltersAndEvidenceShapeTheAnswer) {
  Write("cases.txt", "fever cough\nsneeze\n");
  const auto lines =
      JsonLines("beliefnet infer clinic.bnet cases.txt --top 1 --explain --anomaly --predict 1");
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].at("posteriors").size(), 1);
  EXPECT_GT(lines[0].at("explains").at("flu").at("fever"), 0.9);
  EXPECT_GT(lines[1].at("anomaly"), 0);
  EXPECT_TRUE(lines[1].at("predictions").contains("cough"));
}

TEST_F(QueryTest, APipeIsAnsweredWhileItIsOpen) {
  Job job(folder_, "exec beliefnet infer clinic.bnet - --format text --json");
  job.Feed("fever\n");
  EXPECT_TRUE(Eventually([&] { return job.Output().out.ends_with("}\n"); }));
  EXPECT_EQ(job.CloseAndWait().code, 0);
}

TEST_F(QueryTest, EvaluateGivesTheLikelihood) {
  Write("cases.txt", "fever\nfever\n");
  const nlohmann::json score = Json("beliefnet evaluate clinic.bnet cases.txt --estimator exact");
  const double probability = OnlyFever(true) + OnlyFever(false);
  EXPECT_EQ(score.at("rows"), 2);
  EXPECT_EQ(score.at("estimator"), "exact");
  EXPECT_NEAR(score.at("log_likelihood"), std::log(probability), 1e-4);
  EXPECT_NEAR(score.at("perplexity"), 1 / probability, 1e-2);
  EXPECT_THAT(Out("beliefnet evaluate clinic.bnet cases.txt"), HasSubstr("frequencies only"));
}

TEST_F(QueryTest, HeldOutRowsMustPairUp) {
  Write("train.svm", Corpus(50, 1).Svmlight());
  Write("two.svm", "0 1:2\n0 7:1\n");
  Write("held.svm", "0 2:3\n0 8:1\n");
  Out("beliefnet train m.bnet train.svm --likelihood softmax --layers 4 --epochs 2");
  EXPECT_EQ(Json("beliefnet evaluate m.bnet two.svm --heldout held.svm").at("tokens"), 4);
  EXPECT_TRUE(Fails("beliefnet evaluate m.bnet two.svm --heldout train.svm", 2, "more rows"));
  EXPECT_TRUE(Fails("beliefnet evaluate m.bnet train.svm --heldout two.svm", 2, "fewer rows"));
}

TEST_F(QueryTest, AnExportedGraphMakesTheSameModel) {
  Write("more.csv", "parent,child,probability\ncold,fever,0.25\n");
  Write("fewer.csv", "parent,child\nflu,cough\n");
  Out("beliefnet edit clinic.bnet --edges more.csv --remove-edges fewer.csv");
  Out("beliefnet export clinic.bnet --to a");
  Out("beliefnet train copy.bnet --edges a/edges.csv --nodes a/nodes.csv --epochs 0");
  EXPECT_THAT(Read("a/nodes.csv"), StartsWith("name,role,leak\nfever,observed,"));
  EXPECT_THAT(Read("a/edges.csv"), HasSubstr("cold,fever,0.2"));
  EXPECT_THAT(Read("a/edges.csv"), Not(HasSubstr("flu,cough")));
  EXPECT_NEAR(Json("beliefnet infer copy.bnet --present fever").at("posteriors").at("cold"),
              Posterior("--present fever", "cold"), 1e-6);
  EXPECT_TRUE(Fails("beliefnet train copy.bnet --edges edges.csv --epochs 0", 2, "other edges"));
}

TEST_F(QueryTest, AnExportKeepsLocksAndNamesALikelihoodOfCounts) {
  Write("lock.csv", "parent,child,probability,locked\ncold,sneeze,0.5,true\n");
  Out("beliefnet export clinic.bnet --to a; beliefnet edit clinic.bnet --edges lock.csv");
  Out("beliefnet export clinic.bnet --to b");
  EXPECT_THAT(Read("a/edges.csv"), StartsWith("parent,child,probability\n"));
  EXPECT_THAT(Read("b/edges.csv"), StartsWith("parent,child,probability,locked\n"));
  EXPECT_EQ(Out("wc -l < a/edges.csv"), Out("wc -l < b/edges.csv"));

  Write("train.txt", Corpus(50, 1).Text());
  Out("beliefnet train m.bnet train.txt --likelihood negative-binomial --layers 2 --epochs 1 "
      "--set sbn.dispersion=2.5");
  EXPECT_THAT(Out("beliefnet show m.bnet | grep dispersion"), HasSubstr("2.5"));
  EXPECT_THAT(Run("beliefnet export m.bnet --to c").err,
              HasSubstr("--likelihood negative_binomial --set sbn.dispersion=2.5"));
}

TEST_F(QueryTest, UsersTextStaysText) {
  Write("odd.csv",
        "parent,child\n=1+1,</script><script>alert(1)\n=1+1,\"a\"\"b\\\"\n=1+1,\x1b[2Jx\n"
        "=1+1,\"x,y\"\n");
  Out("beliefnet create odd.bnet --edges odd.csv; beliefnet export odd.bnet --to odd");
  Out("beliefnet report odd.bnet --to odd.html");
  EXPECT_THAT(Read("odd.html"), Not(HasSubstr("<script>alert")));
  EXPECT_THAT(Read("odd.html"), HasSubstr("\\u003cscript>alert"));
  EXPECT_THAT(Read("odd/graph.dot"), HasSubstr(R"(label="a\"b\\")"));
  EXPECT_THAT(Out("beliefnet topics odd.bnet --csv"), HasSubstr("'=1+1"));
  EXPECT_THAT(Out("beliefnet infer odd.bnet --present 'x\\,y' --csv"), HasSubstr("'=1+1"));
  EXPECT_THAT(Out("beliefnet topics odd.bnet"), Not(HasSubstr("\x1b")));
}

TEST_F(QueryTest, TheReportHoldsExamplesAndImages) {
  Write("cases.txt", "a fever and a cough\nsneeze\n");
  Out("beliefnet report clinic.bnet cases.txt --image-shape 1x3 --to report.html");
  EXPECT_THAT(Read("report.html"), HasSubstr("a fever and a cough"));
  EXPECT_THAT(Read("report.html"), HasSubstr(R"("flu":[0.9,0.7,0])"));
  EXPECT_TRUE(Fails("beliefnet report clinic.bnet --image-shape 1x2 --to r.html", 2, "3 features"));
}

TEST_F(QueryTest, ABrowserSearchesTheReportAndRunsNoneOfItsText) {
  if (Run("command -v chromium").code != 0) GTEST_SKIP() << "chromium is not installed";
  Write("cases.txt", "sneeze </script><img src=x onerror=alert(1)>\n");
  Out("beliefnet set clinic.bnet --label 'cold=<b>chill</b>'");
  Out("beliefnet report clinic.bnet cases.txt --to report.html");
  const std::string page = Out(
      "HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
      "--disable-background-networking --disable-component-update --user-data-dir=profile "
      "$([ $(id -u) = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/report.html#SNEEZE\"");
  EXPECT_THAT(page, HasSubstr(">1 of 2 causes<"));
  EXPECT_THAT(page, HasSubstr("&lt;b&gt;chill&lt;/b&gt; (cold)"));
  EXPECT_THAT(page, HasSubstr("sneeze &lt;/script&gt;&lt;img"));
  EXPECT_THAT(page, Not(HasSubstr("<img")));
}

TEST_F(QueryTest, LabelsSamplesAndNeighbours) {
  Out("beliefnet set clinic.bnet --label 'flu=Influenza, type A'");
  EXPECT_THAT(Out("beliefnet topics clinic.bnet"), HasSubstr("flu (Influenza, type A)"));
  int colds = 0;
  for (const nlohmann::json& row : JsonLines("beliefnet sample clinic.bnet --rows 1000")) {
    colds += std::count(row.at("causes").begin(), row.at("causes").end(), "cold");
  }
  EXPECT_NEAR(colds, 200, 50);
  EXPECT_THAT(Out("beliefnet neighbours clinic.bnet fever --csv"),
              StartsWith("feature,cosine\ncough,"));
}

TEST_F(QueryTest, EverySubcommandHasHelpWithAnExample) {
  std::istringstream names(Out("beliefnet --help | awk '/^  [a-z]+  / {print $1}'"));
  int count = 0;
  for (std::string name; names >> name; ++count) {
    EXPECT_THAT(Out("beliefnet help " + name), HasSubstr("Examples:\n  beliefnet " + name + " "));
  }
  EXPECT_GT(count, 20);
}

TEST_F(QueryTest, MistakesHaveTheirExitCodes) {
  EXPECT_TRUE(Fails("beliefnet trian", 2, "not a subcommand"));
  EXPECT_TRUE(Fails("beliefnet topics clinic.bnet --tpo 3", 2, "--tpo"));
  EXPECT_TRUE(Fails("beliefnet topics absent.bnet", 3, "absent.bnet"));
  EXPECT_TRUE(Fails("beliefnet list", 2, "--server"));
  EXPECT_TRUE(Fails("beliefnet topics clinic.bnet --layer 2", 2, "has 1 layer"));
  EXPECT_TRUE(Fails("beliefnet create new.bnet; beliefnet topics new.bnet", 4, "warm"));
  EXPECT_TRUE(
      Fails("head -c 100 clinic.bnet > cut.bnet; beliefnet topics cut.bnet", 8, "cut.bnet"));
  EXPECT_TRUE(Fails("beliefnet topics clinic.bnet > /dev/full", 8, "cannot write"));
  EXPECT_TRUE(Fails("beliefnet report clinic.bnet --to no-folder/r.html", 8, "no-folder"));
  EXPECT_TRUE(Fails("beliefnet export clinic.bnet --to edges.csv/graph", 8, "cannot write"));
  EXPECT_TRUE(Fails("beliefnet create other.bnet --token-file token", 2, "--server"));
}

}  // namespace
}  // namespace beliefnet::cli
