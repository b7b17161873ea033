#pragma once

#include <string_view>

namespace warpline::traces {

// How the notes begin that capture leaves where a timed run differed from the traced one. Traces hold their notes as
// text, so these words are part of the format.
inline constexpr std::string_view kUntimedLaunchesNote = "no time on the";
inline constexpr std::string_view kUntracedLaunchesNote = "the timed run on the";

/// Such a note has no bearing on a replay, which never sees measured times.
constexpr bool is_about_measured_times(std::string_view note) {
  return note.starts_with(kUntimedLaunchesNote) || note.starts_with(kUntracedLaunchesNote);
}

}  // namespace warpline::traces
