#include "core/digest.hpp"

#include <fmt/format.h>

// Compiled in, so that the plugins and the tracer bring no library into their host process for it.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <charconv>

namespace skelcast::core {
namespace {

constexpr std::size_t kHexDigitsPerWord = 16;

std::optional<std::uint64_t> parse_hex_word(std::string_view text) {
  std::uint64_t word = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), word, 16);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return word;
}

}  // namespace

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

std::optional<Digest> Digest::from_hex(std::string_view text) {
  if (text.size() != 2 * kHexDigitsPerWord) return std::nullopt;
  const auto upper = parse_hex_word(text.substr(0, kHexDigitsPerWord));
  const auto lower = parse_hex_word(text.substr(kHexDigitsPerWord));
  if (!upper || !lower) return std::nullopt;
  return Digest{*upper, *lower};
}

Digest Digest::with(std::string_view field) const {
  const XXH128_hash_t hash = XXH3_128bits(field.data(), field.size());
  return with(Digest{hash.high64, hash.low64});
}

Digest Digest::with(std::uint64_t field) const { return with(Digest{0, field}); }

Digest Digest::with(const Digest& field) const {
  const std::array words{high, low, field.high, field.low};
  const XXH128_hash_t hash = XXH3_128bits(words.data(), sizeof(words));
  return {hash.high64, hash.low64};
}

}  // namespace skelcast::core
