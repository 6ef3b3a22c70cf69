// Numbers that name things, as distinct types so that one cannot be passed for another.
#pragma once

#include <cstdint>
#include <type_traits>

namespace skelcast::core {

enum class JobId : std::uint32_t {};
enum class UserId : std::uint32_t {};
enum class NodeClassId : std::uint32_t {};

template <class Id>
[[nodiscard]] constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

}  // namespace skelcast::core
