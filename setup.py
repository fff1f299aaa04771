"""Compiles the kernels: every module that has a `.pyi` beside it."""

import multiprocessing
import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Fused multiply-adds would make results depend on the processor.
FLAGS = (
    ["/O2"]
    if sys.platform == "win32"
    else ["-O3", "-g0", "-ffp-contract=off", "-Wno-unused-function"]
)

# `make sanitize` sets this.
IS_CHECKED = bool(os.environ.get("ZERONAV_SANITIZE"))
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow"] if IS_CHECKED else []
if IS_CHECKED:
    FLAGS += [*SANITIZERS, "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS", "-O1", "-g1"]

# Cython's support code for typed arrays goes here once, instead of into each kernel.
SUPPORT = "zeronav_async._cython_support"

kernels = [
    Extension(
        ".".join(stub.with_suffix("").parts),
        [stub.with_suffix(".py").as_posix()],
        language="c++",
        extra_compile_args=FLAGS,
        extra_link_args=SANITIZERS,
    )
    for stub in sorted(Path("zeronav_async").rglob("*.pyi"))
]

setup(
    ext_modules=cythonize(
        [*kernels, Extension(SUPPORT, [], extra_compile_args=FLAGS, extra_link_args=SANITIZERS)],
        shared_utility_qualified_name=SUPPORT,
        # Workers that are not forked would run this file again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "boundscheck": IS_CHECKED,
            "autotestdict": False,
            "cdivision": True,
            "infer_types": True,
            "initializedcheck": IS_CHECKED,
            "wraparound": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
