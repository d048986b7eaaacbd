"""From text to a `Kernel`, and from a kernel and its arguments to a `Call`.

kernel, code, book            the two types; a kernel as C++ or as PTX; the book's own
arguments, symbols            Python values as its parameters, and as its variables
launch, expressions           a launch, and the C in which its rule is written
syntax, unit, device_code     what the parser sees: definitions, headers, and a program's GPU half
compiler, nvrtc, worker, cache, standard_headers    compiling, within limits, once
entries, constants, debug_info, datatypes    what the compiler says of kernels, numbers and types
ptx, machine_code             the two forms of compiled code
"""
