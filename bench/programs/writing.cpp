// The shapes that write files. They work in the current directory and remove what they wrote.
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <vector>

#include "bench/programs/shapes.hpp"

namespace skelcast::shapes {

double tiles(const Run& run) {
  constexpr int kRows = 128;
  constexpr int kRowDoubles = 256;
  MPI_Datatype tile = MPI_DATATYPE_NULL;
  MPI_Datatype padded_tile = MPI_DATATYPE_NULL;
  MPI_Type_vector(kRows, kRowDoubles, kRowDoubles * run.ranks, MPI_DOUBLE, &tile);
  constexpr MPI_Aint kRowBytes = kRowDoubles * sizeof(double);
  MPI_Type_create_resized(tile, 0, kRowBytes * kRows * run.ranks, &padded_tile);
  MPI_Type_commit(&padded_tile);

  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "tiles.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_set_view(file, kRowBytes * run.rank, MPI_DOUBLE, padded_tile, "native", MPI_INFO_NULL);
  std::vector<double> values(std::size_t{kRows} * kRowDoubles);
  for (int step = 0; step < run.steps(40); ++step) {
    values[0] += churn(4'500'000);
    MPI_File_write_all(file, values.data(), kRows * kRowDoubles, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
  }
  MPI_File_close(&file);
  MPI_Type_free(&padded_tile);
  MPI_Type_free(&tile);
  return values[0];
}

double checkpoint(const Run& run) {
  const std::string name = "checkpoint." + std::to_string(run.rank);
  const int file = ::creat(name.c_str(), 0600);
  if (file < 0) throw std::system_error(errno, std::generic_category(), name);

  const std::vector<char> block(std::size_t{64} * 1024, 'x');
  double sum = 0;
  for (int step = 0; step < run.steps(30); ++step) {
    for (int piece = 0; piece < 8; ++piece) {
      sum += churn(900'000);
      if (::write(file, block.data(), block.size()) < 0) {
        throw std::system_error(errno, std::generic_category(), name);
      }
    }
    ::fsync(file);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ::close(file);
  ::unlink(name.c_str());
  return sum;
}

}  // namespace skelcast::shapes
