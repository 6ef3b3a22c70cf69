// A code mix as a table of a larger FlatBuffer.
#pragma once

#include "trace/code_mix.hpp"
#include "trace/code_mix_generated.h"

namespace skelcast::trace {

[[nodiscard]] flatbuffers::Offset<stored_mix::CodeMix> store_mix(flatbuffers::FlatBufferBuilder& builder,
                                                                 const CodeMix& mix);

/// Null gives an empty mix. Throws core::FormatError on one that is past the limits or not well formed.
[[nodiscard]] CodeMix load_mix(const stored_mix::CodeMix* stored);

}  // namespace skelcast::trace
