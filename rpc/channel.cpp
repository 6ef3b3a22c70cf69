// Seals and opens messages with libsodium, and has a credential vouch for each seal.
#include "rpc/channel.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sodium.h>

#include <array>
#include <cstring>

#include "rpc/wire_generated.h"

namespace skelcast::rpc {
namespace {

constexpr std::uint32_t kProtocolVersion = 2;
/// Under `use_client_ids` one lists all of its author's groups.
constexpr std::uint32_t kMaxCredentialSize = 64 << 10;
/// A key seals one body only, so the nonce need not vary.
constexpr std::array<unsigned char, crypto_secretbox_NONCEBYTES> kFixedNonce{};

const unsigned char* octets(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* writable_octets(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

std::string copy_of(const flatbuffers::Vector<std::uint8_t>* bytes) {
  return {reinterpret_cast<const char*>(bytes->data()), bytes->size()};
}

auto add_octets(flatbuffers::FlatBufferBuilder& builder, std::string_view bytes) {
  return builder.CreateVector(octets(bytes), bytes.size());
}

template <typename Table>
const Table& verified_table(std::string_view bytes) {
  flatbuffers::Verifier verifier(octets(bytes), bytes.size());
  if (!verifier.VerifyBuffer<Table>(nullptr)) throw AuthenticationError("the peer sent a malformed message");
  return *flatbuffers::GetRoot<Table>(bytes.data());
}

std::string hash_of_body(std::string_view body) {
  std::string hash(crypto_generichash_BYTES, '\0');
  crypto_generichash(writable_octets(hash), hash.size(), octets(body), body.size(), nullptr, 0);
  return hash;
}

std::string encrypt_body(const Message& message, std::string_view key) {
  flatbuffers::FlatBufferBuilder builder;
  const auto subject = builder.CreateString(message.subject);
  const auto text = builder.CreateString(message.text);
  const auto attachment = add_octets(builder, message.attachment);
  builder.Finish(wire::CreateBody(builder, subject, text, attachment));

  std::string body(builder.GetSize() + crypto_secretbox_MACBYTES, '\0');
  crypto_secretbox_easy(writable_octets(body), builder.GetBufferPointer(), builder.GetSize(),
                        kFixedNonce.data(), octets(key));
  return body;
}

std::string wrapped(std::string_view key, std::string_view public_key) {
  std::string box(key.size() + crypto_box_SEALBYTES, '\0');
  if (crypto_box_seal(writable_octets(box), octets(key), key.size(), octets(public_key)) != 0)
    throw AuthenticationError("the peer sent a malformed seal");
  return box;
}

std::string framed_credential(std::string_view credential) {
  const std::uint32_t size = htonl(static_cast<std::uint32_t>(credential.size()));
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(credential);
}

std::string receive_credential(const Socket& socket, Deadline deadline) {
  std::uint32_t size = 0;
  std::memcpy(&size, socket.receive(sizeof size, deadline).data(), sizeof size);
  size = ntohl(size);
  if (size == 0 || size > kMaxCredentialSize) {
    throw AuthenticationError("the peer does not speak Skelcast's protocol");
  }
  return socket.receive(size, deadline);
}

}  // namespace

Channel::Channel(const Socket& socket, Credentials credentials)
    : socket_(socket), credentials_(std::move(credentials)) {
  if (sodium_init() < 0) throw std::runtime_error("libsodium found no source of randomness");
  public_key_.resize(crypto_box_PUBLICKEYBYTES);
  secret_key_.resize(crypto_box_SECRETKEYBYTES);
  crypto_box_keypair(writable_octets(public_key_), writable_octets(secret_key_));
}

std::string Channel::unwrapped(std::string key) const {
  if (sent_hash_.empty() && key.size() == crypto_secretbox_KEYBYTES) return key;
  std::string opened(crypto_secretbox_KEYBYTES, '\0');
  if (key.size() != opened.size() + crypto_box_SEALBYTES ||
      crypto_box_seal_open(writable_octets(opened), octets(key), key.size(), octets(public_key_),
                           octets(secret_key_)) != 0)
    throw AuthenticationError("the peer sent a malformed seal");
  return opened;
}

void Channel::send(const Message& message, Deadline deadline) {
  std::string key(crypto_secretbox_KEYBYTES, '\0');
  crypto_secretbox_keygen(writable_octets(key));
  const std::string body = encrypt_body(message, key);
  sent_hash_ = hash_of_body(body);

  flatbuffers::FlatBufferBuilder builder;
  const auto hash = add_octets(builder, sent_hash_);
  const auto stored_key = add_octets(builder, incoming_ ? wrapped(key, incoming_->public_key) : key);
  const auto public_key = add_octets(builder, public_key_);
  const auto answers = add_octets(builder, incoming_ ? incoming_->hash : "");
  builder.Finish(
      wire::CreateSeal(builder, kProtocolVersion, body.size(), hash, stored_key, answers, public_key));
  const std::string_view seal(reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize());

  const auto reader = incoming_ ? std::optional(incoming_->announcement.author) : std::nullopt;
  socket_.send(framed_credential(credentials_.encode(seal, reader)), deadline);
  socket_.send(body, deadline);
}

Announcement Channel::receive_announcement(Deadline deadline) {
  const Vouched credential = credentials_.decode(receive_credential(socket_, deadline));
  const auto& seal = verified_table<wire::Seal>(credential.payload);
  if (seal.version() != kProtocolVersion) {
    throw AuthenticationError(fmt::format(
        "the peer speaks protocol {} and this program {}; install one version of Skelcast on both",
        seal.version(), kProtocolVersion));
  }
  if (copy_of(seal.answers()) != sent_hash_) {
    throw AuthenticationError("the peer's message belongs to another conversation");
  }
  if (seal.public_key() == nullptr || seal.public_key()->size() != crypto_box_PUBLICKEYBYTES ||
      seal.body_size() <= crypto_secretbox_MACBYTES) {
    throw AuthenticationError("the peer sent a malformed seal");
  }
  incoming_ = Incoming{.announcement = {.author = credential.author, .size = seal.body_size()},
                       .hash = copy_of(seal.body_hash()),
                       .key = unwrapped(copy_of(seal.key())),
                       .public_key = copy_of(seal.public_key())};
  return incoming_->announcement;
}

Message Channel::receive_message(Deadline deadline) {
  const Incoming& incoming = incoming_.value();
  std::string bytes = socket_.receive(incoming.announcement.size, deadline);
  if (hash_of_body(bytes) != incoming.hash ||
      crypto_secretbox_open_easy(writable_octets(bytes), octets(bytes), bytes.size(), kFixedNonce.data(),
                                 octets(incoming.key)) != 0) {
    throw AuthenticationError("the message was altered on its way");
  }
  bytes.resize(bytes.size() - crypto_secretbox_MACBYTES);
  const auto& body = verified_table<wire::Body>(bytes);
  return {
      .subject = body.subject()->str(), .text = body.text()->str(), .attachment = copy_of(body.attachment())};
}

}  // namespace skelcast::rpc
