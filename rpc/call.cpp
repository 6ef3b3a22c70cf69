// Nothing is sent, and nothing large is read, until the peer has proved that it is the daemon.
#include "rpc/call.hpp"

#include <fmt/core.h>

namespace skelcast::rpc {
namespace {

constexpr std::chrono::seconds kTimeToBeGreeted(10);

Message receive_from_daemon(Channel& channel, const Endpoint& endpoint, Deadline deadline) {
  const uid_t author = channel.receive_announcement(deadline).author;
  if (author != 0 && author != endpoint.slurm_user) {
    throw AuthenticationError(
        fmt::format("{}:{} is served by uid {}, who is neither root nor SlurmUser; tell your administrator",
                    endpoint.host, endpoint.port, author));
  }
  return channel.receive_message(deadline);
}

}  // namespace

Message call(const Endpoint& endpoint, const Message& request, std::chrono::seconds patience) {
  const Deadline greeted_by = deadline_in(kTimeToBeGreeted);
  const Socket socket = Socket::connect(endpoint.host, endpoint.port, greeted_by);
  Channel channel(socket, endpoint.credentials);
  // Root also runs the CLI, so a message from root is not yet a greeting.
  if (receive_from_daemon(channel, endpoint, greeted_by).subject != kGreeting) {
    throw AuthenticationError("the peer is not skelcastd");
  }

  const Deadline answered_by = deadline_in(patience);
  try {
    channel.send(request, answered_by);
  } catch (const NetworkError&) {
    // The daemon refuses a request over its limits without reading it, and has said why.
    throw Refusal(receive_from_daemon(channel, endpoint, answered_by).text);
  }
  Message reply = receive_from_daemon(channel, endpoint, answered_by);
  if (reply.subject != kAnswer) throw Refusal(reply.text);
  return reply;
}

}  // namespace skelcast::rpc
