# Generated sources: one small translation unit for each set of equations, dimension and precision.

set(generated ${PROJECT_BINARY_DIR}/generated)

if(NOT ASHLAR_GPU_EQUATIONS)
  set(ASHLAR_GPU_EQUATIONS ${ASHLAR_EQUATIONS})
endif()
foreach(list EQUATIONS GPU_EQUATIONS)
  list(TRANSFORM ASHLAR_${list} REPLACE "(.+)" "X(\\1)" OUTPUT_VARIABLE rows)
  list(JOIN rows " " rows)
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

# Sets `result` to sources, named `pattern` with % replaced, that include `header` once for each instance.
function(ashlar_instances result pattern header)
  set(sources)
  foreach(row ${ASHLAR_EQUATIONS})
    string(REPLACE : _ name_and_variant ${row})
    string(REGEX MATCH "([^:]+):?(.*)" row ${row})
    set(equations ${CMAKE_MATCH_1})
    set(variant ${CMAKE_MATCH_2})
    foreach(dimension 3 2)
      foreach(precision ${ARGN})
        set(id ${name_and_variant}_${dimension}d_${precision})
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
