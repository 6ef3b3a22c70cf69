add_executable(skelcast-shapes communicating.cpp computing.cpp main.cpp writing.cpp)
target_link_libraries(skelcast-shapes PRIVATE skelcast_defaults PkgConfig::openmpi)

add_executable(skelcast-hog EXCLUDE_FROM_ALL hog.cpp)
target_link_libraries(skelcast-hog PRIVATE skelcast_defaults)
