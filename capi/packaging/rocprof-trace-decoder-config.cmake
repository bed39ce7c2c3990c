get_filename_component(_wavetap_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET rocprof-trace-decoder::rocprof-trace-decoder)
  add_library(rocprof-trace-decoder::rocprof-trace-decoder SHARED IMPORTED)
  set_target_properties(rocprof-trace-decoder::rocprof-trace-decoder PROPERTIES
    IMPORTED_LOCATION "${_wavetap_prefix}/lib/librocprof-trace-decoder.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_wavetap_prefix}/include")
endif()

unset(_wavetap_prefix)
