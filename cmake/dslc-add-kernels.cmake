# Part of the package, whether dslc is installed or inside another project. docs/headers.md describes it.

cmake_policy(VERSION 3.22)

# dslc_add_kernels(<target> <file.dsl>... [NAMESPACE <name>] [ARCH <sm_NN>] [KERNELS <name>...]
#                  [DEFINES <NAME=VALUE>...] [OPTIONS <flag>...] [PROVE] [PROVE_OPTIONS <flag>...])
# Lets `target` and its users include "<file>.dsl.hpp", and links them with dslc::dslc.
function(dslc_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PROVE" "NAMESPACE;ARCH" "KERNELS;DEFINES;OPTIONS;PROVE_OPTIONS")
  set(program dslc::cli)
  if(DSLC_HOST_PROGRAM) # When cross-compiling, the package's own program can't run.
    set(program "${DSLC_HOST_PROGRAM}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "dslc_add_kernels: '${target}' is not a target")
  elseif(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "dslc_add_kernels: no .dsl file follows '${target}'")
  elseif(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "dslc_add_kernels: nothing follows ${arg_KEYWORDS_MISSING_VALUES}")
  elseif(DEFINED arg_PROVE_OPTIONS AND NOT arg_PROVE)
    message(FATAL_ERROR "dslc_add_kernels: PROVE_OPTIONS goes with PROVE")
  elseif(NOT DSLC_HOST_PROGRAM AND NOT TARGET dslc::cli)
    message(FATAL_ERROR "dslc_add_kernels runs the dslc command, which this build of dslc lacks. "
      "Install CLI11 2.1 or later, and configure dslc again.")
  endif()

  list(TRANSFORM arg_KERNELS PREPEND --kernel=)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  list(TRANSFORM arg_NAMESPACE PREPEND --namespace=)
  list(TRANSFORM arg_ARCH PREPEND --arch=)
  get_target_property(target_folder ${target} BINARY_DIR)
  set(folder "${target_folder}/${target}_dslc")
  file(MAKE_DIRECTORY "${folder}")

  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    if(NOT source MATCHES "[./]")
      message(FATAL_ERROR "dslc_add_kernels: '${source}' is neither a file nor one of NAMESPACE, ARCH, KERNELS, "
        "DEFINES, OPTIONS, PROVE and PROVE_OPTIONS. NAMESPACE and ARCH take one value.")
    endif()
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    get_property(names TARGET ${target} PROPERTY DSLC_KERNEL_FILES)
    if(name IN_LIST names)
      message(FATAL_ERROR "dslc_add_kernels: '${target}' already has a file called ${name}")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY DSLC_KERNEL_FILES "${name}")

    set(header "${folder}/${name}.hpp")
    # The proof comes first, so that a failed one leaves the header out of date. It is of the very kernels that
    # are compiled, so it starts from the default target of `compile`; a later --arch replaces that.
    set(proof)
    set(comment "Compiling the kernels of ${name}")
    if(arg_PROVE)
      set(proof COMMAND "${program}" prove "${source}" --arch=sm_80
        ${arg_ARCH} ${arg_KERNELS} ${arg_DEFINES} ${arg_OPTIONS} ${arg_PROVE_OPTIONS})
      string(APPEND comment ", once they are proved")
    endif()
    add_custom_command(OUTPUT "${header}" DEPENDS "${source}" "${program}" DEPFILE "${header}.d" VERBATIM
      ${proof}
      COMMAND "${program}" compile "${source}" --emit header -o "${header}" --depfile "${header}.d"
        ${arg_NAMESPACE} ${arg_ARCH} ${arg_KERNELS} ${arg_DEFINES} ${arg_OPTIONS}
      COMMENT "${comment}")
    # A command's output belongs to one folder. Through a target of its own, it serves a target of any.
    list(LENGTH names number)
    add_custom_target(${target}_dslc_${number} DEPENDS "${header}")
    add_dependencies(${target} ${target}_dslc_${number})
  endforeach()

  # By property, since target_link_libraries would force its plain or its keyword form on the caller.
  set_property(TARGET ${target} APPEND PROPERTY INCLUDE_DIRECTORIES "${folder}")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${folder}>")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES dslc::dslc)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES dslc::dslc)
endfunction()
