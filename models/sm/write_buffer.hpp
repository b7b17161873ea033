#pragma once

#include <cstdint>

#include "models/machine/machine_spec.hpp"
#include "models/packets/packet.hpp"
#include "sim/engine/fifo.hpp"

namespace warpline::models {

/// Holds stores to part of a line for a moment, so that those which follow to the same line leave in one request. An
/// array of structures is written like that, a field at a time.
class WriteBuffer {
 public:
  struct Entry {
    LineNumber line;
    Packet request;
    Counters* counters = nullptr;
  };

  explicit WriteBuffer(const L1Spec& spec) : lines_(spec.write_buffer), wait_(spec.write_buffer_wait) {}

  bool exists() const { return lines_ > 0; }

  Packet* find(LineNumber line, LaunchSlot launch) {
    for (std::size_t place = entries_.size(); place-- > 0;) {
      Entry& entry = entries_[place];
      if (entry.line == line && entry.request.launch == launch) return &entry.request;
    }
    return nullptr;
  }

  template <class Send>
  void add(const Entry& entry, Cycles now, Send&& send) {
    if (entries_.size() == lines_) send_oldest(send);
    entries_.push(entry);
    drains_at_ = now + wait_;
  }

  Cycles drains_at() const { return drains_at_; }

  template <class Send>
  void drain(Send&& send) {
    while (!entries_.empty()) send_oldest(send);
    drains_at_ = Cycles::never();
  }

 private:
  template <class Send>
  void send_oldest(Send&& send) {
    send(entries_.front());
    entries_.pop();
  }

  unsigned lines_;
  Cycles wait_;
  Cycles drains_at_ = Cycles::never();
  Fifo<Entry> entries_;
};

}  // namespace warpline::models
