cmake_minimum_required(VERSION 3.18)
project(cubisect VERSION 0.3.0 LANGUAGES C)

option(CUBISECT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CUBISECT_WERROR "Treat compiler warnings as errors" OFF)
option(CUBISECT_TESTS "Build the unit tests and the fake driver" OFF)
option(CUBISECT_STATIC_WORKER "Link GLib and Jansson into the worker" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE REQUIRED glib-2.0>=2.68 jansson>=2.13)
pkg_check_modules(LIBS REQUIRED IMPORTED_TARGET
  gio-2.0 jansson sqlite3>=3.35 libarchive libcrypto libcurl>=7.66 libelf libgit2>=1.1
  libmicrohttpd>=0.9.71 liblz4 libzstd)

include_directories(daemon .)
include_directories(SYSTEM ${CORE_INCLUDE_DIRS})
add_compile_definitions(_GNU_SOURCE CUBISECT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes
  -Wmissing-prototypes -Wvla $<$<BOOL:${CUBISECT_WERROR}>:-Werror>)

# The tracer is loaded into other people's programs, so it is never sanitized.
file(GLOB tracer_sources CONFIGURE_DEPENDS daemon/tracer/*.c)
add_library(cubisect-tracer MODULE ${tracer_sources})
set_target_properties(cubisect-tracer PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(cubisect-tracer ${CMAKE_DL_LIBS})

# So is the library that watches launches.
file(GLOB launch_sources CONFIGURE_DEPENDS daemon/launches/*.c)
add_library(cubisect-launches MODULE ${launch_sources} daemon/replay/recording.c
  daemon/replay/compare.c)
set_target_properties(cubisect-launches PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(cubisect-launches m -pthread ${CMAKE_DL_LIBS})
target_link_options(cubisect-launches PRIVATE -Wl,-Bsymbolic)

add_library(sanitizers INTERFACE)
if(CUBISECT_SANITIZE)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_options(sanitizers INTERFACE ${sanitize})
  # Linked statically, the run time does not mind coming after the preloaded tracer.
  target_link_options(sanitizers INTERFACE ${sanitize} -static-libasan -static-libubsan)
endif()

file(GLOB assets RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  db/migrations/*.sql web/assets/* daemon/*/data/* daemon/replay/* daemon/execute/pack-header.sh)
string(REPLACE ";" "," asset_list "${assets}")
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${asset_list} -DOUT=assets.c
          -P ${PROJECT_SOURCE_DIR}/deploy/embed.cmake
  DEPENDS ${assets} deploy/embed.cmake
  VERBATIM)

# The layers that both executables use. Each links only the objects that it needs.
file(GLOB core_sources CONFIGURE_DEPENDS daemon/base/*.c daemon/model/*.c daemon/search/*.c
  daemon/replay/*.c)
add_library(core STATIC ${core_sources} ${PROJECT_BINARY_DIR}/assets.c)
target_include_directories(core SYSTEM PRIVATE ${LIBS_INCLUDE_DIRS})
target_link_libraries(core sanitizers m)

# A pack runs where only libc can be counted on, so GLib and Jansson go inside the worker, or else
# into `lib` beside it.
file(GLOB worker_sources CONFIGURE_DEPENDS daemon/worker/*.c)
add_executable(cubisect-worker ${worker_sources})
if(CUBISECT_STATIC_WORKER)
  set(worker_libraries -Wl,-Bstatic ${CORE_STATIC_LIBRARIES} -Wl,-Bdynamic)
  list(REMOVE_ITEM worker_libraries m dl pthread rt)
  target_link_directories(cubisect-worker PRIVATE ${CORE_STATIC_LIBRARY_DIRS})
else()
  set(worker_libraries ${CORE_LINK_LIBRARIES})
  set_target_properties(cubisect-worker PROPERTIES BUILD_RPATH $ORIGIN/lib)
endif()
target_link_libraries(cubisect-worker core ${worker_libraries} m -pthread ${CMAKE_DL_LIBS})
target_link_options(cubisect-worker PRIVATE -Wl,--gc-sections -Wl,--as-needed)

file(GLOB sources CONFIGURE_DEPENDS daemon/cli/*.c daemon/service/*.c web/*.c
  daemon/isolate/*.c daemon/explain/*.c daemon/engine/*.c daemon/results/*.c
  daemon/build/*.c daemon/execute/*.c daemon/catalog/*.c db/*.c
  daemon/probe/*.c)
add_library(product STATIC ${sources})
target_link_libraries(product core PkgConfig::LIBS -pthread)
add_executable(cubisect daemon/main.c)
target_link_libraries(cubisect product)
add_dependencies(cubisect cubisect-worker cubisect-tracer cubisect-launches)

include(deploy/install.cmake)

if(CUBISECT_TESTS)
  add_subdirectory(tests)
endif()
