"""Compiles the kernels: every module that has a `.pyi` beside it."""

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
        kernels,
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
