#pragma once

namespace warpline::recorder {

/// Starts reporting when each kernel runs, from CUPTI's activity records. False if CUPTI refuses.
bool start_kernel_timer();

/// Makes the process send what it has held back when it exits.
void hand_over_at_exit();

/// The host has just waited for the GPU, which is a harmless moment to hand over the records so far.
void after_host_wait();

}  // namespace warpline::recorder
