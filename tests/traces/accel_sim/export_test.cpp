#include "traces/accel_sim/export.hpp"

#include "tests/traces/accel_sim/import_fixture.hpp"
#include "traces/model/block_builder.hpp"

namespace warpline::traces {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// One warp of Hopper code with what the text format lacks, and a memset, a copy and a launch.
TraceReader write_hopper_trace(const std::filesystem::path& path) {
  Kernel kernel{.name = "hopper", .grid = {4, 1, 1}, .block = {40, 1, 1}, .registers_per_thread = 64, .sm_version = 90};
  kernel.instructions = {
      {0x00, "LDGSTS.E.S16", {}, {{{}, 1}, {{}, 2, 2}, {RegisterFile::kPredicate, 0}}, ControlBits{}, {}, {}, 2},
      {.pc = 0x10, .opcode = "LD.E", .accesses = 1},
      {0x20, "HGMMA.64x8x16.F32", {{{}, 8, 4}}, {{RegisterFile::kUniform, 4}}},
      {0x30, "UTMALDG.2D"},
      {0x40, "BAR.SYNC"},
      {.pc = 0x50, .opcode = "DEPBAR.LE", .counter_wait = CounterWait{0, 1}},
      {0x60, "EXIT"}};
  BlockBuilder block({2, 0, 0}, 2);
  block.execute(0, 0, 7);
  block.access(0, MemorySpace::kShared, 2, 7, {});
  block.access(0, MemorySpace::kGlobal, 2, 5, {in_buffer(1, Bytes(16)), {}, in_buffer(0, Bytes(0))});
  block.execute(0, 1, 6);
  block.access(0, MemorySpace::kShared, 4, 6, {TraceAddress(0), TraceAddress(8), TraceAddress(12)});
  block.execute(0, 2, kAllLanes, 2);
  block.event(0, BulkCopy{});
  block.execute(0, 4, kAllLanes);
  block.event(0, BarrierOperands{1, 32});
  block.execute(0, 5, kAllLanes, 2);

  TraceWriter writer(path);
  writer.add_block(std::move(block).finish());
  writer.add_command({Memset{VirtualAddress(0x1000), Bytes(4)}});
  writer.add_command({Copy{.destination = VirtualAddress(0x1000), .size = Bytes(64)}});
  writer.add_command({Launch{writer.end_kernel(kernel), {VirtualAddress(0x1000), VirtualAddress(0x2000)}}});
  writer.finish({});
  return TraceReader(path);
}

TEST_F(AccelSimText, AnExportImportsAsTheSameKernel) {
  std::vector<std::string> lines = saxpy_lines();
  lines.insert(lines.begin(), {"0100 80000005 1 R4 LDG.E.128 1 R2 16 0 0x100 0x40 0x7f0000000000",
                               "0110 0000000f 0 STS.U8 2 R1 R2 1 1 0x10 -1", "0120 ffffffff 0 SHFL.UP 2 R255 R3 0",
                               "0130 00000003 1 R0 LDG.E 1 R2 4 2 0x0 8589934592", "0140 ffffffff 0 DEPBAR.LE 0 0 3"});
  const TraceReader original = open_kernel(kernel_text(lines));
  const ExportResult result = export_accel_sim(original, folder / "new/out");
  EXPECT_THAT(result.losses, ElementsAre());
  EXPECT_TRUE(Imported(open(result.list)) == Imported(original));
}

TEST_F(AccelSimText, AnExportSubstitutesWhatAccelSimLacksAndSaysSo) {
  const ExportResult result = export_accel_sim(write_hopper_trace(folder / "hopper.wlt"), folder / "out");
  EXPECT_EQ(testing::read_file(result.list), "MemcpyHtoD,0x0000000000001000,64\nkernel-1.traceg\n");
  const std::string text = testing::read_file(folder / "out/kernel-1.traceg");
  EXPECT_THAT(text, HasSubstr("-grid dim = (1,1,1)\n"));
  EXPECT_THAT(text, HasSubstr("-binary version = 80\n"));
  EXPECT_THAT(text, HasSubstr("thread block = 0,0,0\n\nwarp = 0\ninsts = 7\n"
                              "0000 00000007 0 LDGSTS.E.U16 2 R1 R2 2 2 0x2010 0 -4112 0 \n"
                              "0010 00000006 1 R255 LDS.E 0 4 1 0x8 4 0 \n"
                              "0020 ffffffff 1 R8 HMMA 0 0 0 \n"
                              "0030 ffffffff 0 NOP 0 0 0 \n"
                              "0040 ffffffff 0 NOP 0 0 0 \n"
                              "0050 ffffffff 0 DEPBAR.LE 0 0 1 \n"
                              "0060 ffffffff 0 EXIT 0 0 0 \n\n"
                              "warp = 1\ninsts = 1\n0000 000000ff 0 EXIT 0 0 0 \n"));
  EXPECT_THAT(result.losses,
              ElementsAre(HasSubstr("1 memset"), HasSubstr("the traffic of bulk copies"),
                          HasSubstr("HGMMA as HMMA; UTMALDG as NOP; sm_90 as sm_80"), HasSubstr("EXIT to 1 ")));
}

TEST_F(AccelSimText, AnExportEndsEachLaneOnceAndTheWarpLast) {
  const TraceReader trace = open_kernel(kernel_text(
      {"0000 ffffffff 0 EXIT 0 0", "0010 00000001 0 NOP 0 0", "0020 00000001 0 EXIT 0 0", "0030 00000000 0 NOP 0 0"}));
  export_accel_sim(trace, folder / "out");
  EXPECT_THAT(testing::read_file(folder / "out/kernel-1.traceg"),
              HasSubstr("0000 fffffffe 0 EXIT 0 0 0 \n0010 00000001 0 NOP 0 0 0 \n0020 00000000 0 EXIT 0 0 0 \n"
                        "0030 00000000 0 NOP 0 0 0 \n0000 00000001 0 EXIT 0 0 0 \n"));
}

TEST_F(AccelSimText, AFailedExportLeavesNothingAndReplacesNothing) {
  const TraceReader trace = write_hopper_trace(folder / "hopper.wlt");
  folder.write("out/kernel-1.traceg", "earlier");
  EXPECT_THAT(testing::input_error_of([&] { export_accel_sim(trace, folder / "out"); }), HasSubstr("already holds"));
  EXPECT_EQ(testing::read_file(folder / "out/kernel-1.traceg"), "earlier");
  EXPECT_FALSE(std::filesystem::exists(folder / "out/kernelslist.g"));

  const ExportOptions stopping{.progress = [](double) { throw InputError("stopped"); }};
  EXPECT_EQ(testing::input_error_of([&] { export_accel_sim(trace, folder / "new", stopping); }), "stopped");
  EXPECT_FALSE(std::filesystem::exists(folder / "new"));
}

TEST_F(AccelSimText, StoppingEarlyKeepsTheFinishedLaunchesAndSaysSo) {
  folder.write("in/kernel-1.traceg", testing::kernel_text(testing::saxpy_lines()));
  folder.write("in/kernelslist.g", "kernel-1.traceg\nkernel-1.traceg\nkernel-1.traceg\n");
  const auto stop_in_third_launch = [] {
    return [blocks = 0](double) mutable {
      if (++blocks == 3) throw StopEarly();
    };
  };
  TraceWriter part(folder / "part.wlt");
  import_accel_sim(folder / "in", part, {}, stop_in_third_launch());
  const TraceReader imported(folder / "part.wlt");
  EXPECT_EQ(imported.commands().size(), 2U);
  EXPECT_THAT(imported.info().notes, ElementsAre(HasSubstr("partial: its import was interrupted after 2 of 3")));

  TraceWriter whole(folder / "whole.wlt");
  import_accel_sim(folder / "in", whole, {});
  const ExportResult result =
      export_accel_sim(TraceReader(folder / "whole.wlt"), folder / "out", {.progress = stop_in_third_launch()});
  EXPECT_TRUE(result.partial);
  EXPECT_EQ(testing::read_file(folder / "out/partial-kernelslist.g"), "kernel-1.traceg\nkernel-2.traceg\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "out/kernel-3.traceg"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out/kernelslist.g"));
}

}  // namespace
}  // namespace warpline::traces
