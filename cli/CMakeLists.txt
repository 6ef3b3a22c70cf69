add_subdirectory(doctor)

# Commands register themselves from their own files, so they are linked as objects, not from a library.
skelcast_own_files(sources *.cpp)
skelcast_program(skelcast SOURCES ${sources} USES doctor clustering recognition simulator skeleton_cache watcher CLI11::CLI11)
target_compile_options(skelcast PRIVATE ${SKELCAST_EDGE_OPTIMISATION})
