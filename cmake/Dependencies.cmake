# Finds the libraries.

find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.11)
find_package(PNG 1.6 REQUIRED)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.2 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} lacks MPI; set HDF5_ROOT to a parallel one")
endif()

# p4est 2.2 has neither a pkg-config file nor a CMake one.
find_path(P4EST_INCLUDE_DIR p4est.h REQUIRED)
find_library(P4EST_LIBRARY p4est REQUIRED)
find_library(SC_LIBRARY sc REQUIRED)

target_include_directories(ashlar_settings SYSTEM INTERFACE ${P4EST_INCLUDE_DIR} ${MPI_C_INCLUDE_DIRS} ${HDF5_C_INCLUDE_DIRS})
target_link_libraries(ashlar_settings INTERFACE $<LINK_ONLY:MPI::MPI_C> PkgConfig::jansson ${P4EST_LIBRARY}
                      ${SC_LIBRARY} $<LINK_ONLY:hdf5::hdf5> PNG::PNG m)

find_library(MVEC_LIBRARY mvec)
if(MVEC_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_definitions(ashlar_settings INTERFACE ASHLAR_HAVE_LIBMVEC)
  target_link_libraries(ashlar_settings INTERFACE mvec)
endif()
