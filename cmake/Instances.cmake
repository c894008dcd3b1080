# Generated sources: one small translation unit for each set of equations, dimension and precision.

set(generated ${PROJECT_BINARY_DIR}/generated)

if(NOT ASHLAR_GPU_EQUATIONS)
  set(ASHLAR_GPU_EQUATIONS ${default_gpu_equations})
endif()

# Sets `result` to the names, like multi_gas_3_2d_single, of the instances of these equations that are to be built.
function(ashlar_instance_names result)
  set(names)
  foreach(row ${ARGN})
    string(REPLACE : _ row ${row})
    list(APPEND names ${row}_3d_double ${row}_3d_single ${row}_2d_double ${row}_2d_single)
  endforeach()
  if(ASHLAR_INSTANCES)
    list(JOIN ASHLAR_INSTANCES "|" wanted)
    list(FILTER names INCLUDE REGEX "^(${wanted})")
  endif()
  set(${result} ${names} PARENT_SCOPE)
endfunction()

ashlar_instance_names(instance_names ${ASHLAR_EQUATIONS})
ashlar_instance_names(gpu_instance_names ${ASHLAR_GPU_EQUATIONS})
if(NOT instance_names)
  message(FATAL_ERROR "ASHLAR_INSTANCES is '${ASHLAR_INSTANCES}', and names no instance, like euler_2d_double or mhd_3d")
endif()
list(TRANSFORM ASHLAR_EQUATIONS REPLACE "(.+)" "X(\\1)" OUTPUT_VARIABLE EQUATIONS)
list(TRANSFORM instance_names REPLACE "(.+)_([23])d_(.+)" "X(\\1, \\2, \\3)" OUTPUT_VARIABLE INSTANCES)
list(TRANSFORM gpu_instance_names REPLACE "(.+)_([23])d_(.+)" "X(\\1, \\2, \\3)" OUTPUT_VARIABLE GPU_INSTANCES)
foreach(list EQUATIONS INSTANCES GPU_INSTANCES)
  list(JOIN ${list} " " rows)
  string(REPLACE : _ rows "${rows}")
  string(APPEND macros "#define ${list}_LIST(X) ${rows}\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/equations_list.h CONTENT "${macros}")

file(CONFIGURE OUTPUT ${generated}/build_options.h CONTENT [[
#define ASHLAR_VERSION "@PROJECT_VERSION@"
#define ASHLAR_BUILD_TYPE "@CMAKE_BUILD_TYPE@"
#define ASHLAR_COMPILER "@CMAKE_C_COMPILER_ID@ @CMAKE_C_COMPILER_VERSION@"
#define ASHLAR_PROCESSOR "@ASHLAR_PROCESSOR@"
#define ASHLAR_GPU_BUILD "@ASHLAR_GPU_BUILD@"
]])

# Sets `result` to sources, named `pattern` with % replaced, that include `header` once for each instance. The
# precisions follow. The host's tables need every set of equations, so with `ALL` ASHLAR_INSTANCES leaves none out.
function(ashlar_instances result pattern header)
  cmake_parse_arguments(PARSE_ARGV 3 instances ALL "" "")
  set(sources)
  foreach(row ${ASHLAR_EQUATIONS})
    string(REPLACE : _ name_and_variant ${row})
    string(REGEX MATCH "([^:]+):?(.*)" row ${row})
    set(equations ${CMAKE_MATCH_1})
    set(variant ${CMAKE_MATCH_2})
    foreach(dimension 3 2)
      foreach(precision ${instances_UNPARSED_ARGUMENTS})
        set(id ${name_and_variant}_${dimension}d_${precision})
        if(NOT instances_ALL AND NOT id IN_LIST instance_names)
          continue()
        endif()
        string(COMPARE EQUAL ${precision} single single)
        string(REPLACE % ${id} name ${pattern})
        file(CONFIGURE OUTPUT ${generated}/${name} CONTENT [[
#define EQUATIONS @equations@
#define EQUATIONS_HEADER "physics/@equations@.h"
#define EQUATIONS_ID @name_and_variant@
#define VARIANT @variant@
#define DIMENSION @dimension@
#define SINGLE_PRECISION @single@
#define INSTANCE_ID @id@
#include "@header@"
]])
        list(APPEND sources ${generated}/${name})
      endforeach()
    endforeach()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
