// The two sources of credentials.hpp.
#pragma once

#include "rpc/credentials.hpp"

namespace skelcast::rpc {

[[nodiscard]] std::string encode_with_munge(const std::string& socket_path, std::string_view payload,
                                            std::optional<uid_t> reader);
[[nodiscard]] Vouched decode_with_munge(const std::string& socket_path, const std::string& credential);

[[nodiscard]] std::string encode_with_slurm(std::string cluster, std::string payload,
                                            std::optional<uid_t> reader);
[[nodiscard]] Vouched decode_with_slurm(std::string cluster, std::string token);

}  // namespace skelcast::rpc
