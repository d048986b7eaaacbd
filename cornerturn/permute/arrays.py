"""Other libraries' arrays as `transpose` sees them, and the reasons to refuse one."""

import ctypes
from typing import Any, NamedTuple

import cupy

from cornerturn.errors import LaunchError

_DLPACK_GPU = (2, 13)  # kDLCUDA and kDLCUDAManaged
_FLAGS_AT, _NOT_OURS_TO_WRITE = 24, 3  # in a DLManagedTensorVersioned: read-only, or a copy
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_PLAIN = "or use a.permute(axes).contiguous()"


class Array(NamedTuple):
    address: int
    nbytes: int
    shape: tuple[int, ...]
    dtype: Any
    gpu: int
    contiguous: bool


def of_cupy(a: Any) -> Array:
    return Array(a.data.ptr, a.nbytes, a.shape, a.dtype, a.data.device_id, a.flags.c_contiguous)


def of_tensor(torch: Any, a: Any, role: str) -> Array:
    if not a.is_cuda:
        raise LaunchError(f"{role} is a tensor on {a.device}, not on a GPU. Move it: a.cuda().")
    if a.requires_grad and torch.is_grad_enabled():
        raise LaunchError(
            f"{role} needs gradients, and this transpose would not carry them. Pass a.detach(), "
            f"{_PLAIN}."
        )
    if (
        type(a) is not torch.Tensor
        and type(a).__torch_dispatch__ != torch.Tensor.__torch_dispatch__
    ):
        raise LaunchError(
            f"{role} is a {type(a).__name__}, which keeps its values in a way of its own. Pass a "
            f"plain tensor, {_PLAIN}."
        )
    if torch.autograd.forward_ad.unpack_dual(a).tangent is not None:
        raise LaunchError(
            f"{role} has a forward-mode tangent, and this transpose would not carry it. Pass its "
            f"primal, {_PLAIN}."
        )
    if torch.jit.is_tracing():
        raise LaunchError(
            f"A traced module would not repeat this transpose. Call it outside, {_PLAIN}."
        )
    if a.layout != torch.strided or a.is_quantized or a.is_nested:
        raise LaunchError(f"{role} is a sparse, quantised or nested tensor; it must be dense.")
    if a.is_conj() or a.is_neg():
        raise LaunchError(
            f"{role} has a conjugation or negation still to be done, so its bytes are not its "
            "values. Pass a.resolve_conj().resolve_neg()."
        )
    try:
        address, nbytes = a.data_ptr(), a.nbytes
        has_memory = a.untyped_storage().data_ptr() or not nbytes
    except (RuntimeError, NotImplementedError):
        has_memory = False
    if not has_memory:
        raise LaunchError(
            f"{role} has no memory of its own: it is inside vmap or another transform, or its "
            f"storage was freed. Pass a plain tensor, {_PLAIN}."
        )
    return Array(address, nbytes, tuple(a.shape), a.dtype, a.get_device(), a.is_contiguous())


def from_dlpack(a: Any, role: str) -> Any:
    """A CuPy view of `a`, ready to use on the current stream."""
    if not hasattr(a, "__dlpack_device__") or a.__dlpack_device__()[0] not in _DLPACK_GPU:
        raise LaunchError(
            f"{role} is a {type(a).__name__} on the host, not an array on a GPU. Move it with "
            "cupy.asarray(a), or run the kernel on the CPU model with ct.simulate(a)."
        )
    with cupy.cuda.Device(a.__dlpack_device__()[1]):
        try:
            return cupy.from_dlpack(a)
        except BufferError as error:
            raise LaunchError(f"{role} cannot be shared through DLPack: {error}") from error


def writable(out: Any) -> Any:
    """A CuPy view of `out`, if its library says that it may be written to."""
    view = from_dlpack(out, "out")
    try:
        capsule = out.__dlpack__(max_version=(1, 0))
        flags = _capsule_pointer(capsule, b"dltensor_versioned") + _FLAGS_AT
        is_writable = not ctypes.c_uint64.from_address(flags).value & _NOT_OURS_TO_WRITE
    except (TypeError, ValueError):  # DLPack before 1.0 does not say
        interface = getattr(out, "__cuda_array_interface__", None)
        is_writable = interface is not None and not interface["data"][1]
    if not is_writable:
        raise LaunchError(
            f"out is a {type(out).__name__} that is read-only, as JAX's arrays are, or that does "
            "not say otherwise. Leave out `out`, and take the result."
        )
    return view


def check_out(a: Array, out: Array, shape: tuple[int, ...], extent: tuple[int, int]) -> None:
    """Refuse an `out` that cannot take the result. `extent` is the input's, from its address."""
    if out.shape != shape:
        raise LaunchError(f"out has shape {out.shape}; the result has shape {shape}.")
    if out.dtype != a.dtype:
        raise LaunchError(f"out has type {out.dtype}; the input has type {a.dtype}.")
    if out.gpu != a.gpu:
        raise LaunchError(f"out is on device {out.gpu}; the input is on device {a.gpu}.")
    if not out.contiguous:
        raise LaunchError("out must be C-contiguous.")
    low, high = (a.address + end for end in extent)
    if max(low, out.address) < min(high, out.address + out.nbytes):
        raise LaunchError("out overlaps the input, and this transpose does not work in place.")
