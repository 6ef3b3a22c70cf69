// LMDB behind RAII: an environment of named tables, and transactions that abort unless committed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct MDB_env;
struct MDB_txn;

namespace skelcast::skeleton_cache::lmdb {

class Error : public std::runtime_error {
 public:
  enum class Cause { damaged, map_full, disk_full, other };

  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

enum class Table : unsigned {};

/// LMDB's own list of free pages. It can only be read.
inline constexpr Table kFreeList{0};

class Environment {
 public:
  /// The file grows as needed, up to `map_bytes`.
  Environment(std::filesystem::path directory, std::uint64_t map_bytes);

  /// No transaction may be open.
  void resize(std::uint64_t map_bytes);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

 private:
  friend class Transaction;

  /// Throws an Error that names the cache, the cause and the remedy.
  void check(int status) const;

  std::filesystem::path directory_;
  std::unique_ptr<MDB_env, void (*)(MDB_env*)> handle_;
};

/// Belongs to one thread. Views that it returns last until its next write or its end.
class Transaction {
 public:
  enum class Access { read, write };

  /// It must not write.
  using Visitor = std::function<void(std::string_view key, std::string_view value)>;

  /// Writers take turns; readers never wait.
  Transaction(const Environment& environment, Access access);

  /// Creates the table if need be. The handle outlives a committed transaction.
  [[nodiscard]] Table open_table(const char* name);

  [[nodiscard]] std::optional<std::string_view> get(Table table, std::string_view key) const;
  void put(Table table, std::string_view key, std::string_view value);
  /// Returns whether the key was there.
  bool erase(Table table, std::string_view key);

  /// Visits the keys that start with `prefix`, in order, from the first that is not below `from`.
  void scan(Table table, std::string_view prefix, const Visitor& visit, std::string_view from = {}) const;

  [[nodiscard]] std::uint64_t count(Table table) const;
  /// The whole pages that the table takes.
  [[nodiscard]] std::uint64_t bytes(Table table) const;

  /// On return the changes are on disk.
  void commit();

 private:
  const Environment& environment_;
  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> handle_;
};

}  // namespace skelcast::skeleton_cache::lmdb
