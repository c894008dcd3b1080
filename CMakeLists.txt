cmake_minimum_required(VERSION 3.22)
project(ashlar VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A discontinuous Galerkin solver for the Euler and MHD equations")

# Each of these is a header in src/physics, and runs on both backends. A number after a colon is the header's VARIANT.
if(NOT DEFINED ASHLAR_EQUATIONS)
    set(ASHLAR_EQUATIONS advection euler mhd multi_gas:2 multi_gas:3 multi_gas:4)
endif()

include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Instances.cmake)

add_subdirectory(src)
add_subdirectory(cuda)

add_library(ashlar_library STATIC)
add_library(ashlar::ashlar ALIAS ashlar_library)
set_target_properties(ashlar_library PROPERTIES OUTPUT_NAME ashlar)
target_link_libraries(ashlar_library PRIVATE ashlar_core ashlar_gpu PUBLIC MPI::MPI_C)
target_include_directories(ashlar_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

add_executable(ashlar)
target_link_libraries(ashlar PRIVATE ashlar_cli ashlar_library)

# ashlar-emulated is built for the tests, or when it is asked for by name.
if(PROJECT_IS_TOP_LEVEL OR ASHLAR_TESTS)
  enable_language(CXX)
  add_subdirectory(tests/executor EXCLUDE_FROM_ALL)
endif()
if(ASHLAR_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
if(ASHLAR_TESTS)
    enable_testing()
  add_subdirectory(tests)
endif()
