// The error that every reader of a stored format throws.
#pragma once

#include <stdexcept>

namespace skelcast::core {

/// Stored or received data that is truncated, damaged, of another kind, or from a newer release.
class FormatError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace skelcast::core
