# The recorder's tests that need no framework. packaging/test-frameworks runs the rest.

# The first python3 on PATH is often a private one, without the system's packages.
function(can_test_recorder result candidate)
    execute_process(COMMAND ${candidate} -c "import h5py, pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(SHARDSCOPE_PYTHON python3 VALIDATOR can_test_recorder DOC "A Python with h5py and pytest")

# Without one the viewer still builds, and this test fails for want of SHARDSCOPE_PYTHON.
add_test(NAME recorder COMMAND ${SHARDSCOPE_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/core)
set_tests_properties(recorder PROPERTIES LABELS python ENVIRONMENT "SHARDSCOPE=${PROJECT_BINARY_DIR}/shardscope")
