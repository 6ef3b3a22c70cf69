// Sends the callers of one library's functions to wrappers, in a process that is already running.
//
// It goes by address and never by name, so a call that the loader binds to any other definition, such as a
// serial library's own MPI stubs, is left as it is. Another tool's wrappers stay in front of ours.
#pragma once

#include <map>
#include <string_view>

#include "tracer/binding/loaded_object.hpp"

namespace skelcast::tracer {

enum class Reach : std::uint8_t {
  /// A pointer that the program already holds keeps its value, and so still compares equal to its copies.
  calls,
  /// Also code built with -fno-plt, and tables of functions.
  calls_and_pointers,
};

class Rebinding {
 public:
  /// Throws when no library of this soname or path is loaded.
  Rebinding(std::string_view soname, Reach reach);

  [[nodiscard]] const LoadedObject& library() const { return library_; }

  /// The library's own definition, or null.
  [[nodiscard]] void* find(const char* symbol) const;

  /// Whether the process has a definition that comes before the library's.
  [[nodiscard]] bool is_interposed(const char* symbol) const { return interposer_of(symbol) != nullptr; }

  /// Returns the function that `wrapper` will replace, or null when the library lacks it.
  void* add(const char* symbol, void* wrapper);

  /// Covers what is bound already, and all that is bound later: lazily, by dlsym, or in a library yet to be
  /// loaded. False when the system does not let it write, and some calls then go unseen.
  [[nodiscard]] bool apply() const;

 private:
  class Patcher;

  [[nodiscard]] const void* interposer_of(const char* symbol) const;
  void rebind_symbols(Patcher& patcher) const;
  void rebind_slots(const LoadedObject& object, Patcher& patcher) const;
  void rebind_saved_pointers(const LoadedObject& tool, Patcher& patcher) const;
  void rebind_word(const LoadedObject& object, Address word, Patcher& patcher) const;

  void* handle_;
  void* global_scope_;
  LoadedObject library_;
  Reach reach_;
  std::map<Address, Address> wrappers_;  ///< By the function that each replaces.
  std::vector<Address> interposers_;
};

}  // namespace skelcast::tracer
