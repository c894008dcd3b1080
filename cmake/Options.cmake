# Build options, and the compiler flags that follow from them.

set(ASHLAR_GPU auto CACHE STRING
    "The GPU backend: auto (CUDA if nvcc is found), local (CUDA for this machine's GPUs, if any), cuda, hip or none")
set(ASHLAR_PROCESSOR native CACHE STRING "What CPU to compile for: native, portable, or a name for -march")
set(ASHLAR_INSTANCES "" CACHE STRING "Build only the instances whose names begin with these, like euler_2d_double;mhd")
set(ASHLAR_GPU_MAX_THREADS 256 CACHE STRING "Launch bound: the most threads in a block")
set(ASHLAR_GPU_MIN_BLOCKS 0 CACHE STRING "Launch bound: blocks that must fit on an SM; 0 chooses for each kernel")
option(ASHLAR_INSTALL "Add the rules for installing" ${PROJECT_IS_TOP_LEVEL})
option(ASHLAR_PYTHON "Build the Python binding; pip sets this" OFF)
option(ASHLAR_TESTS "Build the tests" OFF)
option(ASHLAR_WERROR "Treat warnings as errors" OFF)
option(ASHLAR_FUZZ "Build the libFuzzer targets; it needs clang" OFF)
option(ASHLAR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Everything in the project links this.
add_library(ashlar_settings INTERFACE)
target_include_directories(ashlar_settings INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(ashlar_settings INTERFACE _GNU_SOURCE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)

# Pointwise functions share signatures whatever they use, and initialisers leave trailing members zero.
set(host_flags -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wvla -fno-math-errno)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  list(APPEND host_flags -Wno-bitwise-instead-of-logical) # masks are joined with & and |
endif()
if(NOT CMAKE_BUILD_TYPE)
  list(APPEND host_flags -O2) # a parent project has chosen none
endif()
if(ASHLAR_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(NOT ASHLAR_PROCESSOR STREQUAL portable)
  list(APPEND host_flags -march=${ASHLAR_PROCESSOR})
endif()

# Machines with different processors may share a cache, and ccache takes -march=native for one setting.
find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_C_COMPILER_LAUNCHER)
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${host_flags} -dM -E -x c /dev/null OUTPUT_VARIABLE target_macros)
  string(MD5 target_hash "${target_macros}")
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_NAMESPACE=${target_hash} ${CCACHE_PROGRAM})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_C_COMPILER_LAUNCHER})
endif()

# Only the kernels fuse multiplications and additions, so meshes and initial states do not depend on the processor.
if(ASHLAR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND host_flags -O1 -g1 ${sanitizers})
  target_link_options(ashlar_settings INTERFACE ${sanitizers})
  set(ASHLAR_KERNEL_FLAGS -ffp-contract=fast)
else()
  set(ASHLAR_KERNEL_FLAGS -ffp-contract=fast -O3)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
    # Otherwise gcc keeps a struct of vectors in memory, and copies it with memmove.
    list(APPEND ASHLAR_KERNEL_FLAGS --param=sra-max-scalarization-size-Ospeed=4096 -fno-tree-loop-distribute-patterns)
    # On x86 it would not order the instructions before it gives them registers. MHD spills less that way.
    list(APPEND ASHLAR_KERNEL_FLAGS -fschedule-insns -fsched-pressure)
    # Code as fast, sooner: these passes find next to nothing more in kernels that are inlined anyway.
    list(APPEND ASHLAR_KERNEL_FLAGS --param=ipa-max-aa-steps=500 --param=sccvn-max-alias-queries-per-access=50
         -fno-tree-vrp -fno-gcse -fno-gcse-after-reload -fno-tree-partial-pre -fno-rerun-cse-after-loop -fno-thread-jumps
         -fno-tree-loop-distribution -fno-predictive-commoning)
  endif()
endif()
target_compile_options(ashlar_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags};-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wshadow;-Wstrict-prototypes;-Wmissing-prototypes>")
