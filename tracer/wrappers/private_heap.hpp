// The tracer's heap, which no other library sees. The linker sends every malloc of the tracer library here,
// those of its own libstdc++ and zstd included.
#pragma once

#include <cstddef>

namespace skelcast::tracer {

/// From now on, an allocation fails if the heap would map more than this.
void limit_private_heap(std::size_t bytes);

}  // namespace skelcast::tracer
