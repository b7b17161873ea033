#include "tools/reports/fabric_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/common/printable.hpp"
#include "tools/common/table.hpp"
#include "tools/reports/condensed.hpp"

namespace warpline::reports {
namespace {

using models::FabricResult;
using models::HomeResult;
using models::LinkResult;
using models::TransferResult;

constexpr std::size_t kTransfersShown = 12;
constexpr std::size_t kHomesShown = 16;

template <class Item, class Value>
Value sum_of(const std::vector<Item>& items, Value Item::*field) {
  Value sum{};
  for (const Item& item : items) sum += item.*field;
  return sum;
}

std::string transfer_table(const std::vector<TransferResult>& transfers) {
  if (transfers.empty()) return "";
  std::vector<TransferResult> sorts = like_transfers_together(transfers);
  std::ranges::stable_sort(sorts, std::greater<>(), [](const TransferResult& sort) {
    return sort.duration * static_cast<std::int64_t>(sort.count);
  });
  Table table({{"Transfer", Table::kLeft}, {"Size"}, {"GPUs"}, {"Count"}, {"Mean time"}, {"Mean wait"}});
  for (std::size_t i = 0; i < std::min(sorts.size(), kTransfersShown); ++i) {
    const TransferResult& sort = sorts[i];
    table.add_row({sort.kind, format_size(sort.size), format_count(sort.ranks), format_count(sort.count),
                   format_time(sort.duration), sort.wait == Time() ? "-" : format_time(sort.wait)});
  }
  if (sorts.size() > kTransfersShown) table.add_row({fmt::format("({} others)", sorts.size() - kTransfersShown)});
  return table.text() + "\n";
}

std::string page_line(const std::vector<HomeResult>& homes) {
  if (sum_of(homes, &HomeResult::pages) == 0) return "";
  std::vector<std::uint64_t> pages;
  for (std::size_t home = 0; home + 1 < homes.size(); ++home) pages.push_back(homes[home].pages);
  const auto [fewest, most] = std::ranges::minmax(pages);
  std::string text = pages.size() <= kHomesShown ? fmt::format("Pages by module: {}", fmt::join(pages, ", "))
                                                 : fmt::format("Pages by module: {} to {}", fewest, most);
  const auto note = [&](std::uint64_t count, std::string_view what) {
    if (count > 0) text += fmt::format("; {} {}", format_count(count), what);
  };
  note(homes.back().pages, "in the host's memory");
  note(sum_of(homes, &HomeResult::spilled_in), "spilled");
  if (const std::uint64_t moves = sum_of(homes, &HomeResult::migrations_in); moves > 0) {
    Time blocked;
    for (const HomeResult& home : homes) blocked += home.migration_time;
    note(moves, fmt::format("migrations, which took {} each", format_time(blocked / static_cast<std::int64_t>(moves))));
  }
  note(sum_of(homes, &HomeResult::replicas), "replicas");
  return text + "\n";
}

}  // namespace

Json fabric_json(const FabricResult& fabric) {
  Json links = Json::array();
  for (const LinkResult& link : fabric.links) {
    links.push_back({{"from", link.from},
                     {"to", link.to},
                     {"kind", link.kind},
                     {"bytes_per_second", link.bandwidth.count()},
                     {"bytes", link.payload.count()},
                     {"wire_bytes", link.wire.count()},
                     {"load", link.load},
                     {"energy_joules", link.joules}});
  }
  Json matrix = Json::array();
  for (const std::vector<Bytes>& from : fabric.traffic) {
    Json& row = matrix.emplace_back(Json::array());
    for (const Bytes bytes : from) row.push_back(bytes.count());
  }
  Json homes = Json::array();
  for (const HomeResult& home : fabric.homes) {
    homes.push_back({{"name", home.name},
                     {"pages", home.pages},
                     {"replicas", home.replicas},
                     {"migrations_in", home.migrations_in},
                     {"migrations_out", home.migrations_out},
                     {"migration_ns", to_nanoseconds(home.migration_time)},
                     {"spilled_in", home.spilled_in}});
  }
  Json transfers = Json::array();
  for (const TransferResult& transfer : fabric.transfers) {
    transfers.push_back({{"kind", transfer.kind},
                         {"bytes", transfer.size.count()},
                         {"gpus", transfer.gpus},
                         {"start_ns", to_nanoseconds(transfer.start)},
                         {"duration_ns", to_nanoseconds(transfer.duration)},
                         {"wait_ns", to_nanoseconds(transfer.wait)},
                         {"ranks", transfer.ranks},
                         {"count", transfer.count}});
  }
  return {{"remote_bytes", fabric.remote_bytes.count()},
          {"transfer_dram_bytes", fabric.transfer_dram_bytes.count()},
          {"links_in_use_ns", to_nanoseconds(fabric.in_use)},
          {"link_energy_joules", fabric.joules},
          {"links", links},
          {"traffic", {{"names", fabric.ends}, {"bytes", matrix}}},
          {"homes", homes},
          {"transfers", transfers}};
}

std::string fabric_text(const FabricResult& fabric) {
  if (fabric.links.empty()) return "";
  const LinkResult& busiest = *std::ranges::max_element(fabric.links, std::less<>(), &LinkResult::busy);
  std::string text =
      transfer_table(fabric.transfers) + format_size(fabric.remote_bytes) + " crossed between modules or GPUs";
  if (busiest.busy > Time()) {
    text +=
        fmt::format("; {} in all links\nLinks were in use for {}, and the busiest, {} -> {}, was busy for {} of that",
                    format_energy(fabric.joules), format_time(fabric.in_use), printable(busiest.from),
                    printable(busiest.to), format_percent(busiest.load));
  }
  return text + "\n" + page_line(fabric.homes) + "\n";
}

}  // namespace warpline::reports
