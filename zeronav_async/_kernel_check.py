"""Importing this refuses a package whose kernels have not been compiled for this Python."""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path


def require_kernels(package: Path) -> None:
    # Left alone, Python would import a kernel's source and fail somewhere inside Cython.
    missing = [
        stub.relative_to(package).with_suffix("").as_posix()
        for stub in sorted(package.rglob("*.pyi"))
        if not any(stub.with_suffix(suffix).exists() for suffix in EXTENSION_SUFFIXES)
    ]
    if missing:
        raise ImportError(
            f"the kernels of zeronav_async in {package} are not compiled for this Python "
            f"({len(missing)} missing, among them {missing[0]}). Run `pip install -e .` in the "
            "project's folder, which needs a C++ compiler. If you installed it with "
            "`pip install .`, start Python in another folder: the source hides the installed copy."
        )


require_kernels(Path(__file__).parent)
