#include <gmock/gmock.h>

#include "sim/error.hpp"
#include "tests/traces/sass_support/test_launch.hpp"
#include "traces/sass/program.hpp"

namespace warpline::sass::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using traces::Register;

constexpr auto kR = traces::RegisterFile::kGeneral;
constexpr auto kUr = traces::RegisterFile::kUniform;
constexpr auto kP = traces::RegisterFile::kPredicate;
constexpr auto kUp = traces::RegisterFile::kUniformPredicate;

traces::Instruction entry_of(std::string_view text) {
  return TestLaunch::assemble(text).program->code().instructions.at(0);
}

// The second word holds stall 5, no yield, write counter 2, no read counter and waits on counters 0 and 3.
constexpr std::string_view kListing =
    "\tcode for sm_86\r\n"
    "\t\tFunction : first_of_two\r\n"
    "        /*0000*/  EXIT ;\r\n"
    "\t\tFunction : first\r\n"
    "\t.headerflags\t@\"EF_CUDA_SM86\"\r\n"
    "        /*0000*/  S2R R0, SR_TID.X ;  /* 0x0000000000000000 */\r\n"
    "                                      /* 0x009eaa0000000000 */\r\n"
    "        /*0010*/  FSEL R1, R0, -QNAN , P0 ;  /* 0xfff1234500000000 */\r\n"
    "                                      /* 0x000fc00000000000 */";

TEST(Listing, FindsAFunctionByItsWholeName) {
  EXPECT_THAT(function_names(kListing), ElementsAre("first_of_two", "first"));
  const auto program = parse_program(kListing, "first");
  EXPECT_EQ(program->code().size(), 2);
  EXPECT_EQ(program->code().sm_version, 86);
  EXPECT_THAT([] { parse_program(kListing, "second"); }, ThrowsMessage<InputError>(HasSubstr("'second'")));
}

TEST(Listing, TakesControlBitsAndNanPayloadsFromTheEncoding) {
  const auto program = parse_program(kListing, "first");
  const Code& code = program->code();
  EXPECT_EQ(code.instructions[0].control, (traces::ControlBits{5, false, 2, traces::ControlBits::kNoCounter, 0b1001}));
  EXPECT_EQ(code.instructions[1].control, (traces::ControlBits{.stall = 0, .yield = true}));
  EXPECT_EQ(code.literals.begin()->first.bits, 0xfff12345);
}

TEST(InstructionTable, ListsRegistersWithWidthSlotAndReuse) {
  const traces::Instruction entry = entry_of("@!P3 IMAD.WIDE.U32 R4, P1, R2.reuse, c[0x3][0x18], R8");
  EXPECT_THAT(entry.destinations, ElementsAre(Register{kR, 4, 2}, Register{kP, 1}));
  EXPECT_THAT(entry.sources, ElementsAre(Register{kR, 2, 1, 0, true}, Register{kR, 8, 2, 2}, Register{kP, 3, 1, 3}));
  EXPECT_EQ(entry.constant, 0x30018);
  EXPECT_EQ(entry.accesses, 0);
}

TEST(InstructionTable, LeavesOutConstantRegisters) {
  const traces::Instruction entry = entry_of("UISETP.GE.AND UP1, UPT, URZ, UR5, UPT");
  EXPECT_THAT(entry.destinations, ElementsAre(Register{kUp, 1}));
  EXPECT_THAT(entry.sources, ElementsAre(Register{kUr, 5, 1, 1}));
  EXPECT_THAT(entry_of("R2P PR, R3.B1, 0x5").destinations, ElementsAre(Register{kP, 0}, Register{kP, 2}));
}

TEST(InstructionTable, DescribesMemoryInstructions) {
  const traces::Instruction load = entry_of("LDG.E.128 R4, desc[UR6][R2.64+-0x10]");
  EXPECT_THAT(load.destinations, ElementsAre(Register{kR, 4, 4}));
  EXPECT_THAT(load.sources, ElementsAre(Register{kUr, 6, 2}, Register{kR, 2, 2}));
  EXPECT_EQ(load.accesses, 1);
  EXPECT_EQ(entry_of("LDGSTS.E.BYPASS.128 [R1], desc[UR4][R2.64], P0").accesses, 2);
  EXPECT_EQ(entry_of("LDC R0, c[0x0][0x210]").accesses, 0);
  EXPECT_EQ(entry_of("LDC R0, c[0x0][R1+0x210]").accesses, 1);
  EXPECT_EQ(entry_of("LDC R0, c[0x0][R1+0x210]").constant, std::nullopt);
  EXPECT_EQ(entry_of("SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR4], RZ").accesses, 0);
  EXPECT_THAT(entry_of("UTMALDG.3D [UR8], [UR4]").sources, ElementsAre(Register{kUr, 8, 5}, Register{kUr, 4, 2, 1}));
}

TEST(InstructionTable, SizesTensorCoreFragments) {
  const auto widths = [](std::string_view text) {
    std::vector<int> counts{entry_of(text).destinations.at(0).count};
    for (const Register& source : entry_of(text).sources) counts.push_back(source.count);
    return counts;
  };
  EXPECT_THAT(widths("HMMA.16816.F32.BF16 R0, R4, R8, R0"), ElementsAre(4, 4, 2, 4));
  EXPECT_THAT(widths("HMMA.1688.F16 R0, R4, R8, R0"), ElementsAre(2, 2, 1, 2));
  EXPECT_THAT(widths("HMMA.1688.F32.TF32 R0, R4, R8, R0"), ElementsAre(4, 4, 2, 4));
  EXPECT_THAT(widths("IMMA.16832.S8.S8 R0, R4.ROW, R8.COL, R0"), ElementsAre(4, 4, 2, 4));
  EXPECT_THAT(widths("DMMA.8x8x4 R0, R4, R8, R0"), ElementsAre(4, 2, 2, 4));
  EXPECT_THAT(widths("HGMMA.64x128x16.F32.BF16 R24, gdesc[UR4].tnspB, R24"), ElementsAre(64, 4, 64));
  EXPECT_THAT(widths("HGMMA.64x64x16.F16 R24, R8, gdesc[UR4], R24"), ElementsAre(16, 4, 4, 16));
}

TEST(InstructionTable, ReadsGroupsAndCounterWaits) {
  EXPECT_TRUE(entry_of("HGMMA.64x8x16.F32 R24, gdesc[UR4], R24, gsb0").commits_group);
  EXPECT_FALSE(entry_of("WARPGROUP.DEPBAR.LE gsb0, 0x1").commits_group);
  EXPECT_EQ(entry_of("WARPGROUP.DEPBAR.LE gsb0, 0x1").counter_wait, (traces::CounterWait{0, 1}));
  EXPECT_EQ(entry_of("DEPBAR.LE SB5, 0x3").counter_wait, (traces::CounterWait{5, 3}));
}

// The executor indexes arrays with both.
TEST(Opcodes, AStrayOperandChangesNoRankAndNoConvergenceBarrier) {
  const auto number_of = [](const std::string& text) {
    return TestLaunch::assemble(text).program->code().operations.at(0).number;
  };
  EXPECT_EQ(number_of("UTMALDG.3D [UR8], [UR4], B8"), 3);
  for (const char* stray : {"c[0x11][R1]", "R1, R1, R1, R1, R1.SIGN"}) {
    EXPECT_EQ(number_of(std::string("UTMALDG.3D [UR8], [UR4], ") + stray), 3) << stray;
    EXPECT_EQ(number_of(std::string("BSYNC B2, ") + stray), 2) << stray;
  }
}

TEST(Opcodes, AnUnfamiliarModifierOrOperandHasNoSemantics) {
  const auto missing = [](std::string_view text) {
    return opcodes_without_semantics(*TestLaunch::assemble(text).program);
  };
  EXPECT_THAT(missing("FROB R0, R1; IADD3.ODD R0, R1, R2, RZ; FADD R0, R1.NEW, R2"),
              ElementsAre("FADD", "FROB", "IADD3.ODD"));
  EXPECT_THAT(missing("LDG.E.NEWHINT R0, [R2.64]; HMMA.16816.F32 R0, R4, R8, R0"), IsEmpty());
}

}  // namespace
}  // namespace warpline::sass::testing
