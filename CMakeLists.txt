cmake_minimum_required(VERSION 3.16)
project(rankscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Terminal explorer for profiles of distributed training and serving jobs")

option(RANKSCOPE_WERROR "Treat warnings as errors" OFF)
option(RANKSCOPE_STATIC "Link a single file that needs no library at run time" OFF)
option(BUILD_TESTING "Build the tests, if cmocka is installed" ON)
set(RANKSCOPE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Sums of times from a damaged file may wrap, and must not be undefined.
add_compile_options(-Wall -Wextra -fwrapv)
# A fused multiply-add rounds differently, and aarch64 would then print other figures than x86-64.
add_compile_options(-ffp-contract=off)
add_compile_definitions(_GNU_SOURCE XXH_INLINE_ALL NCURSES_WIDECHAR=1)
set(STRICT_WARNINGS -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2)
if(RANKSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(RANKSCOPE_SANITIZE)
  add_compile_options(-fsanitize=${RANKSCOPE_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${RANKSCOPE_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED sqlite3>=3.26 jansson ncursesw libutf8proc zlib)
find_path(UTHASH_INCLUDE uthash.h REQUIRED)
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
find_path(YAJL_INCLUDE yajl/yajl_parse.h REQUIRED)
find_path(CSV_INCLUDE csv.h REQUIRED)
if(RANKSCOPE_STATIC)
  set(LINK_FLAGS -static -lyajl_s -lcsv ${LIBRARIES_STATIC_LDFLAGS})
else()
  set(LINK_FLAGS -lyajl -lcsv ${LIBRARIES_LDFLAGS})
endif()

file(GLOB_RECURSE CACHED_LOGIC CONFIGURE_DEPENDS src/base/* src/model/* src/analysis/* src/workspace/*)
add_custom_command(
  OUTPUT generated/build_id.h
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DPROCESSOR=${CMAKE_SYSTEM_PROCESSOR}
          -DOUTPUT=${PROJECT_BINARY_DIR}/generated/build_id.h
          -P ${PROJECT_SOURCE_DIR}/cmake/build_id.cmake
  DEPENDS ${CACHED_LOGIC} cmake/build_id.cmake)

# ncurses reads a compiled entry from $TERMINFO when it starts with "b64:".
find_program(TIC tic REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/fallback.terminfo)
execute_process(COMMAND ${TIC} -I -0 -q -Q2 ${PROJECT_SOURCE_DIR}/cmake/fallback.terminfo
                OUTPUT_VARIABLE TERMINFO)
string(REGEX MATCH "b64:[^ \t\n]+" TERMINFO "${TERMINFO}")
if(NOT TERMINFO)
  message(FATAL_ERROR "tic could not compile cmake/fallback.terminfo")
endif()
file(GENERATE OUTPUT generated/fallback_terminfo.h
     CONTENT "#define FALLBACK_TERMINFO \"${TERMINFO}\"\n")

file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS
     src/base/*.c src/model/*.c src/analysis/*.c src/workspace/*.c src/ui/*.c src/demo/*.c)
add_library(rankscope_core STATIC ${SOURCES} generated/build_id.h)
target_include_directories(rankscope_core PUBLIC src PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_include_directories(rankscope_core SYSTEM PUBLIC
                           ${LIBRARIES_INCLUDE_DIRS} ${UTHASH_INCLUDE} ${XXHASH_INCLUDE}
                           ${YAJL_INCLUDE} ${CSV_INCLUDE})
target_compile_definitions(rankscope_core PUBLIC RANKSCOPE_VERSION="${PROJECT_VERSION}")
target_compile_options(rankscope_core PRIVATE ${STRICT_WARNINGS})
target_link_libraries(rankscope_core PUBLIC ${LINK_FLAGS} Threads::Threads m resolv)

add_executable(rankscope src/main.c src/options.c src/flags.c)
target_compile_options(rankscope PRIVATE ${STRICT_WARNINGS})
target_link_libraries(rankscope PRIVATE rankscope_core)

# The readers handle a small record for each row, through calls between files. These flags make a
# report about 6% faster: link-time inlining, for the program alone so that the tests link quickly;
# and no vector or string instructions for such records, because they stall on the stores before them.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  target_compile_options(rankscope_core PRIVATE -flto -ffat-lto-objects -fno-plt -fno-tree-slp-vectorize)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mstringop-strategy=libcall HAS_STRINGOP_STRATEGY)
  if(HAS_STRINGOP_STRATEGY)
    target_compile_options(rankscope_core PRIVATE -mstringop-strategy=libcall)
  endif()
  target_link_options(rankscope PRIVATE -flto=2)
  set(TEST_LINK_FLAGS -fno-lto)
endif()

include(cmake/packaging.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
