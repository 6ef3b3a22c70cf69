// Under auth/slurm a credential is a signed JSON Web Token. libslurm has the local daemon make and verify
// one, by two functions that it has exported since 23.11 and that its headers leave out. Later releases added
// the cluster's name as a last argument, which earlier ones never look at.
#include <dlfcn.h>
#include <sodium.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "rpc/authorities.hpp"

namespace skelcast::rpc {
namespace {

constexpr uid_t kAnyReader = static_cast<uid_t>(-1);
constexpr const char* kRemedy =
    "; this host needs a running sackd, slurmd or slurmctld with the cluster's slurm.key, and the right time";

template <class Function>
Function* of_libslurm(const char* name) {
  void* found = ::dlsym(RTLD_DEFAULT, name);
  if (found == nullptr)
    throw AuthenticationError("AuthType=auth/slurm needs a Skelcast built for Slurm 23.11 or later");
  return reinterpret_cast<Function*>(found);
}

std::string from_base64(std::string_view text, int variant) {
  std::string bytes(text.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), text.data(),
                        text.size(), "=", &size, nullptr, variant) != 0)
    throw AuthenticationError("the peer sent a malformed credential");
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string encode_with_slurm(std::string cluster, std::string payload, std::optional<uid_t> reader) {
  char* made = of_libslurm<char*(uid_t, void*, int, char*)>("sack_create")(
      reader.value_or(kAnyReader), payload.data(), static_cast<int>(payload.size()), cluster.data());
  if (made == nullptr) throw AuthenticationError(std::string{"auth/slurm gave no credential"} + kRemedy);
  std::string token = made;
  of_libslurm<void(char**)>("slurm_xfree")(&made);
  return token;
}

Vouched decode_with_slurm(std::string cluster, std::string token) {
  // Slurm would verify only what comes before a NUL, and the claims that are read must be those it verified.
  if (token.find('\0') != std::string::npos || std::ranges::count(token, '.') != 2)
    throw AuthenticationError("the peer sent a malformed credential");
  if (of_libslurm<int(char*, char*)>("sack_verify")(token.data(), cluster.data()) != 0)
    throw AuthenticationError(std::string{"auth/slurm refused the credential"} + kRemedy);
  const std::size_t start = token.find('.') + 1;
  const auto claims =
      nlohmann::json::parse(from_base64(std::string_view{token}.substr(start, token.rfind('.') - start),
                                        sodium_base64_VARIANT_URLSAFE_NO_PADDING));
  return {claims.at("uid").get<uid_t>(),
          from_base64(claims.value("payload", ""), sodium_base64_VARIANT_ORIGINAL_NO_PADDING)};
}

}  // namespace skelcast::rpc
