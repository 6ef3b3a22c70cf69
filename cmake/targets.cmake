# How a folder becomes a target. The build tree has the layout of an installation: bin/ and lib/skelcast/.

set(SKELCAST_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(SKELCAST_LIB_DIR ${PROJECT_BINARY_DIR}/lib/skelcast)
set(SKELCAST_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24)
# The plugins and the tracer live inside other people's processes, and take only what they call.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

# Include paths and warnings, for everything written here.
add_library(skelcast_defaults INTERFACE)
target_include_directories(skelcast_defaults INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(skelcast_defaults SYSTEM INTERFACE ${SKELCAST_GENERATED_DIR})
target_compile_options(
  skelcast_defaults
  INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wundef
            # Designated initialisers leave fields at their defaults on purpose.
            -Wno-missing-field-initializers
            # GCC 12 reports these inside libstdc++ itself (GCC bugs 105329 and 80635).
            $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
            $<$<BOOL:${SKELCAST_WERROR}>:-Werror>)

# Adds every folder below this one that has a CMakeLists.txt.
function(skelcast_add_all_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The files below this folder that match the pattern, but for those in a folder with its own CMakeLists.txt.
function(skelcast_own_files result pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${pattern})
  file(GLOB lists */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    file(GLOB_RECURSE theirs ${folder}/${pattern})
    list(REMOVE_ITEM files ${theirs})
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Defines NAME_schemas, which turns each x/y.fbs below this folder into "x/y_generated.h".
function(skelcast_schemas name)
  skelcast_own_files(schemas *.fbs)
  set(headers)
  foreach(schema ${schemas})
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${schema})
    string(REGEX REPLACE "\\.fbs$" "_generated.h" header ${SKELCAST_GENERATED_DIR}/${relative})
    cmake_path(GET header PARENT_PATH folder)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${FLATC} --cpp --cpp-std c++17 --scoped-enums --gen-object-api --keep-prefix
              -I ${PROJECT_SOURCE_DIR} -o ${folder} ${schema}
      DEPENDS ${schemas})
    list(APPEND headers ${header})
  endforeach()
  add_custom_target(${name}_schemas DEPENDS ${headers})
endfunction()

# skelcast_library(NAME USES lib...): every source below this folder but main.cpp, as a static library.
function(skelcast_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  skelcast_own_files(sources *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC skelcast_defaults ${arg_USES})
  skelcast_schemas(${name})
  add_dependencies(${name} ${name}_schemas)
endfunction()

# skelcast_program(NAME SOURCES file... USES lib...): an installed program in bin/.
function(skelcast_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE skelcast_defaults ${arg_USES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SKELCAST_BIN_DIR})
  install(TARGETS ${name} RUNTIME DESTINATION bin)
endfunction()

# skelcast_test(AREA USES lib... [NEEDS target...] [PROPERTIES name value...]): this folder's *.cpp as
# build/tests/AREA/test-AREA, each Catch2 case one CTest test. NEEDS are programs that the tests run.
function(skelcast_test area)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;NEEDS;PROPERTIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test-${area} ${sources})
  target_link_libraries(test-${area} PRIVATE test_main ${arg_USES})
  target_compile_options(test-${area} PRIVATE -O0)
  if(arg_NEEDS)
    add_dependencies(test-${area} ${arg_NEEDS})
  endif()
  catch_discover_tests(test-${area} TEST_PREFIX "${area}: " PROPERTIES LABELS ${area} TIMEOUT 300
                       SKIP_RETURN_CODE 77 ${arg_PROPERTIES})
endfunction()

# skelcast_bench(NAME USES lib... [NEEDS target...]): this folder's *.cpp as build/bench/NAME/bench-NAME,
# which `scripts/bench NAME` builds and runs.
function(skelcast_bench name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;NEEDS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(bench-${name} PRIVATE test_support ${arg_USES})
  if(arg_NEEDS)
    add_dependencies(bench-${name} ${arg_NEEDS})
  endif()
endfunction()
