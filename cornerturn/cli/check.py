"""`cornerturn check`: a file and some flags, as a transpose to be checked."""

import argparse

from cornerturn.checker import Report, check
from cornerturn.files import read_source
from cornerturn.source.kernel import Kernel
from cornerturn.source.launch import PARTS, launch_line, launch_parts


def report(options: argparse.Namespace) -> Report:
    source, folder = read_source(options.file), options.file.resolve().parent
    settings = {name: getattr(options, name) for name in ("needs", "args", "computes")}
    kernel = Kernel(source, options.kernel, folder=folder, **settings)
    flags = {name: text for name in PARTS if (text := getattr(options, name))}
    launch = launch_line(launch_parts(kernel.setting("launch")) | flags)
    return check(kernel.launched(launch), options.shape, options.dtype)
