add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE dslc::dslc dslc_flags)
add_subdirectory(embedding)
