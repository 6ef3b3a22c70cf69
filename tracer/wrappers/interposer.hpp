// Makes a wrapper for a function out of its signature and a hook, and puts it in the function's place.
//
// A hook is a type with `static Result run(Next next, Arguments...)`, which must call `next` exactly once and
// return its result. A hook for MPI also takes the function's count, first.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/markers.hpp"
#include "tracer/binding/rebinding.hpp"
#include "tracer/wrappers/session.hpp"
#include "tracer/wrappers/signal_stack.hpp"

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

  static Result call(Arguments... arguments) {
    return is_on_signal_stack() ? next(arguments...) : run_hook(arguments...);
  }

  [[gnu::noinline]] static Result run_hook(Arguments... arguments) { return Hook::run(next, arguments...); }
};

template <Symbol Name, class Hook, class Signature>
struct MpiWrapper;

template <Symbol Name, class Hook, class... Arguments>
struct MpiWrapper<Name, Hook, int(Arguments...)> {
  static inline constinit FunctionCount count;
  static inline int (*next)(Arguments...) = nullptr;

  static int call(Arguments... arguments) {
    if (!should_trace()) return next(arguments...);
    const InWrapper inside{ThreadState::in_program};
    count.count_call(session->threads_may_race);
    return Hook::run(count, next, arguments...);
  }

  static int only_count(Arguments... arguments) {
    if (thread_state == ThreadState::in_wrapper) return next(arguments...);
    const InWrapper inside{ThreadState::in_program};
    count.count_call(session->threads_may_race);
    return next(arguments...);
  }
};

/// Collects the wrappers. Nothing in the process changes before install().
class Interposer {
 public:
  Interposer(Rebinding& mpi, Rebinding& libc) : mpi_{mpi}, libc_{libc} {}

  /// With any markers, they alone are wrapped from here on, and their calls neither timed nor kept.
  void only_count(core::Markers markers) { markers_ = markers; }

  template <Symbol Name, class Hook, class Signature>
  void wrap_libc() {
    using Wrapper = LibcWrapper<Name, Hook, Signature>;
    Wrapper::next = replace(libc_, Name.text.data(), &Wrapper::call);
  }

  /// Use SKELCAST_WRAP where mpi.h declares the function.
  template <Symbol Name, class Hook, class Signature>
  void wrap_mpi() {
    using Wrapper = MpiWrapper<Name, Hook, Signature>;
    // Open MPI's Fortran bindings, and other tools, call the profiling name.
    const char* profiling_name = Name.text.data();
    if (!wants(profiling_name + 1)) return;
    auto* const wrapper = markers_ != 0 ? &Wrapper::only_count : &Wrapper::call;
    Wrapper::next = replace(mpi_, profiling_name, wrapper);
    if (Wrapper::next == nullptr) return;
    replace(mpi_, profiling_name + 1, wrapper);
    Wrapper::count.name = profiling_name + 1;
    functions_.push_back(&Wrapper::count);
  }

  [[nodiscard]] bool install() const { return mpi_.apply() && libc_.apply(); }

  [[nodiscard]] Rebinding& libc() const { return libc_; }
  [[nodiscard]] const std::vector<const FunctionCount*>& functions() const { return functions_; }

 private:
  /// MPI-IO may call markers itself. Being wrapped keeps those out of the counts, as it does in a trace.
  [[nodiscard, gnu::noinline]] bool wants(std::string_view name) const {
    return markers_ == 0 || (core::bit_of_call(name) & markers_) != 0 || name.starts_with("MPI_File_");
  }

  template <class Function>
  static Function* replace(Rebinding& library, const char* symbol, Function* wrapper) {
    return reinterpret_cast<Function*>(library.add(symbol, reinterpret_cast<void*>(wrapper)));
  }

  Rebinding& mpi_;
  Rebinding& libc_;
  core::Markers markers_ = 0;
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
void wrap_newer_calls(Interposer& interposer);
void wrap_posix_io(Interposer& interposer);
void wrap_streams(Interposer& interposer);

}  // namespace skelcast::tracer
