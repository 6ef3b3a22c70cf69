// libdivsufsort sorts bytes, so wider symbols are spelt big-endian and only aligned suffixes are kept.
#include "skeleton/folding/suffix_array.hpp"

#include <divsufsort.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <new>
#include <stdexcept>

#include "core/huge_pages.hpp"

namespace skelcast::skeleton::folding {
namespace {

constexpr std::size_t kLongestText = std::size_t{1} << 28U;

std::vector<sauchar_t> spell(std::span<const Symbol> text, unsigned width) {
  std::vector<sauchar_t> bytes = core::large_reserve<sauchar_t>(text.size() * width);
  if (width == 1) {
    bytes.assign(text.begin(), text.end());
    return bytes;
  }
  for (const Symbol symbol : text) {
    for (unsigned byte = width; byte-- > 0;) {
      bytes.push_back(static_cast<sauchar_t>(symbol >> (CHAR_BIT * byte)));
    }
  }
  return bytes;
}

}  // namespace

std::vector<Position> suffix_array(std::span<const Symbol> text) {
  if (text.empty()) return {};
  if (text.size() > kLongestText) throw std::length_error("cannot fold more than 2^28 events of one rank");

  Symbol bits_in_use = 1;
  for (const Symbol symbol : text) bits_in_use |= symbol;
  const unsigned width = (static_cast<unsigned>(std::bit_width(bits_in_use)) + CHAR_BIT - 1) / CHAR_BIT;
  const std::vector<sauchar_t> bytes = spell(text, width);

  std::vector<Position> suffixes = core::large_array<Position>(bytes.size());
  auto* output = reinterpret_cast<saidx_t*>(suffixes.data());
  if (divsufsort(bytes.data(), output, static_cast<saidx_t>(bytes.size())) != 0) throw std::bad_alloc();

  if (width > 1) {
    std::erase_if(suffixes, [width](Position start) { return start % width != 0; });
    for (Position& start : suffixes) start /= width;
  }
  return suffixes;
}

}  // namespace skelcast::skeleton::folding
