// MPICH loads no components, so a preloaded library brings in the tracer before the program starts.
#pragma once

#include <cerrno>
#include <cstdio>

#include "core/mpich/programs.hpp"
#include "tracer/hook/attach.hpp"
#include "tracer/hook/own_directory.hpp"

#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlclose
#pragma weak dlerror

namespace skelcast::tracer::preload {

inline void load_mpich_tracer() {
  PathText directory;
  PathText path;
  if (dlsym(RTLD_DEFAULT, core::mpich::kAbiSymbol) == nullptr || !find_own_directory(directory)) return;
  const int length =
      std::snprintf(path.data(), path.size(), "%s/libskelcast-tracer-mpich.so", directory.data());
  void* tracer = length < PATH_MAX ? dlopen(path.data(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (tracer == nullptr) return;
  const auto await =
      reinterpret_cast<decltype(&skelcast_tracer_await_init)>(dlsym(tracer, "skelcast_tracer_await_init"));
  if (await == nullptr || !await()) dlclose(tracer);
}

/// Does nothing in a process that started without a library of MPICH's ABI. Any failure is silent.
inline void await_mpich_init() {
  if (&dlopen == nullptr) return;
  const int programs_errno = errno;
  load_mpich_tracer();
  dlerror();  // Our failed look-ups are not the program's errors.
  errno = programs_errno;
}

}  // namespace skelcast::tracer::preload
