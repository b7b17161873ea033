include(../traces/sass_support/kernels.cmake)

# It simulates for half a minute, so it is built and run only when asked for.
if(kernel_architectures)
  add_executable(published_figures EXCLUDE_FROM_ALL published_figures.cpp probes.cpp)
  warpline_common_settings(published_figures)
  target_compile_options(published_figures PRIVATE -O0)
  target_compile_definitions(published_figures PRIVATE WARPLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(published_figures PRIVATE sass_test_support warpline_models)
  warpline_disassemble(published_figures probes.cu sm_80 sm_89 sm_100a sm_120a
                       HEADERS ../traces/sass_support/tcgen05.cuh ../traces/sass_support/pipelined_product.cuh)
endif()
