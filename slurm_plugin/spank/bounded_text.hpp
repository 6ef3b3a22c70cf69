// Builds paths and variables without allocating, and so without the C++ library.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace skelcast::plugin {

/// A C string of bounded length. It remembers when something did not fit.
class BoundedText {
 public:
  static constexpr std::size_t kCapacity = 4096;

  BoundedText& operator<<(std::string_view piece) {
    overflowed_ = overflowed_ || piece.size() >= kCapacity - size_;
    if (overflowed_) return *this;
    std::ranges::copy(piece, characters_.begin() + size_);
    size_ += piece.size();
    return *this;
  }

  BoundedText& operator<<(std::uint32_t number) {
    std::array<char, 16> digits{};
    std::to_chars(digits.begin(), digits.end(), number);
    return *this << digits.data();
  }

  [[nodiscard]] bool overflowed() const { return overflowed_; }
  [[nodiscard]] std::string_view view() const { return {characters_.data(), size_}; }
  [[nodiscard]] const char* c_str() const { return characters_.data(); }
  [[nodiscard]] char* data() { return characters_.data(); }

 private:
  std::array<char, kCapacity> characters_{};
  std::size_t size_ = 0;
  bool overflowed_ = false;
};

}  // namespace skelcast::plugin
