pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
pkg_check_modules(VTERM IMPORTED_TARGET vterm)
if(NOT CMOCKA_FOUND OR NOT VTERM_FOUND)
  message(STATUS "The tests need cmocka and libvterm, and will not be built")
  return()
endif()

file(GLOB SUPPORT CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${SUPPORT})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rankscope_core PkgConfig::CMOCKA PkgConfig::VTERM util)
# Rows of fixtures give their times by position and leave the rest out.
target_compile_options(test_support PUBLIC -Wno-missing-field-initializers)
target_compile_definitions(test_support PUBLIC
  PROGRAM="$<TARGET_FILE:rankscope>" PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(test_support rankscope)

file(GLOB TESTS CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS TESTS)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 400 SKIP_RETURN_CODE 77)
endforeach()

# Tools: the benchmark's parts and the screenshot maker.
file(GLOB TOOLS CONFIGURE_DEPENDS bench/*.c tools/*.c)
foreach(source IN LISTS TOOLS)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

if(RANKSCOPE_SANITIZE MATCHES "fuzzer")
  add_executable(fuzz_inputs fuzz/fuzz_inputs.c)
  target_link_libraries(fuzz_inputs PRIVATE rankscope_core)
  target_link_options(fuzz_inputs PRIVATE -fsanitize=fuzzer)
endif()
