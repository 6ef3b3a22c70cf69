// MPI-IO. File pointers are followed here rather than asked for, since asking for the shared one takes a
// lock.
#include <unordered_map>

#include "core/digest.hpp"
#include "tracer/wrappers/file_view.hpp"
#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

struct MpiFile {
  trace::FileId id = trace::FileId::none;
  Communicators::Shared communicator;
  FileView view;
  std::uint64_t position = 0;  ///< In visible bytes. Of the shared pointer, only this rank's moves are known.
};

/// Used under the recorder's lock, and like the session never destroyed.
std::unordered_map<Handle, MpiFile>& mpi_files() {
  static auto* const files = new std::unordered_map<Handle, MpiFile>;
  return *files;
}

MpiFile* find_mpi_file(Call& call, Handle handle) {
  const auto found = mpi_files().find(handle);
  if (found != mpi_files().end()) return &found->second;
  call.unmodelled();
  return nullptr;
}

using Interface = trace::FileInterface;

void record_file(Call& call, const MpiFile& file, Interface interface, FileOperation operation,
                 Handle request) {
  operation.access.id = file.id;
  operation.access.interface = interface;
  if (interface == Interface::mpi_collective) operation.communicator = file.communicator.get();
  call.file(operation, request);
}

void describe_open(Call& call, MPI_Comm comm, const char* name, int /*mode*/, MPI_Info /*info*/,
                   const MPI_File* opened) {
  const auto& communicator = call.communicator(handle_of(comm));
  if (!communicator) return;
  MpiFile& file = mpi_files()[handle_of(*opened)];
  file = {.id = trace::FileId{core::digest_of(name).low}, .communicator = communicator};
  record_file(call, file, Interface::mpi_collective, {Operation::file_open}, Handle::none);
}

void describe_close(Call& call, Handle closed) {
  if (const MpiFile* file = find_mpi_file(call, closed)) {
    record_file(call, *file, Interface::mpi_collective, {Operation::file_close}, Handle::none);
    mpi_files().erase(closed);
  }
}

void describe_sync(Call& call, MPI_File handle) {
  if (const MpiFile* file = find_mpi_file(call, handle_of(handle))) {
    record_file(call, *file, Interface::mpi_collective, {Operation::file_sync}, Handle::none);
  }
}

/// Collective calls that move no data cost what a barrier does.
template <class Setting>
void describe_setting(Call& call, MPI_File handle, Setting /*setting*/) {
  if (const MpiFile* file = find_mpi_file(call, handle_of(handle))) {
    call.collective(*file->communicator, {Operation::barrier}, Handle::none);
  }
}

void describe_set_view(Call& call, MPI_File handle, MPI_Offset displacement, MPI_Datatype element,
                       MPI_Datatype file_type, const char* /*representation*/, MPI_Info info) {
  if (MpiFile* file = find_mpi_file(call, handle_of(handle))) {
    file->view = FileView{displacement, element, file_type};
    file->position = 0;
    describe_setting(call, handle, info);
  }
}

void describe_seek(Call& call, MPI_File handle, MPI_Offset offset, int whence) {
  if (MpiFile* file = find_mpi_file(call, handle_of(handle))) {
    // The end is taken to be where the pointer is, as it is for a program that appends.
    file->position = (whence == MPI_SEEK_SET ? 0 : file->position) + file->view.bytes_before(offset);
  }
}

void describe_seek_shared(Call& call, MPI_File handle, MPI_Offset offset, int whence) {
  describe_seek(call, handle, offset, whence);
  describe_setting(call, handle, offset);
}

/// Every form of read or write. What follows the datatype says how it completes.
template <Operation Direction, Interface How>
struct FileTransfer {
  static int run(FunctionCount& function, auto next, MPI_File handle, MPI_Offset offset, auto* buffer,
                 auto count, MPI_Datatype type, auto... last) {
    const auto invoke = [&] { return next(handle, offset, buffer, count, type, last...); };
    return timed(function, invoke, [&](Call& call) {
      if (const MpiFile* file = find_mpi_file(call, handle_of(handle))) {
        record(call, *file, file->view.bytes_before(offset), bytes_of(count, type),
               request_of(handle, last...));
      }
    });
  }

  static int run(FunctionCount& function, auto next, MPI_File handle, auto* buffer, auto count,
                 MPI_Datatype type, auto... last) {
    const auto invoke = [&] { return next(handle, buffer, count, type, last...); };
    return timed(function, invoke, [&](Call& call) {
      if (MpiFile* file = find_mpi_file(call, handle_of(handle))) {
        const std::uint64_t bytes = bytes_of(count, type);
        record(call, *file, file->position, bytes, request_of(handle, last...));
        file->position += bytes;
      }
    });
  }

  static void record(Call& call, const MpiFile& file, std::uint64_t position, std::uint64_t bytes,
                     Handle request) {
    const FileOperation operation{
        .operation = Direction, .bytes = bytes, .access = file.view.locate(position, bytes)};
    record_file(call, file, How, operation, request);
  }

  static Handle request_of(MPI_File /*file*/, const MPI_Status* /*status*/) { return Handle::none; }
  static Handle request_of(MPI_File /*file*/, const MPI_Request* request) { return new_request(request); }
  /// A file has at most one split collective under way, so its own handle can stand for that.
  static Handle request_of(MPI_File file) { return handle_of(file); }
};

void describe_split_end(Call& call, MPI_File handle, const void* /*buffer*/, const MPI_Status* /*status*/) {
  call.complete(handle_of(handle), {});
}

using IndependentRead = FileTransfer<Operation::file_read, Interface::mpi_independent>;
using IndependentWrite = FileTransfer<Operation::file_write, Interface::mpi_independent>;
using CollectiveRead = FileTransfer<Operation::file_read, Interface::mpi_collective>;
using CollectiveWrite = FileTransfer<Operation::file_write, Interface::mpi_collective>;

void wrap_file_reads(Interposer& interposer) {
  SKELCAST_WRAP_SIZED(interposer, File_read, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_at, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_shared, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_iread, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_iread_at, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_iread_shared, IndependentRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_all, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_at_all, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_ordered, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_iread_all, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_iread_at_all, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_all_begin, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_at_all_begin, CollectiveRead);
  SKELCAST_WRAP_SIZED(interposer, File_read_ordered_begin, CollectiveRead);
  SKELCAST_WRAP(interposer, File_read_all_end, After<describe_split_end>);
  SKELCAST_WRAP(interposer, File_read_at_all_end, After<describe_split_end>);
  SKELCAST_WRAP(interposer, File_read_ordered_end, After<describe_split_end>);
}

void wrap_file_writes(Interposer& interposer) {
  SKELCAST_WRAP_SIZED(interposer, File_write, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_at, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_shared, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_iwrite, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_iwrite_at, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_iwrite_shared, IndependentWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_all, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_at_all, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_ordered, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_iwrite_all, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_iwrite_at_all, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_all_begin, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_at_all_begin, CollectiveWrite);
  SKELCAST_WRAP_SIZED(interposer, File_write_ordered_begin, CollectiveWrite);
  SKELCAST_WRAP(interposer, File_write_all_end, After<describe_split_end>);
  SKELCAST_WRAP(interposer, File_write_at_all_end, After<describe_split_end>);
  SKELCAST_WRAP(interposer, File_write_ordered_end, After<describe_split_end>);
}

}  // namespace

void wrap_mpi_io(Interposer& interposer) {
  SKELCAST_WRAP(interposer, File_open, After<describe_open>);
  SKELCAST_WRAP(interposer, File_close, Releasing<describe_close>);
  SKELCAST_WRAP(interposer, File_sync, After<describe_sync>);
  SKELCAST_WRAP(interposer, File_seek, After<describe_seek>);
  SKELCAST_WRAP(interposer, File_seek_shared, After<describe_seek_shared>);
  SKELCAST_WRAP(interposer, File_set_view, After<describe_set_view>);
  SKELCAST_WRAP(interposer, File_set_size, After<describe_setting<MPI_Offset>>);
  SKELCAST_WRAP(interposer, File_preallocate, After<describe_setting<MPI_Offset>>);
  SKELCAST_WRAP(interposer, File_set_atomicity, After<describe_setting<int>>);
  SKELCAST_WRAP(interposer, File_set_info, After<describe_setting<MPI_Info>>);
  wrap_file_reads(interposer);
  wrap_file_writes(interposer);
}

}  // namespace skelcast::tracer
