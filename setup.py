from pathlib import Path

from setuptools import find_packages, setup

PACKAGES = ["common", "ntn_tf", "hyper_tf", "paths_tf", "experiments", "kgkeras"]
FEATURES = {
    "spreadsheets": ["python-calamine>=0.12", "xlsxwriter>=3.3"],
    "rdf": ["pyoxigraph>=0.5.13"],
    "report": ["jinja2>=3.1", "matplotlib>=3.11", "networkx>=3.6", "scikit-learn>=1.9"],
    "serve": ["fastapi>=0.170", "starlette>=1.11", "uvicorn[standard]>=0.59"],
}
EVERY_FEATURE = [library for libraries in FEATURES.values() for library in libraries]

setup(
    name="kgkeras",
    version="0.1.0.dev0",
    description="Find the facts that a knowledge graph is missing, with TensorFlow and Keras.",
    long_description=Path(__file__).with_name("README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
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
        "absl-py>=2.5",
        "charset-normalizer>=3.5",
        "cloudpickle>=3.1",
        "filelock>=4",
        "grpcio>=1.86",
        "keras>=3.16",
        "keras-tuner[bayesian]~=1.4.8",  # its oracle's service is no public name
        "numba>=0.68",
        "numpy>=2.4",
        "pandas>=3.1",
        "pooch>=1.9",
        "psutil>=7",
        "pyarrow>=27",
        "pydantic>=2.14",
        "rapidfuzz>=4.0",
        "rich>=15",
        "scipy>=1.17",
        "tensorboard>=2.22",
        "tensorflow>=2.22",
    ],
    extras_require={
        **FEATURES,
        "all": EVERY_FEATURE,
        "gpu": ["tensorflow[and-cuda]>=2.22"],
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
