"""From text to a `Kernel`, and from a kernel and its arguments to a `Call`.

kernel, book, arguments       the two types, the book's kernels, and Python values as parameters
launch, expressions           a launch, and the C in which its rule is written
syntax, unit, device_code     what the parser sees: definitions, headers, and a program's GPU half
compiler, nvrtc, worker, cache    compiling, within limits, once
entries, constants, debug_info, datatypes    what the compiler says of kernels, numbers and types
ptx, machine_code             the two forms of compiled code
"""
