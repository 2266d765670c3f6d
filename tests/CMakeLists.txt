foreach(name bisect verdict version)
  add_executable(test-${name} unit/test_${name}.c)
  target_link_libraries(test-${name} core PkgConfig::LIBS)
endforeach()

add_library(fake-driver MODULE fake_driver.c)
target_compile_options(fake-driver PRIVATE -Wno-missing-prototypes)
target_link_libraries(fake-driver ${CMAKE_DL_LIBS})

add_executable(one-kernel bench/one_kernel.c)
target_link_libraries(one-kernel ${CMAKE_DL_LIBS})

add_executable(one-compile ../daemon/explain/data/nvrtc.c)
target_compile_options(one-compile PRIVATE -w) # it is written to be short in a report
target_link_libraries(one-compile ${CMAKE_DL_LIBS})
