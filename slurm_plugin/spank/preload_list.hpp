// Adds the tracer to LD_PRELOAD and takes it out again, without allocating.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace skelcast::plugin {

inline constexpr std::string_view kPreloadLibraryName = "libskelcast-preload.so";

/// The dynamic loader splits the list at either, and has no way to escape them.
inline constexpr std::string_view kPreloadSeparators = ": ";

/// A C string of bounded length. It remembers when something did not fit.
class BoundedText {
 public:
  static constexpr std::size_t kCapacity = 8192;

  BoundedText& operator<<(std::string_view piece) {
    overflowed_ = overflowed_ || piece.size() >= kCapacity - size_;
    if (overflowed_) return *this;
    std::ranges::copy(piece, characters_.begin() + size_);
    size_ += piece.size();
    return *this;
  }

  [[nodiscard]] bool overflowed() const { return overflowed_; }
  [[nodiscard]] std::string_view view() const { return {characters_.data(), size_}; }
  [[nodiscard]] const char* c_str() const { return characters_.data(); }

 private:
  std::array<char, kCapacity> characters_{};
  std::size_t size_ = 0;
  bool overflowed_ = false;
};

/// The other libraries of the list, in their order.
[[nodiscard]] inline BoundedText without_tracer(std::string_view list) {
  BoundedText others;
  while (!list.empty()) {
    const std::string_view library{list.data(),
                                   std::min(list.find_first_of(kPreloadSeparators), list.size())};
    list.remove_prefix(std::min(library.size() + 1, list.size()));
    if (library.empty() || library.ends_with(kPreloadLibraryName)) continue;
    others << (others.view().empty() ? "" : ":") << library;
  }
  return others;
}

/// The tracer goes last: a sanitizer must come first, and another MPI profiler calls on into ours.
/// Nothing when the loader could not be given the result.
[[nodiscard]] inline std::optional<BoundedText> with_tracer(std::string_view list, std::string_view tracer) {
  if (tracer.find_first_of(kPreloadSeparators) != std::string_view::npos) return std::nullopt;
  BoundedText libraries = without_tracer(list);
  libraries << (libraries.view().empty() ? "" : ":") << tracer;
  if (libraries.overflowed()) return std::nullopt;
  return libraries;
}

}  // namespace skelcast::plugin
