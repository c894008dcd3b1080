# Builds sound_wave.c against an installed Ashlar, or with -DASHLAR_GIT=URL against one that it fetches.
cmake_minimum_required(VERSION 3.22)
project(sound_wave C)

if(ASHLAR_GIT)
  set(ASHLAR_TAG main CACHE STRING "The branch, tag or commit to fetch")
  include(FetchContent)
  FetchContent_Declare(ashlar GIT_REPOSITORY ${ASHLAR_GIT} GIT_TAG ${ASHLAR_TAG})
  FetchContent_MakeAvailable(ashlar)
else()
  find_package(ashlar REQUIRED)
endif()

add_executable(sound_wave sound_wave.c)
target_link_libraries(sound_wave PRIVATE ashlar::ashlar m)
