#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/engine/engine.hpp"
#include "sim/error.hpp"
#include "sim/extremes.hpp"

namespace warpline {

using PartitionId = std::uint16_t;

/// Takes messages between windows, while all threads but one wait. So it suits messages that are few.
template <class Message>
class Receiver {
 public:
  virtual ~Receiver() = default;
  /// Takes one sender's messages of one window. Senders come in a fixed order, which breaks ties in time.
  virtual void receive(std::span<Message> messages) = 0;
};

/// What one partition has sent to another in one window. A Message has a `time`, when it arrives.
template <class Message>
struct Batch {
  std::vector<Message> messages;
  Time earliest;
  PartitionId to = 0;
};

/// Keeps batches unopened until their partition next runs, on its own thread, and wakes it when the first is due.
template <class Message>
class Mailbox {
 public:
  explicit Mailbox(Partition& owner) : owner_(owner) {}

  /// Leaves the batch an empty vector to fill next.
  void post(Batch<Message>& batch) {
    if (waiting_ == batches_.size()) batches_.emplace_back();
    batches_[waiting_++].swap(batch.messages);
    owner_.wake_at(batch.earliest);
  }

  /// Calls `take(message)` for each, in the order in which a Receiver would have got them.
  template <class Take>
  void collect(Take&& take) {
    for (std::size_t i = 0; i < waiting_; ++i) __builtin_prefetch(batches_[i].data());
    for (std::size_t i = 0; i < waiting_; ++i) {
      for (const Message& message : batches_[i]) take(message);
      batches_[i].clear();
    }
    waiting_ = 0;
  }

 private:
  Partition& owner_;
  std::vector<std::vector<Message>> batches_;
  std::size_t waiting_ = 0;
};

/// What one partition has sent in this window.
template <class Message>
class alignas(64) Outbox {  // Each is written by another thread, so each has cache lines of its own.
 public:
  explicit Outbox(std::size_t partitions) : batch_of_(partitions, kNoBatch) {}

  void send(PartitionId to, Message message) { batch_for(to, message.time).push_back(std::move(message)); }

  /// Sends a copy that arrives at `time`, and returns it for further changes.
  Message& send_copy(PartitionId to, const Message& message, Time time) {
    Message& copy = batch_for(to, time).emplace_back(message);
    copy.time = time;
    return copy;
  }

  /// Calls `take(batch)` for each destination, and empties the box.
  template <class Take>
  void drain(Time window_end, Take&& take) {
    if (used_ == 0) return;
    for (Batch<Message>& batch : std::span(batches_).first(std::exchange(used_, 0))) {
      if (batch.earliest < window_end)
        throw SimulationError("a message between partitions took less than the lookahead");
      batch_of_[batch.to] = kNoBatch;
      take(batch);
      batch.messages.clear();
    }
  }

 private:
  static constexpr std::uint16_t kNoBatch = 0xffff;

  std::vector<Message>& batch_for(PartitionId to, Time arrival) {
    if (batch_of_[to] == kNoBatch) open_batch(to);
    Batch<Message>& batch = batches_[batch_of_[to]];
    batch.earliest = least(batch.earliest, arrival);
    return batch.messages;
  }

  void open_batch(PartitionId to) {
    if (used_ == batches_.size()) batches_.emplace_back();
    batches_[used_].earliest = Time::never();
    batches_[used_].to = to;
    batch_of_[to] = used_++;
  }

  std::vector<Batch<Message>> batches_;
  std::vector<std::uint16_t> batch_of_;  // By destination.
  std::uint16_t used_ = 0;
};

/// Carries one type of message between any two partitions.
template <class Message>
class Network final : public MessageCarrier {
 public:
  explicit Network(std::size_t partitions) : outboxes_(partitions, Outbox<Message>(partitions)), ends_(partitions) {}

  Outbox<Message>& outbox(PartitionId from) { return outboxes_[from]; }
  void connect(PartitionId id, Receiver<Message>& receiver) { ends_[id] = {&receiver, nullptr}; }
  void connect(PartitionId id, Mailbox<Message>& mailbox) { ends_[id] = {nullptr, &mailbox}; }

  void deliver(Time window_end) override {
    for (Outbox<Message>& box : outboxes_) {
      box.drain(window_end, [this](Batch<Message>& batch) {
        const End& end = ends_[batch.to];
        end.mailbox != nullptr ? end.mailbox->post(batch) : end.receiver->receive(batch.messages);
      });
    }
  }

 private:
  struct End {
    Receiver<Message>* receiver = nullptr;
    Mailbox<Message>* mailbox = nullptr;
  };

  std::vector<Outbox<Message>> outboxes_;
  std::vector<End> ends_;
};

}  // namespace warpline
