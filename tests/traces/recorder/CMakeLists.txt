# These tests capture a program that runs on a fake driver, so they need the toolkit but no GPU.
warpline_test(recorder_test warpline_wlt)
set_property(TARGET recorder_test PROPERTY SOURCES capture_test.cpp stand_in_test.cpp)
target_compile_definitions(recorder_test PRIVATE WARPLINE_BINARY_DIR="${PROJECT_BINARY_DIR}"
                                                 WARPLINE_PROGRAM="$<TARGET_FILE:warpline>")
add_dependencies(recorder_test warpline)
if(NOT TARGET warpline_recorder)
  return()
endif()
find_package(CUDAToolkit REQUIRED)

add_library(fake_driver SHARED fake_gpu/fake_cupti.cpp fake_gpu/fake_device.cpp fake_gpu/fake_launches.cpp
                               fake_gpu/fake_runtime.cpp)
target_compile_definitions(fake_driver PRIVATE WARPLINE_CUPTI="${WARPLINE_CUPTI_LIBRARY}")
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
add_executable(capture_scenarios fake_gpu/scenarios.cpp)
target_link_libraries(capture_scenarios PRIVATE fake_driver)
add_library(fake_nccl SHARED fake_gpu/fake_nccl.cpp)
set_target_properties(fake_nccl PROPERTIES OUTPUT_NAME nccl SOVERSION 2)
target_link_libraries(fake_nccl PUBLIC fake_driver)
add_library(nccl_scenarios MODULE fake_gpu/nccl_scenarios.cpp)
target_link_libraries(nccl_scenarios PRIVATE fake_nccl)
target_compile_definitions(capture_scenarios PRIVATE WARPLINE_NCCL_SCENARIOS="$<TARGET_FILE:nccl_scenarios>")
add_dependencies(capture_scenarios nccl_scenarios)
add_executable(capture_jobs fake_gpu/jobs.cpp fake_gpu/random_job.cpp)
target_link_libraries(capture_jobs PRIVATE fake_nccl)
add_dependencies(capture_jobs capture_scenarios)
foreach(target fake_driver capture_scenarios fake_nccl nccl_scenarios capture_jobs)
  warpline_common_settings(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${WARPLINE_CUPTI_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Two modules whose kernels have the same names and different code. The second is compiled separately, and has
# source lines.
set(flags_1 -rdc=false)
set(flags_2 -rdc=true -lineinfo)
foreach(factor 1 2)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/kernels_${factor}.cubin)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/fake_gpu/kernels.cu)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${source}
                     COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -cubin -arch=sm_90 -DFACTOR=${factor} ${flags_${factor}}
                             ${source} -o ${cubin})
  target_sources(capture_scenarios PRIVATE ${cubin})
  target_compile_definitions(capture_scenarios PRIVATE WARPLINE_CUBIN_${factor}="${cubin}")
  target_compile_definitions(fake_nccl PUBLIC WARPLINE_CUBIN_${factor}="${cubin}")
endforeach()

add_dependencies(capture_jobs warpline_recorder)
add_dependencies(recorder_test capture_jobs)
