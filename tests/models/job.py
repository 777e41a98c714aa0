"""Saves and runs small inference models with the installed Paddle: `job.py save|run FOLDER...`.

Each folder beside this file is the `pooling` model as one release saved it, with the paths in its
call stacks replaced.
"""

import os
import sys
import traceback
import zlib  # noqa: F401  Paddle 2.6's own copy must not be the first to load

import numpy
import paddle
from paddle import inference, nn


def save(folder):
    layers = [nn.Conv2D(1, 2, 1)]
    if folder.endswith("pooling"):  # operators that every vision model has
        layers += [nn.BatchNorm2D(2), nn.MaxPool2D(2), nn.Upsample(scale_factor=2), nn.LeakyReLU()]
    model = nn.Sequential(*layers)
    model.eval()
    shape = paddle.static.InputSpec([1, 1, 4, 4], "float32", "x")
    paddle.jit.save(model, os.path.join(folder, "inference"), [shape])


def run(folder):
    prefix = os.path.join(folder, "inference")
    program = prefix + (".json" if os.path.exists(prefix + ".json") else ".pdmodel")
    config = inference.Config(program, prefix + ".pdiparams")
    config.disable_glog_info()
    predictor = inference.create_predictor(config)
    predictor.get_input_handle("x").copy_from_cpu(numpy.ones((1, 1, 4, 4), "float32"))
    predictor.run()


for one in sys.argv[2:]:
    try:
        {"save": save, "run": run}[sys.argv[1]](one)
        print("works", one, flush=True)
    except Exception:
        print("fails", one, repr(traceback.format_exc()), flush=True)
