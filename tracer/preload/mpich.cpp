// libskelcast-mpich.so, which is preloaded only into a program that was seen to need MPICH's ABI. It exports
// nothing.
#include "tracer/preload/awaiting.hpp"
#include "tracer/preload/withdrawing.hpp"

namespace skelcast::tracer::preload {
namespace {

[[gnu::constructor]] void enter_rank() {
  withdraw_from_environment();
  await_mpich_init();
}

}  // namespace
}  // namespace skelcast::tracer::preload
