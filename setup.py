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

# Cython's support code for typed arrays goes here once, instead of into each kernel.
SUPPORT = "zeronav_async._cython_support"

kernels = [
    Extension(
        ".".join(stub.with_suffix("").parts),
        [stub.with_suffix(".py").as_posix()],
        language="c++",
        extra_compile_args=FLAGS,
    )
    for stub in sorted(Path("zeronav_async").rglob("*.pyi"))
]

setup(
    ext_modules=cythonize(
        [*kernels, Extension(SUPPORT, [], extra_compile_args=FLAGS)],
        shared_utility_qualified_name=SUPPORT,
        # Workers that are not forked would run this file again.
        nthreads=os.cpu_count() if multiprocessing.get_start_method() == "fork" else 0,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "auto_pickle": False,
            "boundscheck": False,
            "autotestdict": False,
            "cdivision": True,
            "infer_types": True,
            "initializedcheck": False,
            "wraparound": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
