// Makes a window safe to run alone.
#pragma once

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::windows {

/// Waits for open requests at the end, and numbers requests with as few slots as possible. On entry no rank
/// may use a request number twice.
///
/// A program can rely on MPI to buffer a send, or to let a broadcast's root go early. Where the window would
/// deadlock without that, the operation becomes non-blocking and is waited for at the end.
void close_window(Window& window);

}  // namespace skelcast::skeleton::windows
