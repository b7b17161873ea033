# `cmake --build BUILD --target warpline-microbench` builds the program that `warpline calibrate` runs. It takes over a
# minute and is of use only beside a GPU, so it is no part of the default build.
find_package(CUDAToolkit 13.0 QUIET)
if(CUDAToolkit_FOUND)
  find_path(WARPLINE_CUPTI_INCLUDE_DIR cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
  find_library(WARPLINE_CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/lib64)
endif()
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static OR NOT WARPLINE_CUPTI_LIBRARY)
  message(STATUS "No CUDA Toolkit 13 with CUPTI was found, so `warpline calibrate` will need --from")
  return()
endif()

if(NOT DEFINED WARPLINE_MICROBENCH_SM)
  execute_process(COMMAND nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capability ERROR_QUIET)
  set(detected 90)
  if(capability MATCHES "^([0-9]+)\\.([0-9])")
    set(detected ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  set(WARPLINE_MICROBENCH_SM ${detected} CACHE STRING "Compute capability that the microbenchmarks are built for")
endif()
# wgmma needs the architecture-specific target.
string(REGEX REPLACE "^90$" "90a" architecture ${WARPLINE_MICROBENCH_SM})

# Plain commands, because enabling CMake's CUDA language would slow the configuration of every build.
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu)
list(TRANSFORM Boost_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE boost_flags)
list(REMOVE_ITEM boost_flags -I/usr/include)
foreach(kernel ${kernels})
  get_filename_component(name ${kernel} NAME)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${kernel} DEPFILE ${object}.d COMMENT "Building CUDA object ${name}.o"
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -ccbin ${CMAKE_CXX_COMPILER} -Xcompiler=-fPIC
            -gencode=arch=compute_${architecture},code=sm_${architecture} -I${PROJECT_SOURCE_DIR} ${boost_flags}
            -MD -MF ${object}.d -c ${kernel} -o ${object}
    VERBATIM)
  list(APPEND objects ${object})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpline-microbench EXCLUDE_FROM_ALL ${sources} ${objects})
warpline_common_settings(warpline-microbench)
target_include_directories(warpline-microbench SYSTEM PRIVATE ${WARPLINE_CUPTI_INCLUDE_DIR})
target_link_libraries(warpline-microbench PRIVATE CUDA::cudart_static ${WARPLINE_CUPTI_LIBRARY} nlohmann_json::nlohmann_json
                      ${CMAKE_DL_LIBS})
# CMake's own search path would include the folder of the driver's stub.
get_filename_component(cupti_folder ${WARPLINE_CUPTI_LIBRARY} DIRECTORY)
set_target_properties(warpline-microbench PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;${cupti_folder}")
install(TARGETS warpline-microbench RUNTIME DESTINATION lib/warpline COMPONENT cuda OPTIONAL)
