// skelcast-courier: carries one step's traces from its node to the spool, so that the job never touches the
// spool. The SPANK plugin starts it with a pipe as its standard input, and closes the pipe when the step
// ends.
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "tracer/courier/delivery.hpp"
#include "tracer/courier/detach.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer::courier {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kRound = 1s;
constexpr std::chrono::milliseconds kForEver{-1};

bool step_ends_within(std::chrono::milliseconds time) {
  pollfd step{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&step, 1, static_cast<int>(time.count())) > 0;
}

bool try_to_deliver(Delivery& delivery) {
  try {
    delivery.deliver();
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "skelcast-courier: %s\n", error.what());
    return false;
  }
}

void deliver_until_step_ends(Delivery delivery) {
  while (!step_ends_within(kRound)) try_to_deliver(delivery);
  // A spool that refuses is unlikely to change its mind.
  constexpr int kLastAttempts = 5;
  for (int attempt = 1; !try_to_deliver(delivery) && attempt < kLastAttempts; ++attempt)
    std::this_thread::sleep_for(kRound);
  delivery.finish();
}

/// The delivery has a thread of its own, so that the node is cleaned up even if the spool never answers.
[[noreturn]] void serve_step(const std::filesystem::path& stage, const std::filesystem::path& destination) {
  constexpr auto kPatience = 5min;
  const std::filesystem::path steps_own = stage.parent_path();
  const std::future<void> delivered =
      std::async(std::launch::async, deliver_until_step_ends,
                 Delivery{stage, destination, host_name() + "." + steps_own.filename().string()});
  while (!step_ends_within(kForEver)) continue;
  const bool in_time = delivered.wait_for(kPatience) == std::future_status::ready;

  std::error_code ignored;
  std::filesystem::remove_all(stage, ignored);
  std::filesystem::remove(steps_own, ignored);
  std::_Exit(in_time ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace
}  // namespace skelcast::tracer::courier

int main(int argc, char** argv) try {
  using namespace skelcast::tracer::courier;
  const char* destination = std::getenv("SKELCAST_DESTINATION");
  if (argc != 4 || destination == nullptr) {
    std::fputs("usage: skelcast-courier UID GID STAGE; only the SPANK plugin runs it\n", stderr);
    return 2;
  }
  closefrom(STDERR_FILENO + 1);
  umask(S_IRWXG | S_IRWXO);
  leave_job_cgroups();
  become_user(static_cast<uid_t>(std::stoul(argv[1])), static_cast<gid_t>(std::stoul(argv[2])));
  serve_step(argv[3], destination);
} catch (const std::exception& error) {
  std::fprintf(stderr, "skelcast-courier: %s\n", error.what());
  return 1;
}
