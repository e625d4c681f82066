from pathlib import Path

from setuptools import find_packages, setup

PACKAGES = ["common", "ntn_tf", "hyper_tf", "paths_tf", "experiments", "kgkeras"]
# Each lower bound is the version in constraints.txt, on which the tests run.
FEATURES = {
    "spreadsheets": ["python-calamine>=0.12.0", "xlsxwriter>=3.3.8"],
    "rdf": ["pyoxigraph>=0.5.14"],
    "report": ["jinja2>=3.1.6", "matplotlib>=3.11.2", "networkx>=3.7", "scikit-learn>=1.10.0"],
    "serve": ["fastapi>=0.172.0", "starlette>=1.11.2", "uvicorn[standard]>=0.59.1"],
}
EVERY_FEATURE = [library for libraries in FEATURES.values() for library in libraries]

setup(
    name="kgkeras",
    version="0.1.0.dev0",
    description="Find the facts that a knowledge graph is missing, with TensorFlow and Keras.",
    long_description=Path(__file__).with_name("README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    license_files=["LICENSE", "common/data/licenses/*"],
    python_requires=">=3.14",
    packages=find_packages(
        include=[f"{name}*" for name in PACKAGES], exclude=["experiments.benchmarks*"]
    ),
    package_data={
        "common": ["data/*", "data/*/*"],
        "experiments.report": ["page.html"],
        "kgkeras.server": ["page/*"],
    },
    install_requires=[
        "absl-py>=2.5.1",
        "charset-normalizer>=3.5.3",
        "cloudpickle>=3.1.3",
        "filelock>=4.8.0",
        "grpcio>=1.86.1",
        "keras>=3.16.0",
        "keras-tuner[bayesian]~=1.4.8",  # its oracle's service is no public name
        "numba>=0.68.1",
        "numpy>=2.5.5",
        "pandas>=3.1.2",
        "pooch>=1.9.0",
        "psutil>=7.2.2",
        "pyarrow>=27.0.0",
        "pydantic>=2.14.4",
        "rapidfuzz>=4.1.0",
        "rich>=15.0.0",
        "scipy>=1.18.1",
        "tensorboard>=2.22.0",
        "tensorflow>=2.22.1",
    ],
    extras_require={
        **FEATURES,
        "all": EVERY_FEATURE,
        "gpu": ["tensorflow[and-cuda]>=2.22.1"],
        "dev": [
            *EVERY_FEATURE,
            "httpx",
            "hypothesis",
            "import-linter",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
        ],
    },
    entry_points={"console_scripts": ["kgkeras = kgkeras.cli:main"]},
)
