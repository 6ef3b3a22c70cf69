// The frame around everything that Skelcast stores or exchanges: a FlatBuffer with a file identifier and
// a `version` field, inside one zstd frame whose checksum reveals truncation and damage.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/format_error.hpp"

namespace skelcast::core {

struct StoredFormat {
  /// For messages, such as "skeleton".
  const char* noun;
  /// The schema's four-character file_identifier.
  const char* identifier;
  /// The version that this release writes. It reads every earlier one.
  std::uint32_t version;
  /// The largest buffer accepted, after decompression.
  std::size_t max_bytes;
};

/// Compresses a finished buffer. Negative levels are faster, and 19 is the smallest.
[[nodiscard]] std::string seal(const flatbuffers::FlatBufferBuilder& finished, int level = 3);

/// Gives back the buffer, not yet verified. Throws FormatError.
[[nodiscard]] std::string unseal(std::string_view bytes, const StoredFormat& format);

[[noreturn]] void refuse_damaged(const StoredFormat& format, std::string_view cause);
void refuse_if_newer(const StoredFormat& format, std::uint32_t version);

/// The verified root table, which points into `buffer`. Throws FormatError.
template <class Root>
[[nodiscard]] const Root& verified_root(std::string_view buffer, const StoredFormat& format) {
  constexpr flatbuffers::uoffset_t kMaxDepth = 64;
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(buffer.size() / 4 + 1);
  const auto* data = reinterpret_cast<const std::uint8_t*>(buffer.data());
  flatbuffers::Verifier verifier(data, buffer.size(), kMaxDepth, max_tables);
  if (!verifier.VerifyBuffer<Root>(format.identifier)) refuse_damaged(format, "its structure is invalid");
  const Root& root = *flatbuffers::GetRoot<Root>(data);
  refuse_if_newer(format, root.version());
  return root;
}

/// Writes a root table of the object API.
template <class Native>
[[nodiscard]] std::string pack(Native root, const StoredFormat& format, int level = 3) {
  root.version = static_cast<decltype(root.version)>(format.version);
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Native::TableType::Pack(builder, &root), format.identifier);
  return seal(builder, level);
}

/// Reads a root table into the object API. Throws FormatError.
template <class Native>
[[nodiscard]] Native unpack(std::string_view bytes, const StoredFormat& format) {
  const std::string buffer = unseal(bytes, format);
  Native root;
  verified_root<typename Native::TableType>(buffer, format).UnPackTo(&root);
  return root;
}

}  // namespace skelcast::core
