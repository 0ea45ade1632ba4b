"""Compile the modules that open with `# cython:`. All else is in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

FLAGS = ["-O3", "-g0", "-fno-plt", "-Wno-sign-compare"]
FLAGS += ["-ffp-contract=off"]  # without fused multiply-add, every processor gives the same scores
FLAGS += os.environ.get("HAMSIFT_CFLAGS", "").split()  # unlike CFLAGS, these have the last word

extensions = [
    Extension(
        ".".join(path.with_suffix("").parts[1:]),
        [str(path)],
        extra_compile_args=FLAGS,
    )
    for path in sorted(Path("src").rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]

# Python prefers a compiled module that an earlier version left in the clone to its present source.
compiled = {extension.name for extension in extensions}
for root in [Path("src"), *Path("build").glob("lib*")]:
    for path in list(root.rglob("*.so")):
        module = path.relative_to(root).with_name(path.name.partition(".")[0])
        if ".".join(module.parts) not in compiled:
            path.unlink()

setup(
    ext_modules=cythonize(extensions, build_dir="build", include_path=["src"], language_level=3),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
