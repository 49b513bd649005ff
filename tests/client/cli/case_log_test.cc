// Refining a hand-made graph from logs, as people keep them.

#include <cmath>

#include "tests/client/cli/shell.h"

namespace beliefnet::cli {
namespace {

using testing::HasSubstr;

class CaseLogTest : public ShellTest {
 protected:
  CaseLogTest() { CreateClinic(); }

  // `header`, and then `rows` a hundred times.
  void WriteLog(const std::string& name, std::string header, const std::string& rows) {
    for (int i = 0; i < 100; ++i) header += rows;
    Write(name, header);
  }

  double Prior(const std::string& cause, const std::string& model = "clinic.bnet") {
    return Json("beliefnet infer " + model + " --json").at("posteriors").at(cause);
  }

  nlohmann::json Posteriors(const std::string& arguments) {
    return Json("beliefnet infer --json " + arguments).at("posteriors");
  }

  testing::AssertionResult Agree(const std::string& arguments, const std::string& reference) {
    const nlohmann::json found = Posteriors(arguments);
    const nlohmann::json expected = Posteriors(reference);
    for (const auto& [cause, probability] : expected.items()) {
      if (std::abs(found.at(cause).get<double>() - probability.get<double>()) > 1e-5) {
        return testing::AssertionFailure() << found << " is not " << expected;
      }
    }
    return testing::AssertionSuccess();
  }
};

TEST_F(CaseLogTest, AColumnOrItemThatNamesACauseIsEvidenceOnIt) {
  // The symptoms alone would put every fever down to flu.
  WriteLog("log.csv", "FLU,Fever,cough,sneeze\n", "0,1,0,0\n0,1,0,0\n0,1,0,0\n1,1,1,0\n");
  Out("beliefnet train new.bnet log.csv --edges edges.csv --nodes nodes.csv --epochs 20");
  EXPECT_NEAR(Prior("flu", "new.bnet"), 0.25, 0.01);
  Write("case.baskets", "cold,fever\n");
  EXPECT_EQ(Json("beliefnet infer clinic.bnet case.baskets --json").at("posteriors").at("cold"), 1);
  Out("beliefnet train clinic.bnet log.csv --epochs 20");
  EXPECT_NEAR(Prior("flu"), 0.25, 0.01);
}

TEST_F(CaseLogTest, AFeatureWithoutAColumnNeedsAWordFromTheUser) {
  const std::string before = Read("clinic.bnet");
  WriteLog("log.csv", "fevre,cough,sneeze\n", "1,1,0\n0,0,1\n");
  const Result result = Run("beliefnet train clinic.bnet log.csv");
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("no node for the column \"fevre\""));
  EXPECT_THAT(result.err, HasSubstr("no column for the model's feature \"fever\""));
  EXPECT_TRUE(Read("clinic.bnet") == before);

  Write("case.csv", "cough,sneeze\n1,0\n");
  const auto flu = [&](const std::string& options) {
    return Json("beliefnet infer clinic.bnet --json " + options).at("posteriors").at("flu");
  };
  EXPECT_EQ(flu("case.csv --unlisted unobserved"), flu("--present cough --absent sneeze"));
  EXPECT_EQ(flu("case.csv --unlisted absent"), flu("--present cough --absent sneeze,fever"));
}

TEST_F(CaseLogTest, EvidenceInOptionsJoinsThatOfTheRowsAndFillsInBlanks) {
  Write("case.baskets", "cold,cough\n");
  EXPECT_TRUE(Agree("clinic.bnet case.baskets --present fever",
                    "clinic.bnet --present cold,cough,fever --absent sneeze"));
  Write("case.csv", "fever,cough,sneeze\n,1,0\n");
  EXPECT_TRUE(Agree("clinic.bnet case.csv --absent cold",
                    "clinic.bnet --present cough --absent sneeze,cold"));
  const std::string filled = "clinic.bnet --present cough,fever --absent sneeze";
  EXPECT_TRUE(Agree("clinic.bnet case.csv --present Fever", filled));
  Write("part.csv", "cough,sneeze\n1,0\n");
  EXPECT_TRUE(Agree("clinic.bnet part.csv --unlisted unobserved --present fever", filled));
}

TEST_F(CaseLogTest, ACaseMeansTheSameInEveryKindOfMatrix) {
  const std::string expected = "clinic.bnet --present cough --absent sneeze";
  Write("bare.matrix", "NA,1,0\n");
  EXPECT_TRUE(Agree("clinic.bnet bare.matrix", expected));
  EXPECT_TRUE(Agree("clinic.bnet bare.matrix --index-base 0", expected));
  Write("two.vocab", "sneeze\ncough\n");
  Write("two.matrix", "0,1\n");
  EXPECT_TRUE(Agree("clinic.bnet two.matrix --vocab two.vocab --unlisted unobserved", expected));
  Write("more.csv", "fever,temperature,cough,sneeze\n,,1,0\n");
  EXPECT_TRUE(Agree("clinic.bnet more.csv", expected));

  Write("cause.vocab", "fever\ncough\nsneeze\ncold\n");
  Write("cause.matrix", "NA,1,0,0\n");
  EXPECT_TRUE(Agree("clinic.bnet cause.matrix --vocab cause.vocab", expected + ",cold"));
  EXPECT_TRUE(Agree("clinic.bnet cause.matrix --vocab cause.vocab --unlisted unobserved",
                    expected + ",cold"));
}

TEST_F(CaseLogTest, AMatrixWithoutAHeaderMustHaveTheModelsWidth) {
  Write("numbered.matrix", "1,0,1,0\n");
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet numbered.matrix", 2, "4 columns and the model 3"));
  EXPECT_TRUE(Agree("clinic.bnet numbered.matrix --id-column 1",
                    "clinic.bnet --present cough --absent fever,sneeze"));
  Write("short.matrix", "0,1\n");
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet short.matrix", 2, "--unlisted"));
  EXPECT_TRUE(Agree("clinic.bnet short.matrix --unlisted unobserved",
                    "clinic.bnet --present cough --absent fever"));
}

TEST_F(CaseLogTest, AnOpenVocabularyTakesCasesAsAFixedOneDoes) {
  WriteLog("log.baskets", "", "fever,cough,ache\nsneeze,sniffle,tears\nfever,ache\n");
  Out("beliefnet train open.bnet log.baskets --format baskets --layers 2 --epochs 3");
  Write("case.csv", "fever,sneeze,cause_1,rash\n1,0,1,NA\n");
  EXPECT_TRUE(Agree("open.bnet case.csv --unlisted unobserved",
                    "open.bnet --present fever,cause_1 --absent sneeze"));
  EXPECT_TRUE(Agree("open.bnet case.csv", "open.bnet --present fever,cause_1 --unlisted absent"));

  WriteLog("gaps.csv", "fever,cough,sneeze\n", "1,,0\n0,1,\n,0,1\n");
  Out("beliefnet create empty.bnet && beliefnet train empty.bnet gaps.csv --epochs 1");
  EXPECT_EQ(Json("beliefnet show empty.bnet --json").at("rows_seen"), 300);
}

TEST_F(CaseLogTest, AFeatureThatIsNeverObservedKeepsItsLeak) {
  WriteLog("log.csv", "fever,cough,sneeze\n", "1,1,\n0,0,\n0,1,\n");
  for (const std::string options : {"", " --unlisted unobserved"}) {
    Out("cp clinic.bnet m.bnet && beliefnet train m.bnet log.csv --epochs 200" + options);
    const std::string leak =
        Out("beliefnet export m.bnet --to m && grep ^sneeze m/nodes.csv | cut -d, -f3");
    EXPECT_NEAR(std::stod(leak), 0.05, 0.001);
  }
}

TEST_F(CaseLogTest, AFeatureThatIsNoLongerObservedKeepsItsLearnedEdges) {
  const std::string header = "a,b,c,x,y,z\n";
  WriteLog("full.csv", header, "1,1,1,0,0,0\n0,1,1,0,0,0\n0,0,0,1,1,1\n0,0,0,0,0,0\n0,0,0,0,0,0\n");
  WriteLog("gaps.csv", header, ",1,1,0,0,0\n,0,0,1,1,1\n,0,0,0,0,0\n");
  Out("beliefnet train m.bnet full.csv --epochs 20");
  const auto chance_of_a = [&] {
    const nlohmann::json answer =
        Json("beliefnet infer m.bnet --present b,c --absent x,y,z --predict 1 --json");
    return answer.at("predictions").at("a").get<double>();
  };
  const double before = chance_of_a();
  EXPECT_NEAR(before, 0.5, 0.1);
  Out("beliefnet train m.bnet gaps.csv --epochs 200 --no-early-stop");
  EXPECT_NEAR(chance_of_a(), before, 0.03);
}

TEST_F(CaseLogTest, ATopicNamedLikeAWordLeavesThatWordAlone) {
  WriteLog("log.baskets", "", "fever,cough,ache\nsneeze,sniffle,tears\nfever,ache\n");
  Write("seeds.txt", "fever: fever\nSneeze: sneeze\n");
  Out("beliefnet train m.bnet log.baskets --seed-words seeds.txt --layers 3 --epochs 3");
  EXPECT_TRUE(Agree("m.bnet --present COUGH", "m.bnet --present cough"));
  Write("case.csv", "fever,cough,sneeze\n,1,0\n");
  const auto anomaly = [&](const std::string& name) {
    return Json("beliefnet infer m.bnet case.csv --anomaly --json --present " + name).at("anomaly");
  };
  EXPECT_EQ(anomaly("fever"), anomaly("'fever (cause)'"));
  EXPECT_THAT(Out("beliefnet set m.bnet --label 'fever (cause)=hot' && beliefnet topics m.bnet"),
              HasSubstr("hot"));
}

TEST_F(CaseLogTest, TheReportShowsOnlyWhatIsPresent) {
  Write("case.csv", "fever,cough,sneeze\n1,1,0\n");
  Write("case.matrix", "1,1,0\n");
  for (const std::string file : {"case.csv", "case.matrix"}) {
    Out("beliefnet report clinic.bnet " + file + " --unlisted unobserved --to report.html");
    EXPECT_THAT(Read("report.html"), HasSubstr("\"fever, cough\""));
  }
}

TEST_F(CaseLogTest, SampledRowsReadBackWithTheEmptyOnes) {
  Out("beliefnet sample clinic.bnet --rows 100 --csv > rows.csv");
  EXPECT_EQ(
      Json("beliefnet evaluate clinic.bnet rows.csv --text-column features --json").at("rows"),
      100);
}

TEST_F(CaseLogTest, AMisspeltOptionOrSubcommandGetsASuggestion) {
  EXPECT_TRUE(Fails("beliefnet train clinic.bnet --epoch 5", 2, "did you mean --epochs?"));
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet --presnet=fever", 2, "did you mean --present?"));
  EXPECT_TRUE(Fails("beliefnet infer clinic.bnet --zip", 2, "see \"beliefnet infer --help\""));
  EXPECT_TRUE(Fails("beliefnet topic clinic.bnet", 2, "did you mean topics?"));
}

TEST_F(CaseLogTest, BlanksWithoutZerosNeedAWordFromTheUser) {
  Write("ticks.csv", "id,fever,cough,sneeze\na,1,,\nb,,1,1\nc,1,1,\n");
  Write("zeros.csv", "id,fever,cough,sneeze\na,1,0,0\nb,0,1,1\nc,1,1,0\n");
  EXPECT_TRUE(Fails("beliefnet train clinic.bnet ticks.csv", 2, "--unlisted absent if a blank"));
  EXPECT_EQ(Out("beliefnet infer clinic.bnet ticks.csv --csv --unlisted absent"),
            Out("beliefnet infer clinic.bnet zeros.csv --csv"));
}

TEST_F(CaseLogTest, RowsOfWhichNothingIsKnownAreRefused) {
  const std::string before = Read("clinic.bnet");
  WriteLog("log.text", "", "high temperature\nrunny nose\n");
  EXPECT_TRUE(Fails("beliefnet train clinic.bnet log.text", 2, "--format baskets"));
  EXPECT_TRUE(Fails("beliefnet statistics clinic.bnet log.text --to s", 2, "--format baskets"));
  EXPECT_THAT(Run("beliefnet infer clinic.bnet log.text").err, HasSubstr("knows none"));
  EXPECT_TRUE(Read("clinic.bnet") == before);
}

TEST_F(CaseLogTest, AFewRowsOnlyNudgeTheGivenValues) {
  Write("few.baskets", "sneeze\nsneeze,cough\nsneeze\nsneeze\nsneeze,cough\n");
  Out("beliefnet train clinic.bnet few.baskets");
  // A given leak counts as 200 rows, and all five are colds.
  EXPECT_NEAR(Prior("flu"), 0.1 * 200 / 205, 0.005);
  EXPECT_NEAR(Prior("cold"), (0.2 * 200 + 5) / 205, 0.01);
}

TEST_F(CaseLogTest, AShortLogAfterALongOneOnlyAdjusts) {
  WriteLog("day.csv", "fever,cough,sneeze\n", "1,1,0\n0,0,1\n0,0,0\n");
  Out("beliefnet train clinic.bnet day.csv --epochs 50");
  EXPECT_THAT(Run("beliefnet train clinic.bnet day.csv").err,
              testing::Not(HasSubstr("shown once")));
  Out("beliefnet train clinic.bnet day.csv day.csv --stream");
  EXPECT_THAT(Run("beliefnet train clinic.bnet day.csv").err, HasSubstr("shown once"));
  EXPECT_EQ(Json("beliefnet show clinic.bnet --json").at("fresh_rows_seen"), 1500);
}

TEST_F(CaseLogTest, AMisspeltChildIsNamed) {
  Write("typo.csv", "parent,child\nflu,fever\nflu,cuogh\ncold,cough\ncold,sneeze\n");
  EXPECT_TRUE(Fails("beliefnet train typo.bnet --edges typo.csv --nodes nodes.csv --epochs 0", 2,
                    "\"cuogh\" is not among the nodes"));
}

}  // namespace
}  // namespace beliefnet::cli
