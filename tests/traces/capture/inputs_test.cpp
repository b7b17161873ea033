#include <gmock/gmock.h>

#include <array>

#include "tests/support/temp_dir.hpp"
#include "traces/capture/inputs/cubin_file.hpp"
#include "traces/capture/inputs/kept_inputs.hpp"
#include "traces/capture/inputs/line_table.hpp"
#include "traces/capture/inputs/paged_memory.hpp"
#include "traces/sass/parse/listing.hpp"

namespace warpline::capture {
namespace {

/// One allocation that starts just before the end of a page. Each byte is the low byte of its address.
class PatternMemory : public MemorySource {
 public:
  static constexpr Region kRegion{VirtualAddress(0x1'0000'fffe), kPageSize * 4};

  std::optional<Region> allocation_at(VirtualAddress address) override {
    return kRegion.contains(address) ? std::optional(kRegion) : std::nullopt;
  }
  std::string read(Region region) override {
    std::string bytes;
    for (std::uint64_t at = region.begin.value(); at < region.end().value(); ++at) bytes += static_cast<char>(at);
    return bytes;
  }
};

TEST(PagedMemory, ReadsAcrossPagesButNotBeyondTheAllocation) {
  PatternMemory source;
  PagedMemory memory(source);
  std::array<std::byte, 4> bytes{};
  ASSERT_TRUE(memory.read(PatternMemory::kRegion.begin, bytes));
  EXPECT_THAT(bytes, ::testing::ElementsAre(std::byte{0xfe}, std::byte{0xff}, std::byte{0}, std::byte{1}));
  EXPECT_FALSE(memory.has_failed());
  EXPECT_FALSE(memory.read(PatternMemory::kRegion.end() + Bytes(-2), bytes));
  EXPECT_TRUE(memory.has_failed());
}

TEST(PagedMemory, DoesNotFailAtAWordThatIsNoPointer) {
  PatternMemory source;
  PagedMemory memory(source);
  EXPECT_FALSE(memory.is_pointer(PatternMemory::kRegion.end()));
  EXPECT_FALSE(memory.has_failed());
}

TEST(PagedMemory, ReadsAheadOnceItGoesFromPageToPage) {
  struct CountingMemory : PatternMemory {
    Bytes read_ahead() const override { return kPageSize * 16; }
    std::string read(Region region) override {
      sizes.push_back(region.size);
      return PatternMemory::read(region);
    }
    std::vector<Bytes> sizes;
  } source;
  PagedMemory memory(source);
  std::string bytes(static_cast<std::size_t>(PatternMemory::kRegion.size.count()), 0);
  ASSERT_TRUE(memory.read(PatternMemory::kRegion.begin, std::as_writable_bytes(std::span(bytes))));
  EXPECT_EQ(bytes, PatternMemory().read(PatternMemory::kRegion));
  EXPECT_THAT(source.sizes, ::testing::ElementsAre(Bytes(2), kPageSize, kPageSize * 3 - Bytes(2)));
}

TEST(KeptInputs, HoldWhatWasReadAndABoundedAmountMore) {
  const testing::TempDir folder;
  const KeptInputs kept = KeptInputs::create(folder / "kept");
  PatternMemory source;
  const std::array<VirtualAddress, 1> arguments{PatternMemory::kRegion.begin + Bytes(2)};
  const auto argument_bytes = std::as_bytes(std::span(arguments));
  const KernelInputs inputs{std::make_shared<Listing>("code"),
                            {.parameters = {argument_bytes.begin(), argument_bytes.end()}}};
  KeepingMemory keeping(kept, 1, inputs, source, kPageSize);
  std::array<std::byte, 1> byte{};
  PagedMemory(keeping).read(arguments[0] + kPageSize * 2, byte);
  keeping.save();

  const KeptLaunch launch = kept.load<KeptLaunch>(KeptInputs::launch_file(1)).value();
  EXPECT_EQ(kept.inputs_of(launch).listing->text, "code");
  KeptMemory offline(kept, launch);
  PagedMemory memory(offline);
  EXPECT_TRUE(memory.read(arguments[0], byte));
  EXPECT_FALSE(memory.read(arguments[0] + kPageSize, byte));
  EXPECT_TRUE(memory.read(arguments[0] + kPageSize * 2 + Bytes(9), byte));
  EXPECT_EQ(byte[0], std::byte{9});
}

TEST(Wire, RefusesEveryCutOfAMessage) {
  std::string bytes;
  wire::encode(Report(Call{.command = {traces::LaunchGraph{{{}, {0}}}}, .shape = {"name"}}), bytes);
  EXPECT_EQ(std::get<Call>(wire::decode<Report>(bytes)).shape.name, "name");
  while (!bytes.empty()) {
    bytes.pop_back();
    EXPECT_THROW(wire::decode<Report>(bytes), wire::Malformed);
  }
}

TEST(LineTable, GivesEachInstructionTheProgramsOwnInnermostLine) {
  const std::string code = "/*0000*/ NOP ;\n/*0010*/ NOP ;\n/*0020*/ NOP ;\n/*0030*/ NOP ;\n";
  const std::string listing = with_source_lines("Function : k\n" + code + "Function : plain\n" + code, R"(
    .section .text.k,"ax",@progbits
    /*0000*/ NOP ;
    //## File "/cuda/bin/../include/intrinsics.hpp", line 134 inlined at "/my work/row sum.cuh", line 2
    //## File "/my work/row sum.cuh", line 2 inlined at "/my work/k.cu", line 9
    //## File "/my work/k.cu", line 9
    /*0010*/ NOP ;
    /*0020*/ NOP ;
    //## File "/cuda/include/cub/scan.cuh", line 40
    /*0030*/ NOP ;
    .section .text.plain,"ax",@progbits
    /*0000*/ NOP ;
  )");
  const traces::SourceLines lines = sass::parse_function(listing, "k").source;
  EXPECT_EQ(lines.at(0x00), std::nullopt);
  EXPECT_EQ(lines.at(0x10), (traces::SourceLine{"row sum.cuh", 2}));
  EXPECT_EQ(lines.at(0x20), lines.at(0x10));
  EXPECT_EQ(lines.at(0x30), (traces::SourceLine{"scan.cuh", 40}));
  EXPECT_EQ(lines.runs.size(), 2);
  EXPECT_EQ(sass::parse_function(listing, "plain").source, traces::SourceLines());
}

TEST(CubinFile, RefusesWhatIsNoElfFile) {
  EXPECT_THROW(CubinFile(""), LaunchError);
  EXPECT_THROW(CubinFile(std::string(4096, 'x')), LaunchError);
  EXPECT_THROW(CubinFile("\177ELF\2" + std::string(200, '\xff')), LaunchError);
}

}  // namespace
}  // namespace warpline::capture
