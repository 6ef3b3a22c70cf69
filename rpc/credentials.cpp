#include "rpc/credentials.hpp"

#include "rpc/authorities.hpp"

namespace skelcast::rpc {

#ifdef SKELCAST_WITHOUT_MUNGE
constexpr const char* kNoMunge =
    "slurm.conf asks for MUNGE, and this Skelcast was built with SKELCAST_MUNGE=OFF";

std::string encode_with_munge(const std::string& /*socket_path*/, std::string_view /*payload*/,
                              std::optional<uid_t> /*reader*/) {
  throw AuthenticationError(kNoMunge);
}

Vouched decode_with_munge(const std::string& /*socket_path*/, const std::string& /*credential*/) {
  throw AuthenticationError(kNoMunge);
}
#endif

std::string Credentials::encode(std::string_view payload, std::optional<uid_t> reader) const {
  return slurm_cluster ? encode_with_slurm(*slurm_cluster, std::string{payload}, reader)
                       : encode_with_munge(munge_socket, payload, reader);
}

Vouched Credentials::decode(const std::string& credential) const {
  return slurm_cluster ? decode_with_slurm(*slurm_cluster, credential)
                       : decode_with_munge(munge_socket, credential);
}

}  // namespace skelcast::rpc
