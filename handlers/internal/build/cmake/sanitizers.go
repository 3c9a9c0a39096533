package cmake

// sanitizerLinking takes from each link command the options that a sanitizer cannot work with. Its runtime
// needs the dynamic loader, and Clang leaves the runtime's symbols undefined in a shared library.
const sanitizerLinking = `if(CMAKE_HOST_UNIX AND CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  file(WRITE "${CMAKE_CURRENT_LIST_DIR}/link.sh" [=[
for word; do
  shift
  case $word in
  -static | --static | -static-pie) ;;
  --no-undefined) set -- "$@" --unresolved-symbols=ignore-all ;; # follows -Xlinker
  -Wl,*)
    word=$(printf '%s,\n' "$word" | sed -e 's/,--*no-undefined,/,/' -e 's/,-z,*defs,/,/' -e 's/,$//')
    test "$word" = -Wl || set -- "$@" "$word"
    ;;
  *) set -- "$@" "$word" ;;
  esac
done
exec "$@"
]=])
  list(INSERT CMAKE_C_LINKER_LAUNCHER 0 /bin/sh "${CMAKE_CURRENT_LIST_DIR}/link.sh")
  list(INSERT CMAKE_CXX_LINKER_LAUNCHER 0 /bin/sh "${CMAKE_CURRENT_LIST_DIR}/link.sh")
endif()
`

// sanitizerRTTI turns off UBSan's check of dynamic types if any target is built without RTTI.
// The check would need type information that such a target does not provide, and the link would fail.
const sanitizerRTTI = `function(_forgemcp_check_rtti)
  set(folders "${CMAKE_SOURCE_DIR}")
  set(compiled "")
  set(flags "")
  while(folders)
    list(POP_FRONT folders folder)
    get_directory_property(below DIRECTORY "${folder}" SUBDIRECTORIES)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    get_directory_property(value DIRECTORY "${folder}" DEFINITION CMAKE_CXX_FLAGS)
    list(APPEND folders ${below})
    string(APPEND flags " ${value}")
    foreach(target IN LISTS targets)
      get_target_property(type ${target} TYPE)
      get_target_property(value ${target} INTERFACE_COMPILE_OPTIONS)
      string(APPEND flags " ${value}")
      if(NOT type MATCHES "INTERFACE|UTILITY")
        list(APPEND compiled ${target})
        get_target_property(options ${target} COMPILE_OPTIONS)
        get_target_property(value ${target} COMPILE_FLAGS)
        string(APPEND flags " ${options} ${value}")
      endif()
    endforeach()
  endwhile()
  if(flags MATCHES "-fno-rtti")
    set_property(TARGET ${compiled} APPEND PROPERTY COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=vptr>")
  endif()
endfunction()
if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR AND NOT CMAKE_VERSION VERSION_LESS 3.19)
  cmake_language(DEFER CALL _forgemcp_check_rtti)
endif()
`
