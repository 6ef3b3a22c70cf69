find_package(Catch2 2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

skelcast_add_all_subdirectories()
