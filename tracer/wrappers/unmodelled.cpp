// Calls that communicate in ways that a skeleton cannot replay. They are counted, which lowers the confidence
// in a prediction, and timed, which keeps them from being taken for computation.
#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {

void wrap_unmodelled(Interposer& interposer) {
  SKELCAST_WRAP_SIZED(interposer, Put, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Get, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Accumulate, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Get_accumulate, Unmodelled);
  SKELCAST_WRAP(interposer, Fetch_and_op, Unmodelled);
  SKELCAST_WRAP(interposer, Compare_and_swap, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Rput, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Rget, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Raccumulate, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Rget_accumulate, Unmodelled);

  SKELCAST_WRAP_SIZED(interposer, Win_create, Unmodelled);
  SKELCAST_WRAP(interposer, Win_create_dynamic, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Win_allocate, Unmodelled);
  SKELCAST_WRAP_SIZED(interposer, Win_allocate_shared, Unmodelled);
  SKELCAST_WRAP(interposer, Win_free, Unmodelled);
  SKELCAST_WRAP(interposer, Win_set_info, Unmodelled);

  SKELCAST_WRAP(interposer, Win_fence, Unmodelled);
  SKELCAST_WRAP(interposer, Win_post, Unmodelled);
  SKELCAST_WRAP(interposer, Win_start, Unmodelled);
  SKELCAST_WRAP(interposer, Win_complete, Unmodelled);
  SKELCAST_WRAP(interposer, Win_wait, Unmodelled);
  SKELCAST_WRAP(interposer, Win_test, Unmodelled);
  SKELCAST_WRAP(interposer, Win_lock, Unmodelled);
  SKELCAST_WRAP(interposer, Win_lock_all, Unmodelled);
  SKELCAST_WRAP(interposer, Win_unlock, Unmodelled);
  SKELCAST_WRAP(interposer, Win_unlock_all, Unmodelled);
  SKELCAST_WRAP(interposer, Win_flush, Unmodelled);
  SKELCAST_WRAP(interposer, Win_flush_all, Unmodelled);
  SKELCAST_WRAP(interposer, Win_flush_local, Unmodelled);
  SKELCAST_WRAP(interposer, Win_flush_local_all, Unmodelled);
  SKELCAST_WRAP(interposer, Win_sync, Unmodelled);

  SKELCAST_WRAP(interposer, Comm_spawn, Unmodelled);
  SKELCAST_WRAP(interposer, Comm_spawn_multiple, Unmodelled);
  SKELCAST_WRAP(interposer, Comm_accept, Unmodelled);
  SKELCAST_WRAP(interposer, Comm_connect, Unmodelled);
  SKELCAST_WRAP(interposer, Comm_join, Unmodelled);
  SKELCAST_WRAP(interposer, Publish_name, Unmodelled);
  SKELCAST_WRAP(interposer, Unpublish_name, Unmodelled);
  SKELCAST_WRAP(interposer, Lookup_name, Unmodelled);
}

}  // namespace skelcast::tracer
