# Commands register themselves from their own files, so they are linked as objects, not from a library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
skelcast_program(skelcast SOURCES ${sources} USES daemon CLI11::CLI11)
target_compile_options(skelcast PRIVATE ${SKELCAST_EDGE_OPTIMISATION})
