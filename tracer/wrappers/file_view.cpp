// Takes datatypes apart to count their contiguous pieces.
#include "tracer/wrappers/file_view.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "tracer/wrappers/hooks.hpp"
#include "tracer/wrappers/recipe.hpp"

namespace skelcast::tracer {
namespace {

struct Span {
  std::uint64_t size = 0;
  std::uint64_t first_byte = 0;
  std::uint64_t true_extent = 0;
  std::uint64_t extent = 0;
};

Span span_of(MPI_Datatype type) {
  MPI_Count lower_bound = 0;
  MPI_Count extent = 0;
  MPI_Count first_byte = 0;
  MPI_Count true_extent = 0;
  PMPI_Type_get_extent_x(type, &lower_bound, &extent);
  PMPI_Type_get_true_extent_x(type, &first_byte, &true_extent);
  return {bytes_of(1, type), static_cast<std::uint64_t>(first_byte), static_cast<std::uint64_t>(true_extent),
          static_cast<std::uint64_t>(extent)};
}

/// Elements in a row of a part of an array: rows join up for as long as the part is as wide as the array.
std::uint64_t row_length(std::span<const int> whole, std::span<const int> part, int order) {
  std::uint64_t length = 1;
  for (std::size_t step = 0; step < whole.size(); ++step) {
    const std::size_t axis = order == MPI_ORDER_FORTRAN ? step : whole.size() - 1 - step;
    length *= static_cast<std::uint64_t>(part[axis]);
    if (part[axis] != whole[axis]) break;
  }
  return length;
}

std::uint64_t subarray_row_length(std::span<const int> integers) {
  const auto axes = static_cast<std::size_t>(integers[0]);
  return row_length(integers.subspan(1, axes), integers.subspan(1 + axes, axes), integers.back());
}

std::uint64_t darray_row_length(std::span<const int> integers) {
  const auto axes = static_cast<std::size_t>(integers[2]);
  const auto list = [&](std::size_t position) { return integers.subspan(3 + position * axes, axes); };
  const auto whole = list(0);
  std::vector<int> part(axes);
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const int processes = std::max(list(3)[axis], 1);
    const int usual = list(1)[axis] == MPI_DISTRIBUTE_CYCLIC ? 1 : (whole[axis] + processes - 1) / processes;
    const int given = list(2)[axis];
    part[axis] = processes == 1 ? whole[axis] : (given == MPI_DISTRIBUTE_DFLT_DARG ? usual : given);
  }
  return row_length(whole, part, integers.back());
}

/// The mean size of a type's contiguous pieces.
std::uint64_t piece_bytes(MPI_Datatype type, int depth_left) {
  const Span span = span_of(type);
  if (span.size == span.true_extent || span.size == 0 || depth_left == 0) return span.size;
  const Recipe recipe{type};
  if (recipe.parts.empty()) return span.size;

  MPI_Datatype part = recipe.parts.front();
  const Span part_span = span_of(part);
  if (part_span.size != part_span.extent && recipe.parts.size() == 1)
    return piece_bytes(part, depth_left - 1);
  if (recipe.combiner == MPI_COMBINER_SUBARRAY) return subarray_row_length(recipe.integers) * part_span.size;
  if (recipe.combiner == MPI_COMBINER_DARRAY) return darray_row_length(recipe.integers) * part_span.size;
  // Vectors, indexed types and structs all start with their number of blocks.
  return recipe.integers.empty() ? span.size : span.size / std::max(recipe.integers.front(), 1);
}

}  // namespace

FileView::FileView(MPI_Offset displacement, MPI_Datatype element, MPI_Datatype file_type)
    : element_bytes_{bytes_of(1, element)} {
  constexpr int kMaxNesting = 16;
  const Span span = span_of(file_type);
  if (span.size == 0) return;

  first_byte_ = static_cast<std::uint64_t>(std::max<MPI_Offset>(displacement, 0)) + span.first_byte;
  tile_bytes_ = span.size;
  tile_extent_ = std::max(span.extent, span.size);
  block_bytes_ = std::clamp<std::uint64_t>(piece_bytes(file_type, kMaxNesting), 1, span.size);
  const std::uint64_t pieces = span.size / block_bytes_;
  const std::uint64_t spanned = std::max(span.true_extent, span.size);
  stride_bytes_ = pieces > 1 ? (spanned - block_bytes_) / (pieces - 1) : tile_extent_;
}

trace::FileAccess FileView::locate(std::uint64_t position, std::uint64_t bytes) const {
  const std::uint64_t in_tile = position % tile_bytes_;
  const std::uint64_t in_block = in_tile % block_bytes_;
  trace::FileAccess access;
  access.offset =
      first_byte_ + position / tile_bytes_ * tile_extent_ + in_tile / block_bytes_ * stride_bytes_ + in_block;
  if (stride_bytes_ > block_bytes_ && in_block + bytes > block_bytes_) {
    access.block_bytes = block_bytes_;
    access.stride_bytes = stride_bytes_;
  }
  return access;
}

}  // namespace skelcast::tracer
