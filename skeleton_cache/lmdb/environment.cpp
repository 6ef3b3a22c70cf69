// The only file that calls LMDB. Commits keep its default, synchronous, writes.
#include "skeleton_cache/lmdb/environment.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <lmdb.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace skelcast::skeleton_cache::lmdb {
namespace {

constexpr unsigned kMaxTables = 16;
/// Room for a thousand readers.
constexpr off_t kLockFileBytes = 64 << 10;
constexpr mdb_mode_t kPrivateFileMode = 0600;

MDB_val as_value(std::string_view bytes) {
  // LMDB's structure is not const-correct; it does not write through the pointer.
  return {.mv_size = bytes.size(), .mv_data = const_cast<char*>(bytes.data())};  // NOLINT(*-const-cast)
}

std::string_view as_view(const MDB_val& value) {
  return {static_cast<const char*>(value.mv_data), value.mv_size};
}

MDB_dbi as_dbi(Table table) { return static_cast<MDB_dbi>(table); }

/// LMDB maps a sparse lock file, which on a full disk would end the process with SIGBUS.
int reserve_lock_file(const std::filesystem::path& directory) {
  const int descriptor =
      open((directory / "lock.mdb").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivateFileMode);
  if (descriptor < 0) return errno;
  const int status = posix_fallocate(descriptor, 0, kLockFileBytes);
  close(descriptor);
  return status;
}

/// LMDB reports a write that was cut short as EIO, whatever cut it.
bool disk_is_full(int status, const std::filesystem::path& directory) {
  constexpr std::uintmax_t kNextToNothing = 1 << 20;
  if (status == ENOSPC || status == EDQUOT) return true;
  std::error_code unknown;
  return status == EIO && std::filesystem::space(directory, unknown).available < kNextToNothing;
}

}  // namespace

Environment::Environment(std::filesystem::path directory, std::uint64_t map_bytes)
    : directory_(std::move(directory)), handle_(nullptr, &mdb_env_close) {
  check(reserve_lock_file(directory_));
  MDB_env* handle = nullptr;
  check(mdb_env_create(&handle));
  handle_.reset(handle);
  check(mdb_env_set_maxdbs(handle, kMaxTables));
  check(mdb_env_set_mapsize(handle, map_bytes));
  // Without MDB_NOTLS each short-lived thread of the service would hold a reader slot.
  check(mdb_env_open(handle, directory_.c_str(), MDB_NOTLS, kPrivateFileMode));

  // LMDB leaves this descriptor inheritable, and the daemon starts workers that run as ordinary users.
  int data_file = -1;
  check(mdb_env_get_fd(handle, &data_file));
  check(fcntl(data_file, F_SETFD, FD_CLOEXEC) == 0 ? 0 : errno);
}

void Environment::resize(std::uint64_t map_bytes) { check(mdb_env_set_mapsize(handle_.get(), map_bytes)); }

void Environment::check(int status) const {
  if (status == MDB_SUCCESS) return;
  const auto error = [&](Error::Cause cause, std::string_view problem) {
    return Error(cause, fmt::format("the cache {} {}", directory_.string(), problem));
  };
  if (disk_is_full(status, directory_)) {
    throw error(Error::Cause::disk_full, "is on a full disk, so the change was not stored; free some space");
  }
  switch (status) {
    case MDB_MAP_FULL:
      throw error(Error::Cause::map_full, "is full; raise skelcast_cache_mib");
    case MDB_INVALID:
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_CURSOR_FULL:
    case MDB_INCOMPATIBLE:
    case MDB_PANIC:
      throw error(Error::Cause::damaged,
                  fmt::format("is damaged ({}); restart skelcastd to set it aside", mdb_strerror(status)));
    default:
      throw error(Error::Cause::other, fmt::format("cannot be used: {}", mdb_strerror(status)));
  }
}

Transaction::Transaction(const Environment& environment, Access access)
    : environment_(environment), handle_(nullptr, &mdb_txn_abort) {
  MDB_txn* handle = nullptr;
  environment_.check(
      mdb_txn_begin(environment_.handle_.get(), nullptr, access == Access::read ? MDB_RDONLY : 0, &handle));
  handle_.reset(handle);
}

Table Transaction::open_table(const char* name) {
  MDB_dbi table = 0;
  environment_.check(mdb_dbi_open(handle_.get(), name, MDB_CREATE, &table));
  return Table{table};
}

std::optional<std::string_view> Transaction::get(Table table, std::string_view key) const {
  MDB_val wanted = as_value(key);
  MDB_val value{};
  const int status = mdb_get(handle_.get(), as_dbi(table), &wanted, &value);
  if (status == MDB_NOTFOUND) return std::nullopt;
  environment_.check(status);
  return as_view(value);
}

void Transaction::put(Table table, std::string_view key, std::string_view value) {
  MDB_val stored_key = as_value(key);
  MDB_val stored_value = as_value(value);
  environment_.check(mdb_put(handle_.get(), as_dbi(table), &stored_key, &stored_value, 0));
}

bool Transaction::erase(Table table, std::string_view key) {
  MDB_val wanted = as_value(key);
  const int status = mdb_del(handle_.get(), as_dbi(table), &wanted, nullptr);
  if (status == MDB_NOTFOUND) return false;
  environment_.check(status);
  return true;
}

void Transaction::scan(Table table, std::string_view prefix, const Visitor& visit,
                       std::string_view from) const {
  MDB_cursor* opened = nullptr;
  environment_.check(mdb_cursor_open(handle_.get(), as_dbi(table), &opened));
  const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor(opened, &mdb_cursor_close);

  MDB_val key = as_value(std::max(prefix, from));
  MDB_val value{};
  int status = mdb_cursor_get(cursor.get(), &key, &value, key.mv_size == 0 ? MDB_FIRST : MDB_SET_RANGE);
  while (status == MDB_SUCCESS && as_view(key).starts_with(prefix)) {
    visit(as_view(key), as_view(value));
    status = mdb_cursor_get(cursor.get(), &key, &value, MDB_NEXT);
  }
  if (status != MDB_NOTFOUND) environment_.check(status);
}

std::uint64_t Transaction::count(Table table) const {
  MDB_stat statistics{};
  environment_.check(mdb_stat(handle_.get(), as_dbi(table), &statistics));
  return statistics.ms_entries;
}

std::uint64_t Transaction::bytes(Table table) const {
  MDB_stat statistics{};
  environment_.check(mdb_stat(handle_.get(), as_dbi(table), &statistics));
  return (statistics.ms_branch_pages + statistics.ms_leaf_pages + statistics.ms_overflow_pages) *
         statistics.ms_psize;
}

void Transaction::commit() { environment_.check(mdb_txn_commit(handle_.release())); }

}  // namespace skelcast::skeleton_cache::lmdb
