#pragma once

#include <deque>
#include <mutex>
#include <utility>

namespace fake_gpu {

/// An object for a handle to point to. It lasts as long as the process, whose exit handlers may still use it.
template <class T>
T* new_handle(T object) {
  static std::mutex mutex;
  static auto* const objects = new std::deque<T>;
  const std::scoped_lock lock(mutex);
  return &objects->emplace_back(std::move(object));
}

}  // namespace fake_gpu
