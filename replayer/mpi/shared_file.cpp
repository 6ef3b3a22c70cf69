#include "replayer/mpi/shared_file.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <stdexcept>
#include <string>

namespace skelcast::replayer::mpi {
namespace {

class SharedFile final : public ScratchFile {
 public:
  SharedFile(const std::filesystem::path& path, MPI_Comm members, bool strided)
      : path_(path), strided_(strided) {
    check(MPI_File_open(members, path.c_str(), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &together_));
    // Setting a view is collective, so a rank that strides alone needs a handle of its own.
    if (strided) check(MPI_File_open(MPI_COMM_SELF, path.c_str(), MPI_MODE_RDWR, MPI_INFO_NULL, &alone_));
  }

  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  ~SharedFile() override {
    // A rank that is failing cannot count on the others to close with it.
    if (std::uncaught_exceptions() > 0) return;
    if (strided_) MPI_File_close(&alone_);
    MPI_File_close(&together_);
  }

  void transfer(const skeleton::FileAccess& access, std::byte* buffer) override {
    MPI_File file = strided_ && !access.collective ? alone_ : together_;
    if (strided_) set_view(file, access);
    const auto at = static_cast<MPI_Offset>(strided_ ? 0 : access.offset);
    const auto bytes = static_cast<int>(access.bytes);
    if (access.action == skeleton::FileAction::read) {
      const auto read = access.collective ? MPI_File_read_at_all : MPI_File_read_at;
      check(read(file, at, buffer, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    } else {
      const auto write = access.collective ? MPI_File_write_at_all : MPI_File_write_at;
      check(write(file, at, buffer, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    }
  }

  void sync() override { check(MPI_File_sync(together_)); }

  void truncate(std::uint64_t bytes) override {
    check(MPI_File_set_size(together_, static_cast<MPI_Offset>(bytes)));
  }

 private:
  void set_view(MPI_File file, const skeleton::FileAccess& access) const {
    const bool contiguous = access.block_bytes == 0 || access.block_bytes >= access.bytes;
    const std::uint64_t block = contiguous ? std::max<std::uint64_t>(access.bytes, 1) : access.block_bytes;
    const auto blocks = static_cast<int>(contiguous ? 1 : (access.bytes - 1) / block + 1);
    MPI_Datatype pieces = MPI_DATATYPE_NULL;
    MPI_Type_create_hvector(blocks, static_cast<int>(block), static_cast<MPI_Aint>(access.stride_bytes),
                            MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);
    check(MPI_File_set_view(file, static_cast<MPI_Offset>(access.offset), MPI_BYTE, pieces, "native",
                            MPI_INFO_NULL));
    MPI_Type_free(&pieces);
  }

  void check(int status) const {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> cause{};
    int length = 0;
    MPI_Error_string(status, cause.data(), &length);
    throw std::runtime_error("scratch file " + path_.string() + ": " + cause.data() +
                             "; --scratch must be a directory with free space that every node shares");
  }

  std::filesystem::path path_;
  bool strided_;
  MPI_File together_ = MPI_FILE_NULL;
  MPI_File alone_ = MPI_FILE_NULL;
};

}  // namespace

std::unique_ptr<ScratchFile> open_together(const std::filesystem::path& path, MPI_Comm members,
                                           bool strided) {
  return std::make_unique<SharedFile>(path, members, strided);
}

}  // namespace skelcast::replayer::mpi
