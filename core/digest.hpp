// 128-bit digests (XXH3) that name scripts, programs, inputs and skeletons without keeping their text.
// They are fast, not cryptographic: every store also keys by owner, so a crafted collision reaches only
// its author's own data.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace skelcast::core {

struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;

  /// The all-zero digest stands for "not known".
  [[nodiscard]] bool known() const { return high != 0 || low != 0; }

  /// 32 lower-case hexadecimal digits.
  [[nodiscard]] std::string hex() const;
  [[nodiscard]] static std::optional<Digest> from_hex(std::string_view text);

  /// The digest of everything so far and one more field. Fields never run together: ("ab", "c") differs
  /// from ("a", "bc"). Does not allocate.
  [[nodiscard]] Digest with(std::string_view field) const;
  [[nodiscard]] Digest with(std::uint64_t field) const;
  [[nodiscard]] Digest with(const Digest& field) const;
};

[[nodiscard]] inline Digest digest_of(std::string_view bytes) { return Digest{}.with(bytes); }

}  // namespace skelcast::core

template <>
struct std::hash<skelcast::core::Digest> {
  std::size_t operator()(const skelcast::core::Digest& digest) const noexcept { return digest.low; }
};
