dslc_test(sim USES dslc_sim dslc_contract)
add_dependencies(sim_tests dslc_cli)

# nvcc's PTX lands beside the test program. Without nvcc, the tests that read it skip.
find_program(DSLC_NVCC nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(DSLC_NVCC)
  set(peers saxpy transpose reduce sgemm_tiled sgemm_register)
  list(TRANSFORM peers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/bench/peers/\\1.cu")
  file(GLOB sources CONFIGURE_DEPENDS ${peers} *.cu)
  set(folder ${PROJECT_BINARY_DIR}/tests/nvcc)
  file(MAKE_DIRECTORY ${folder})
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_custom_command(OUTPUT ${folder}/${name}.ptx DEPENDS ${source} VERBATIM
      COMMAND ${DSLC_NVCC} -O3 -arch=sm_90 -lineinfo -ptx ${source} -o ${folder}/${name}.ptx)
    target_sources(sim_tests PRIVATE ${folder}/${name}.ptx)
  endforeach()
endif()
