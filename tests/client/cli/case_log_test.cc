// Refining a hand-made graph from logs, as people keep them.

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

TEST_F(CaseLogTest, EvidenceInOptionsJoinsThatOfTheRows) {
  const auto flu = [&](const std::string& options) {
    return Json("beliefnet infer clinic.bnet --json " + options).at("posteriors").at("flu");
  };
  Write("case.baskets", "cold,cough\n");
  EXPECT_EQ(flu("case.baskets --present fever"), flu("--present cold,cough,fever --absent sneeze"));
  Write("case.csv", "fever,cough,sneeze\n,1,0\n");
  EXPECT_EQ(flu("case.csv --absent cold"), flu("--present cough --absent sneeze,cold"));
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
  EXPECT_TRUE(Read("clinic.bnet") == before);
}

TEST_F(CaseLogTest, AFewRowsOnlyNudgeTheGivenValues) {
  Write("few.baskets", "sneeze\nsneeze,cough\nsneeze\nsneeze\nsneeze,cough\n");
  Out("beliefnet train clinic.bnet few.baskets");
  // A given leak counts as 200 rows, and all five are colds.
  EXPECT_NEAR(Prior("flu"), 0.1 * 200 / 205, 0.005);
  EXPECT_NEAR(Prior("cold"), (0.2 * 200 + 5) / 205, 0.01);
}

TEST_F(CaseLogTest, AMisspeltChildIsNamed) {
  Write("typo.csv", "parent,child\nflu,fever\nflu,cuogh\ncold,cough\ncold,sneeze\n");
  EXPECT_TRUE(Fails("beliefnet train typo.bnet --edges typo.csv --nodes nodes.csv --epochs 0", 2,
                    "\"cuogh\" is not among the nodes"));
}

}  // namespace
}  // namespace beliefnet::cli
