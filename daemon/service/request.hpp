// What a handler is given and what it returns.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/control.hpp"
#include "daemon/service/trouble.hpp"
#include "rpc/call.hpp"
#include "rpc/listener.hpp"
#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon::service {

using Json = nlohmann::json;

/// The running daemon, as the handlers see it.
struct Context {
  skeleton_cache::Cache& cache;
  Control& control;
  const rpc::Traffic& traffic;
  const UpkeepTrouble& upkeep;
};

struct Caller {
  /// From the credential, never from the request.
  core::UserId user{};
  /// Root or SlurmUser.
  bool administrator = false;

  [[nodiscard]] bool may_act_for(core::UserId other) const { return administrator || user == other; }
};

struct Request {
  Caller caller;
  /// An object.
  Json arguments;
  std::string_view attachment;

  /// Nothing when the argument is absent or null.
  template <class Value>
  [[nodiscard]] std::optional<Value> given(const char* name) const {
    const auto found = arguments.find(name);
    if (found == arguments.end() || found->is_null()) return std::nullopt;
    try {
      return found->get<Value>();
    } catch (const Json::type_error&) {
      throw rpc::Refusal(fmt::format("the request's '{}' has the wrong type", name));
    }
  }

  template <class Value>
  [[nodiscard]] Value required(const char* name) const {
    std::optional<Value> value = given<Value>(name);
    if (!value) throw rpc::Refusal(fmt::format("the request lacks '{}'", name));
    return std::move(*value);
  }

  /// The `user` argument, or else the caller. Only an administrator may name somebody else.
  [[nodiscard]] core::UserId subject() const;

  /// Whose data a listing covers: the subject's, or everybody's for an administrator who names nobody.
  [[nodiscard]] std::optional<core::UserId> scope() const;
};

struct Reply {
  Json document;
  std::string attachment;
};

}  // namespace skelcast::daemon::service
