# find_package(ashlar) gives the target ashlar::ashlar.
include(CMakeFindDependencyMacro)

# The header uses MPI's C interface, from C or from C++.
get_property(ashlar_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(C IN_LIST ashlar_languages)
  set(ashlar_language C)
else()
  set(ashlar_language CXX)
endif()
find_dependency(MPI COMPONENTS ${ashlar_language})

if(NOT TARGET ashlar::ashlar)
  include(${CMAKE_CURRENT_LIST_DIR}/ashlar-targets.cmake)
  target_link_libraries(ashlar::ashlar INTERFACE MPI::MPI_${ashlar_language})
endif()
