"""Installs as people come by them: a Python, a Paddle, a suite, and what happened since."""

from __future__ import annotations

import random
import re
import signal
from typing import NamedTuple

_TRAIN = """\
import paddle
paddle.set_device('cpu')
model = paddle.nn.Linear(4, 1)
optimizer = paddle.optimizer.SGD(0.1, parameters=model.parameters())
(model(paddle.ones([2, 4])) ** 2).mean().backward()
optimizer.step()
"""
_PYTHONS = ("3.8", "3.9", "3.10", "3.10", "3.11", "3.12", "3.13")
_PADDLES = ("2.6.2", "2.6.2", "3.0.0", "3.1.1", "3.2.2", "3.3.1")
# What its README says to import, and some releases. An empty one is the newest.
_SUITES = {
    "paddleocr": ("from paddleocr import PaddleOCR", ("", "", "2.7.3", "2.9.1", "2.10.0", "3.1.0")),
    "paddlenlp": ("from paddlenlp import Taskflow", ("", "2.6.1", "2.7.2", "3.0.0b4")),
    "paddlex": ("from paddlex import create_pipeline", ("", "3.1.3", "3.3.0")),
    "paddleseg": ("import paddleseg.models, paddleseg.transforms", ("", "2.6.0", "2.7.0")),
    "paddledet": ("from ppdet.engine import Trainer", ("", "2.5.0")),
    "paddleclas": ("from paddleclas import PaddleClas", ("", "2.5.2")),
    "paddleslim": ("import paddleslim", ("", "2.4.1")),
    "paddlehub": ("import paddlehub", ("",)),
    "paddle2onnx": ("import paddle2onnx", ("", "1.3.1")),
    "visualdl": ("from visualdl import LogWriter", ("", "2.4.2")),
}
_POPULAR = ("paddleocr", "paddleocr", "paddlenlp")
_DATES = ("", "", "", "2024-10-15", "2025-03-15", "2025-09-15", "2026-03-15")
_UPGRADED = (
    "numpy protobuf setuptools pillow scipy pandas opencv-python huggingface-hub scikit-learn"
)
_ADDED = (
    "numpy<2 numpy==1.23.5 pandas==1.5.3 protobuf==3.20.3 pydantic<2 pillow==9.5.0 urllib3<2 "
    "scipy==1.10.1 matplotlib==3.7.1 typing-extensions==4.5.0 pyarrow==12.0.1 albumentations "
    "opencv-python-headless opencv-python==4.6.0.66 langchain transformers==4.30.2 cython"
)
_REMOVED = "opencv-python opencv-python-headless six requests scipy packaging"
_OWN_FILES = (
    "random.py logging.py yaml.py utils.py test.py cv2.py code.py copy.py tqdm.py config.py"
)
_DISTRIBUTIONS = {"cv2": "opencv", "sklearn": "scikit-learn", "pil": "pillow", "google": "protobuf"}


class Draw(NamedTuple):
    python: str
    steps: tuple[tuple[str, ...], ...]  # arguments to `uv pip`
    own_file: str  # of the user's, in the job's folder
    job: str

    @property
    def story(self) -> str:
        steps = (" ".join(step) for step in self.steps)
        return "; ".join(filter(None, [f"Python {self.python}", *steps, self.own_file]))


def draw(seed: int, number: int) -> Draw:
    chance = random.Random(f"{seed}-{number}")
    python, paddle, date = (chance.choice(one) for one in (_PYTHONS, _PADDLES, _DATES))
    suite = chance.choice([*_SUITES, *_POPULAR])
    imports, releases = _SUITES[suite]
    release = chance.choice(releases)
    first = [f"paddlepaddle=={paddle}", f"{suite}=={release}" if release else suite]
    if chance.random() < 0.8:  # most people install it when `import paddle` asks for it
        first.append("setuptools")
    steps = [("install", *first, *(("--exclude-newer", date) if date else ()))]
    own_file = ""
    for event in chance.choices(
        ["upgrade", "add", "remove", "file"], [3, 4, 1, 1], k=chance.randrange(3)
    ):
        if event == "upgrade":
            name = chance.choice(_UPGRADED.split())
            steps.append(("install", "--upgrade-package", name, name))
        elif event == "add":
            steps.append(("install", chance.choice(_ADDED.split())))
        elif event == "remove":
            steps.append(("uninstall", chance.choice(_REMOVED.split())))
        else:
            own_file = chance.choice(_OWN_FILES.split())
    return Draw(python, tuple(steps), own_file, _TRAIN + imports)


def culprits(log: str, returncode: int) -> list[str]:
    """The words that name a failure's cause, from the job's output alone."""
    if -returncode in (signal.SIGSEGV, signal.SIGABRT) or "inflateReset" in log:
        return ["zlib" if "inflate" in log or not log.strip() else "crash"]
    last = log.rpartition("Traceback (most recent call last)")[2].lower()
    own = re.findall(r"/cwd/(\w+\.py)", last)
    if own:
        return own
    if "connectionerror" in last or "name resolution" in last:
        return ["download", "downloads", "offline"]
    asked = (
        r"no module named '([\w.]+)'|cannot import name '\w+' from '([\w.]+)'|module '([\w.]+)' has"
    )
    modules = [name for found in re.findall(asked, last)[-1:] for name in found if name]
    # A compiled module that fails to load has no frame, so the line that imports it names it.
    modules += re.findall(r"(?:import|from) ([\w.]+).*\n(?:[ ~^]+\n)?importerror: numpy", last)
    # Otherwise the package whose code raised the error. NumPy only passes on a wrong attribute.
    frames = [one for one in re.findall(r'file "[^"]*site-packages/(\w+)', last) if one != "numpy"]
    names = set()
    # Every finding says "Paddle", so for a name that Paddle lacks, its user must be named.
    for module in [one for one in modules if one != "paddle"] or frames[-1:]:
        top = module.partition(".")[0]
        names |= {module} if top == "paddle" else {top, top.replace("_", "-"), f"{top}.py"}
        names.add(_DISTRIBUTIONS.get(top, module))
    return sorted(names)
