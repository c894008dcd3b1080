# What pip builds and installs: the binding, and the command.
enable_language(CXX)
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
require_found("${Python_FOUND}" "Python's headers" python3-dev)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS core.cpp ranks.cpp)
set_source_files_properties(core.cpp ranks.cpp PROPERTIES COMPILE_OPTIONS "${ASHLAR_ANY_PROCESSOR}")
target_link_libraries(_core PRIVATE ashlar_core ashlar_gpu)
set_target_properties(ashlar _core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION ashlar)
install(TARGETS ashlar RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
