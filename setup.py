"""Package metadata. Tool settings are in pyproject.toml, tested versions in constraints.txt."""

import os
from pathlib import Path

from setuptools import find_packages, setup

PACKAGES = ("data_pipelines", "keras_reid", "serving", "tuning")

# What only a model in this process needs. An extra can add to an install, but not take from it.
LOCAL_MODELS = [
    "flatbuffers>=25",
    "keras>=3.16,<3.17",
    "matplotlib>=3.11,<4",
    "setuptools>=77",  # TensorFlow Probability imports distutils, which Python no longer has.
    "tensorboard>=2.22,<2.23",
    "tensorflow>=2.22,<2.23",
    "tensorflow-probability[tf]>=0.25,<0.26",
]

setup(
    name="keras-reid",
    version="0.3.0",
    description="Tell who is in a clip, from depth or colour video.",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14,<3.15",  # TensorFlow, LiteRT and Ray have no build for 3.15.
    packages=find_packages(include=[f"{name}*" for name in PACKAGES]),
    package_data={"": ["*.yaml", "assets/*", "*.binpb", "NOTICE", "py.typed"]},
    entry_points={"console_scripts": ["keras-reid = keras_reid.cli.main:main"]},
    install_requires=[
        "ai-edge-litert>=2.5,<3",
        "av>=19,<20",
        "deflate>=0.9,<1",
        "filelock>=4,<5",
        "grpcio>=1.86,<2",
        "grpcio-health-checking>=1.86,<2",
        "grpcio-reflection>=1.86,<2",
        "h5py>=3.15,<4",
        "httpx2>=2.18,<3",
        "huggingface-hub>=2.9,<3",
        "jinja2>=3.1,<4",
        "natsort>=8.4,<9",
        "numpy>=2.5,<2.6",  # 2.6 crashes `import tensorflow`.
        "opencv-python-headless>=5.1,<6",
        "pi-heif>=1.4,<2",
        "pillow>=13,<14",
        "platformdirs>=4,<5",
        "protobuf>=7,<8",
        "pydantic>=2.14,<3",
        "pypcd4>=1.5,<2",
        "pyyaml>=6,<7",
        "rosbags>=0.11,<0.12",
        "safetensors>=0.8,<1",
        "scipy>=1.18,<2",
        "tqdm>=4.66,<5",
        "trimesh>=5,<6",
        *([] if os.environ.get("KERAS_REID_CLIENT_ONLY") else LOCAL_MODELS),
    ],
    extras_require={
        "api": [
            "fastapi>=0.170,<0.171",  # Its telemetry's switches are new, and may change.
            "prometheus-client>=0.27,<1",
            "python-multipart>=0.0.37,<1",
            "uvicorn>=0.59,<1",
        ],
        "gpu": ["tensorflow[and-cuda]>=2.22,<2.23"],
        # What keeps a local Ray off the network is undocumented, so its version is fixed.
        "tune": ["ray[tune]==2.61.*", "optuna>=5.1,<6"],
        "test": [
            "hypothesis>=6,<7",
            "import-linter>=2,<3",
            "mypy>=2.5,<3",
            "playwright>=1.66,<2",
            "pytest>=9,<10",
            "pytest-xdist>=3,<4",
            "ruff>=0.17,<0.18",
            "schemathesis>=4.32,<5",
            "scikit-learn>=1.10,<2",
            "tensorflow-serving-api>=2.21,<2.23",
            "types-PyYAML",
        ],
        "bodies": ["anny==0.6.2", "scikit-learn>=1.10,<2", "torch>=2.16,<3"],
        "bench": [
            "onnx>=1.24,<2",
            "onnxruntime>=1.32,<2",
            "torch>=2.16,<3",
            "transformers>=5.27,<6",
        ],
    },
)
