// libmunge behind RAII. A context is not thread-safe, so each call makes its own.
#ifndef SKELCAST_WITHOUT_MUNGE
#include "rpc/authorities.hpp"

#include <fmt/core.h>
#include <munge.h>

#include <cstdlib>
#include <memory>

namespace skelcast::rpc {
namespace {

using MungeContext = std::unique_ptr<munge_ctx, decltype(&munge_ctx_destroy)>;
using MungeBuffer = std::unique_ptr<void, decltype(&std::free)>;

std::string_view munge_remedy(munge_err_t error) {
  switch (error) {
    case EMUNGE_SOCKET:
      return "; start munged, or correct AuthInfo in slurm.conf";
    case EMUNGE_CRED_INVALID:
      return "; both hosts need the same munge.key";
    case EMUNGE_CRED_EXPIRED:
    case EMUNGE_CRED_REWOUND:
      return "; the clocks of both hosts must agree";
    default:
      return "";
  }
}

void check_munge(munge_err_t error, const MungeContext& context) {
  if (error == EMUNGE_SUCCESS) return;
  const char* detail = munge_ctx_strerror(context.get());
  throw AuthenticationError(
      fmt::format("MUNGE: {}{}", detail != nullptr ? detail : munge_strerror(error), munge_remedy(error)));
}

MungeContext make_munge_context(const std::string& socket_path) {
  MungeContext context(munge_ctx_create(), &munge_ctx_destroy);
  if (!context) throw std::bad_alloc();
  if (!socket_path.empty()) {
    check_munge(munge_ctx_set(context.get(), MUNGE_OPT_SOCKET, socket_path.c_str()), context);
  }
  return context;
}

}  // namespace

std::string encode_with_munge(const std::string& socket_path, std::string_view payload,
                              std::optional<uid_t> reader) {
  const MungeContext context = make_munge_context(socket_path);
  if (reader) check_munge(munge_ctx_set(context.get(), MUNGE_OPT_UID_RESTRICTION, *reader), context);
  char* credential = nullptr;
  const munge_err_t error =
      munge_encode(&credential, context.get(), payload.data(), static_cast<int>(payload.size()));
  const MungeBuffer owner(credential, &std::free);
  check_munge(error, context);
  return credential;
}

Vouched decode_with_munge(const std::string& socket_path, const std::string& credential) {
  const MungeContext context = make_munge_context(socket_path);
  void* payload = nullptr;
  int size = 0;
  uid_t author = 0;
  const munge_err_t error =
      munge_decode(credential.c_str(), context.get(), &payload, &size, &author, nullptr);
  // libmunge hands over the payload of an expired or replayed credential too.
  const MungeBuffer owner(payload, &std::free);
  check_munge(error, context);
  if (payload == nullptr) return {.author = author, .payload = {}};
  return {.author = author, .payload = {static_cast<const char*>(payload), static_cast<std::size_t>(size)}};
}

}  // namespace skelcast::rpc
#endif
