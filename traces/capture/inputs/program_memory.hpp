#pragma once

#include <map>
#include <string>

#include "traces/capture/inputs/launch_inputs.hpp"
#include "traces/capture/protocol/channel.hpp"

namespace warpline::capture {

/// The memory of a traced process, which can be read while the process waits before a launch.
class ProgramMemory : public ModuleMemory {
 public:
  explicit ProgramMemory(Channel& channel) : channel_(channel) {}

  std::optional<Region> allocation_at(VirtualAddress address) override;
  std::string read(Region region) override;
  Bytes read_ahead() const override { return kPageSize * 16; }
  bool is_lost() const override { return !channel_.is_open(); }
  std::optional<Region> variable(const std::string& name) override;
  VirtualAddress add_stand_in(std::string content) override;

 private:
  template <class Answer>
  Answer ask(const Query& query);
  std::optional<Region> stand_in_at(VirtualAddress address) const;

  Channel& channel_;
  std::map<VirtualAddress, std::string> stand_ins_;
};

}  // namespace warpline::capture
