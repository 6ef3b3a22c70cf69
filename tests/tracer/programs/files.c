// File scenarios, in the current directory.
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "scenarios.h"

static char data[1 << 16];

/// Two ranks write the left and right halves of a matrix of 8 by 16 doubles, after a header of 64 bytes.
void mpi_files(void) {
  const int whole[] = {8, 16};
  const int part[] = {8, 8};
  const int corner[] = {0, 8 * rank};
  MPI_Datatype tile;
  MPI_Type_create_subarray(2, whole, part, corner, MPI_ORDER_C, MPI_DOUBLE, &tile);
  MPI_Type_commit(&tile);

  MPI_File file;
  MPI_Request request;
  MPI_File_open(MPI_COMM_WORLD, "matrix", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, 32L * rank, data, 32, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, 64, MPI_DOUBLE, tile, "native", MPI_INFO_NULL);
  MPI_Type_free(&tile);
  MPI_File_write_all(file, data, 32, MPI_DOUBLE, MPI_STATUS_IGNORE);
  MPI_File_write_all_begin(file, data, 32, MPI_DOUBLE);
  MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_seek(file, 8, MPI_SEEK_SET);
  MPI_File_iread(file, data, 8, MPI_DOUBLE, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void descriptors(void) {
  const int file = open("raw", O_CREAT | O_RDWR | O_DSYNC, 0600);
  EXPECT(write(file, data, 1000) == 1000);
  EXPECT(pwrite(file, data, 200, 5000) == 200);
  EXPECT(fsync(file) == 0);
  EXPECT(read(file, data, 300) == 300);
  close(file);

  // The pipe takes the file's number.
  int ends[2];
  EXPECT(pipe(ends) == 0 && ends[0] == file);
  errno = EDOM;
  EXPECT(write(ends[1], data, 7) == 7 && read(ends[0], data, 7) == 7 && errno == EDOM);
  EXPECT(write(-1, data, 1) == -1 && errno == EBADF);
}

/// Writes 85,536 bytes and reads them back.
static void streams(void) {
  FILE* text = fopen("text", "w");
  for (int line = 0; line < 2000; ++line) fprintf(text, "%4d %.2f\n", line, 0.5);
  fwrite(data, 1, sizeof data, text);
  fclose(text);

  char line[16];
  text = fopen("text", "r");
  EXPECT(fgets(line, sizeof line, text) != NULL && strcmp(line, "   0 0.50\n") == 0);
  while (fread(data, 1, 1000, text) > 0) continue;
  fclose(text);
}

void posix_files(void) {
  descriptors();
  streams();
}
