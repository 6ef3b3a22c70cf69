# Each file here is a libFuzzer entry for one parser. Only scripts/fuzz builds them, with clang and sanitizers.
file(GLOB entries CONFIGURE_DEPENDS *.cpp)
foreach(entry ${entries})
  cmake_path(GET entry STEM name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${entry})
  target_link_libraries(fuzz-${name} PRIVATE recognition simulator)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
