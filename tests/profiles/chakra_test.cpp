#include <protozero/pbf_reader.hpp>

#include "tests/profiles/profile_builder.hpp"
#include "traces/wlt/trace_writer.hpp"

namespace warpline::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

struct ChakraNode {
  std::uint64_t id = 0;
  std::int32_t type = 0;
  std::uint64_t microseconds = 0;
  std::vector<std::uint64_t> dependences;
  std::map<std::string, std::int64_t> numbers;
};

class ChakraExport : public ProfileTest {
 protected:
  /// By name. validation/profiles/check_chakra.py reads such files with Chakra's own schema.
  std::map<std::string, ChakraNode> nodes_of(int rank) const {
    const std::string bytes = read_file(folder / fmt::format("out/job.{}.et", rank));
    std::map<std::string, ChakraNode> nodes;
    const char* const end = bytes.data() + bytes.size();
    const char* next = bytes.data();
    for (bool is_metadata = true; next != end; is_metadata = false) {
      const std::uint64_t size = protozero::decode_varint(&next, end);
      if (!is_metadata) nodes.insert(read_node({next, size}));
      next += size;
    }
    return nodes;
  }

 private:
  static std::pair<std::string, ChakraNode> read_node(protozero::pbf_reader in) {
    std::string name;
    ChakraNode node;
    while (in.next()) {
      switch (in.tag()) {
        case 1: node.id = in.get_uint64(); break;
        case 2: name = in.get_string(); break;
        case 3: node.type = in.get_enum(); break;
        case 5: node.dependences = listed(in); break;
        case 7: node.microseconds = in.get_uint64(); break;
        default: {
          protozero::pbf_reader attribute = in.get_message();
          attribute.next();
          const std::string key = attribute.get_string();
          if (attribute.next() && attribute.wire_type() == protozero::pbf_wire_type::varint)
            node.numbers[key] = attribute.get_int64();
        }
      }
    }
    return {name, node};
  }
  static std::vector<std::uint64_t> listed(protozero::pbf_reader& in) {
    const auto ids = in.get_packed_uint64();
    return {ids.begin(), ids.end()};
  }
};

TEST_F(ChakraExport, KeepsTimesSizesAndOrder) {
  const api::ExportRequest request{.trace = write(training_step(0, 2)), .folder = folder / "out", .format = "chakra"};
  EXPECT_EQ(api::export_trace(request).files.size(), 3U);
  const std::map<std::string, ChakraNode> nodes = nodes_of(1);
  EXPECT_EQ(nodes.at("backward_gemm").microseconds, 1000U);
  EXPECT_EQ(nodes.at("all_reduce").type, 7);
  EXPECT_EQ(nodes.at("all_reduce").numbers.at("comm_size"), 64 << 20);
  EXPECT_THAT(nodes.at("all_reduce").dependences, Contains(nodes.at("backward_gemm").id));
  EXPECT_THAT(nodes.at("optimiser").dependences, Contains(nodes.at("all_reduce").id));
  EXPECT_EQ(nodes.at("host").numbers.at("is_cpu_op"), 1);
  EXPECT_EQ(nlohmann::json::parse(read_file(folder / "out/comm_groups.json")),
            nlohmann::json::parse(R"({"1": [0, 1]})"));
  EXPECT_THAT(input_error_of([&] { api::export_trace(request); }), HasSubstr("already holds"));
}

TEST_F(ChakraExport, ASendDoesNotHoldUpTheReceiveOfItsGroup) {
  traces::TraceWriter writer(folder / "job.wlt");
  for (const std::uint32_t rank : {0U, 1U}) {
    for (const auto kind : {traces::Collective::Kind::kSend, traces::Collective::Kind::kReceive})
      writer.add_command(
          {traces::Collective{.kind = kind, .size = Bytes(64), .rank = rank, .ranks = 2, .peer = 1 - rank, .group = 1},
           0, rank, rank});
    writer.add_command({traces::Memset{.size = mebibytes(64)}, 0, rank, rank});
  }
  writer.finish({.parallel_hosts = true});
  api::ExportRequest request{.trace = folder / "job.wlt", .folder = folder / "out", .format = "chakra"};
  EXPECT_THAT(input_error_of([&] { api::export_trace(request); }), HasSubstr("--machine"));
  request.machine = "dgx-h100";
  api::export_trace(request);
  const std::map<std::string, ChakraNode> nodes = nodes_of(0);
  EXPECT_THAT(nodes.at("receive").dependences, Not(Contains(nodes.at("send").id)));
  EXPECT_EQ(nodes.at("receive").numbers.at("comm_src"), 1);
  EXPECT_EQ(nodes.at("memset").dependences.size(), 2U);
  EXPECT_THAT(nodes.at("memset").microseconds,
              ::testing::AllOf(::testing::Ge(19U), ::testing::Le(23U)));  // An H100 takes 21.
}

TEST_F(ChakraExport, AProfileHasNothingForAccelSim) {
  EXPECT_THAT(input_error_of([&] {
                api::export_trace({write(training_step(0, 2)), folder / "out"});
              }),
              HasSubstr("--chakra"));
}

}  // namespace
}  // namespace warpline::testing
