# Apart from core, for the SPANK plugin and the preloads, which link no C++ library.
add_library(mpich_programs STATIC elf_file.cpp programs.cpp)
target_link_libraries(mpich_programs PUBLIC skelcast_defaults)
target_compile_options(mpich_programs PRIVATE -fno-exceptions)
