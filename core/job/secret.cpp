#include "core/job/secret.hpp"

#include <sodium/crypto_shorthash_siphash24.h>
#include <sys/random.h>

#include <array>

#include "core/files.hpp"

namespace skelcast::core {
namespace {

enum Purpose : std::uint64_t { kForKey, kForContext, kForToken };

Digest masked(const Digest& value, const Digest& secret, std::uint64_t salt, Purpose purpose) {
  static_assert(sizeof(Digest) == crypto_shorthash_siphashx24_KEYBYTES);
  const std::array<std::uint64_t, 2> message{salt, purpose};
  Digest pad;
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(&pad),
                              reinterpret_cast<const unsigned char*>(message.data()), sizeof message,
                              reinterpret_cast<const unsigned char*>(&secret));
  return {value.high ^ pad.high, value.low ^ pad.low};
}

}  // namespace

JobMark toggle_mask(JobMark mark, const Digest& secret) {
  if (mark.salt == 0) return mark;
  mark.submit_key = masked(mark.submit_key, secret, mark.salt, kForKey);
  mark.context = masked(mark.context, secret, mark.salt, kForContext);
  return mark;
}

std::string trace_token(const JobMark& mark, const Digest& secret) {
  return masked({}, secret, mark.salt, kForToken).hex().substr(16);
}

Digest random_digest() {
  Digest digest;
  if (::getrandom(&digest, sizeof digest, GRND_NONBLOCK) != sizeof digest) throw_errno("no random numbers");
  return digest;
}

}  // namespace skelcast::core
