get_filename_component(_wavetap_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET wavetap::wavetap)
  add_library(wavetap::wavetap SHARED IMPORTED)
  add_library(wavetap::static STATIC IMPORTED)
  set_target_properties(wavetap::wavetap PROPERTIES IMPORTED_LOCATION "${_wavetap_prefix}/lib/libwavetap.so")
  set_target_properties(wavetap::static PROPERTIES IMPORTED_LOCATION "${_wavetap_prefix}/lib/libwavetap.a")
  set_target_properties(wavetap::wavetap wavetap::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_wavetap_prefix}/include")
endif()

unset(_wavetap_prefix)
