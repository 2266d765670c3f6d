foreach(name bisect guilty nights schedule slowdown stopwatch verdict version)
  add_executable(test-${name} unit/test_${name}.c)
  target_link_libraries(test-${name} product)
endforeach()

add_executable(print-device-code unit/print_device_code.c)
target_link_libraries(print-device-code product)

add_library(fake-driver MODULE fake_driver.c)
target_compile_options(fake-driver PRIVATE -Wno-missing-prototypes)
target_link_libraries(fake-driver ${CMAKE_DL_LIBS})

add_library(fake-launch-driver MODULE fake_launch_driver.c)
target_compile_options(fake-launch-driver PRIVATE -Wno-missing-prototypes)
target_link_options(fake-launch-driver PRIVATE -Wl,-Bsymbolic)

add_executable(one-kernel bench/one_kernel.c)
target_link_libraries(one-kernel ${CMAKE_DL_LIBS})

add_executable(one-compile ../daemon/explain/data/nvrtc.c)
target_compile_options(one-compile PRIVATE -w) # it is written to be short in a report
target_link_libraries(one-compile ${CMAKE_DL_LIBS})

add_library(fake-clock MODULE fake_clock.c)

# tests/long.sh builds this with libFuzzer; otherwise it has a main of its own.
add_executable(fuzz fuzz/targets.c)
target_link_libraries(fuzz product)
if(CMAKE_C_FLAGS MATCHES fuzzer-no-link)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE fuzz/replay.c)
endif()
