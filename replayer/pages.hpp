// Zeroed memory that is resident before anything is timed.
#pragma once

#include <cstddef>
#include <span>

namespace skelcast::replayer {

class Pages {
 public:
  /// Throws std::system_error when the memory cannot be had.
  explicit Pages(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  [[nodiscard]] std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace skelcast::replayer
