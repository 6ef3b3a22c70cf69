// An MPI file view, reduced to equal blocks at an equal stride. That is exact for vectors and for tiles of a
// matrix, and keeps the number and the mean size of the pieces of anything else.
#pragma once

#include <mpi.h>

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

class FileView {
 public:
  /// The view that a file is opened with: all of its bytes.
  FileView() = default;
  FileView(MPI_Offset displacement, MPI_Datatype element, MPI_Datatype file_type);

  /// MPI's offsets count elements.
  [[nodiscard]] std::uint64_t bytes_before(MPI_Offset offset) const {
    return static_cast<std::uint64_t>(offset) * element_bytes_;
  }

  /// Where an access falls that starts `position` visible bytes into the view.
  [[nodiscard]] trace::FileAccess locate(std::uint64_t position, std::uint64_t bytes) const;

 private:
  std::uint64_t first_byte_ = 0;
  std::uint64_t element_bytes_ = 1;
  std::uint64_t tile_bytes_ = 1;   ///< Visible in one repeat of the file type,
  std::uint64_t tile_extent_ = 1;  ///< which spans this much of the file.
  std::uint64_t block_bytes_ = 1;
  std::uint64_t stride_bytes_ = 1;
};

}  // namespace skelcast::tracer
