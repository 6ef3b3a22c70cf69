// One authenticated, private conversation: the daemon's greeting, a request, and its reply.
//
// A message is a length, a credential and an encrypted body. The credential holds the body's size, hash and
// key, and the hash of the message before it, so no part can be altered, replayed or moved to another
// conversation. After the greeting, that key is itself encrypted, to a public key of the other party's.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "rpc/credentials.hpp"
#include "rpc/socket.hpp"

namespace skelcast::rpc {

struct Message {
  /// The operation of a request, or the verdict of a reply.
  std::string subject{};
  /// JSON.
  std::string text{};
  std::string attachment{};

  bool operator==(const Message&) const = default;
};

/// Who is about to send how much. It is known before any memory is spent on the body.
struct Announcement {
  uid_t author;
  std::uint64_t size;
};

class Channel {
 public:
  /// The socket must outlive the channel.
  Channel(const Socket& socket, Credentials credentials);

  /// Only the author of the last announcement can read it; before the first, anybody can.
  void send(const Message& message, Deadline deadline);

  [[nodiscard]] Announcement receive_announcement(Deadline deadline);

  /// The message last announced. The caller has judged its size.
  [[nodiscard]] Message receive_message(Deadline deadline);

 private:
  struct Incoming {
    Announcement announcement;
    std::string hash;
    std::string key;
    std::string public_key;
  };

  [[nodiscard]] std::string unwrapped(std::string key) const;

  const Socket& socket_;
  Credentials credentials_;
  /// For this conversation alone.
  std::string public_key_;
  std::string secret_key_;
  std::string sent_hash_;
  std::optional<Incoming> incoming_;
};

}  // namespace skelcast::rpc
