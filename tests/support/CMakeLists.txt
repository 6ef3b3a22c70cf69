add_library(test_support STATIC places.cpp shell.cpp)
target_link_libraries(test_support PUBLIC core nlohmann_json::nlohmann_json)
target_compile_definitions(test_support PRIVATE SKELCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(trace_files STATIC trace_files.cpp)
target_link_libraries(trace_files PUBLIC skeleton)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC test_support Catch2::Catch2 rapidcheck)
target_compile_options(test_main PRIVATE -O0)
