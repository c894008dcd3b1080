find_package(Boost QUIET COMPONENTS context)
if(NOT Boost_FOUND AND ASHLAR_TESTS)
  message(FATAL_ERROR "The host executor needs Boost.Context (libboost-context-dev)")
elseif(NOT Boost_FOUND)
  return()
endif()

# The host executor, and the GPU backend's own sources compiled against it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(executor STATIC ${sources})
target_include_directories(executor PUBLIC .)
target_compile_definitions(executor PUBLIC ${ASHLAR_LAUNCH_BOUNDS})
target_link_libraries(executor PUBLIC ashlar_settings PRIVATE Boost::context)

set_source_files_properties(${ASHLAR_GPU_SOURCES} PROPERTIES LANGUAGE CXX)
add_library(emulated_gpu OBJECT ${ASHLAR_GPU_SOURCES})
target_compile_options(emulated_gpu PRIVATE -fno-exceptions)
# Optimising takes longer than it saves, except where the tests run long.
if(ASHLAR_SANITIZE)
  set_source_files_properties(${ASHLAR_GPU_SOURCES} PROPERTIES COMPILE_OPTIONS -O0)
else()
  set_source_files_properties(${ASHLAR_GPU_SOURCES} PROPERTIES COMPILE_OPTIONS "-O1;-finline-functions")
  list(FILTER ASHLAR_GPU_SOURCES INCLUDE REGEX "/gpu_(multi_gas|euler_entropy|advection)[^/]*$")
  set_source_files_properties(${ASHLAR_GPU_SOURCES} PROPERTIES COMPILE_OPTIONS -Og)
endif()
target_link_libraries(emulated_gpu PUBLIC executor)

add_library(emulated STATIC)
target_link_libraries(emulated PUBLIC ashlar_core emulated_gpu)

add_executable(ashlar-emulated)
target_link_libraries(ashlar-emulated PRIVATE ashlar_cli emulated)
