// Makes a wrapper for a function out of its signature and a hook, and puts it in the function's place.
//
// A hook is a type with `static Result run(Next next, Arguments...)`, which must call `next` exactly once and
// return its result. A hook for MPI also takes the function's count, first.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "tracer/preload/attach.hpp"
#include "tracer/wrappers/session.hpp"

namespace skelcast::tracer {

/// A string as a template argument, which gives each function its own wrapper and variables.
template <std::size_t Size>
struct Symbol {
  constexpr Symbol(const char (&name)[Size]) { std::copy_n(name, Size, text.begin()); }
  std::array<char, Size> text{};
};

template <Symbol Name, class Hook, class Signature>
struct LibcWrapper;

template <Symbol Name, class Hook, class Result, class... Arguments>
struct LibcWrapper<Name, Hook, Result(Arguments...)> {
  static inline Result (*next)(Arguments...) = nullptr;

  static Result call(Arguments... arguments) { return Hook::run(next, arguments...); }
};

template <Symbol Name, class Hook, class Signature>
struct MpiWrapper;

template <Symbol Name, class Hook, class... Arguments>
struct MpiWrapper<Name, Hook, int(Arguments...)> {
  using Next = int (*)(Arguments...);

  static inline constinit FunctionCount count;

  /// MPI_X and PMPI_X lead to different places when another tool defines the first.
  static inline Next next_mpi = nullptr;
  static inline Next next_pmpi = nullptr;

  static int call_mpi(Arguments... arguments) { return call(arguments..., next_mpi); }
  static int call_pmpi(Arguments... arguments) { return call(arguments..., next_pmpi); }

  [[gnu::noinline]] static int call(Arguments... arguments, Next next) {
    if (!should_trace()) return next(arguments...);
    const InWrapper inside{ThreadState::in_program};
    count.count_call(session->threads_may_race);
    return Hook::run(count, next, arguments...);
  }
};

class Interposer {
 public:
  explicit Interposer(const Shim& shim) : shim_{shim} {}

  template <Symbol Name, class Hook, class Signature>
  void wrap_libc() {
    using Wrapper = LibcWrapper<Name, Hook, Signature>;
    replace(Name.text.data(), &Wrapper::call, Wrapper::next);
  }

  /// Use SKELCAST_WRAP.
  template <Symbol Name, class Hook, class Signature>
  void wrap_mpi() {
    using Wrapper = MpiWrapper<Name, Hook, Signature>;
    const char* profiling_name = Name.text.data();
    Wrapper::count.name = profiling_name + 1;
    functions_.push_back(&Wrapper::count);
    replace(profiling_name, &Wrapper::call_pmpi, Wrapper::next_pmpi);
    replace(profiling_name + 1, &Wrapper::call_mpi, Wrapper::next_mpi);
  }

  [[nodiscard]] const Shim& shim() const { return shim_; }
  [[nodiscard]] const std::vector<const FunctionCount*>& functions() const { return functions_; }

 private:
  template <class Function>
  void replace(const char* symbol, Function* wrapper, Function*& next) const {
    next = reinterpret_cast<Function*>(shim_.find_next(symbol));
    if (next != nullptr) shim_.redirect(symbol, reinterpret_cast<void*>(wrapper));
  }

  const Shim& shim_;
  std::vector<const FunctionCount*> functions_;
};

/// Wraps MPI_name and PMPI_name. The signature comes from mpi.h, so a hook that disagrees does not compile.
#define SKELCAST_WRAP(interposer, name, ...) \
  (interposer).wrap_mpi<"PMPI_" #name, __VA_ARGS__, decltype(PMPI_##name)>()

// One for each family, in the file of the same name.
void wrap_point_to_point(Interposer& interposer);
void wrap_completion(Interposer& interposer);
void wrap_collectives(Interposer& interposer);
void wrap_neighbourhoods(Interposer& interposer);
void wrap_communicators(Interposer& interposer);
void wrap_mpi_io(Interposer& interposer);
void wrap_unmodelled(Interposer& interposer);
void wrap_posix_io(Interposer& interposer);
void wrap_streams(Interposer& interposer);

}  // namespace skelcast::tracer
