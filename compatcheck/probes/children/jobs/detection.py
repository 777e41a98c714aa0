"""The Trainer of PaddleDetection and PaddleYOLO, on two made-up images and a real config."""

import json
import os
import sys

from .base import Job, load, not_possible

MYPY = False
if MYPY:
    from typing import Any, Dict, Optional  # noqa: F401

SIDE = 192  # the least at which a level of stride 64 has the 9 cells that ATSS picks
_SIZES = ("target_size", "size", "input_dim", "input_size", "eval_size", "image_shape")
_SETTINGS = """
_BASE_: [%(base)s]
num_classes: 1
epoch: 1
snapshot_epoch: 1
log_iter: 1
worker_num: 0
use_gpu: %(gpu)s
save_dir: %(folder)s
output_eval: %(folder)s
TrainDataset:
  !COCODataSet {dataset_dir: %(folder)s, image_dir: ., anno_path: boxes.json,
                data_fields: [image, gt_bbox, gt_class, is_crowd]}
EvalDataset: !COCODataSet {dataset_dir: %(folder)s, image_dir: ., anno_path: boxes.json}
TestDataset: !ImageFolder {dataset_dir: %(folder)s, anno_path: boxes.json}
TrainReader: {batch_size: 2, use_shared_memory: false}
EvalReader: {batch_size: 1}
"""
# The installed package has no configs. This is a very small PP-YOLOE, which both suites have.
_PACKAGED = """
architecture: YOLOv3
metric: COCO
depth_mult: 0.33
width_mult: 0.25
YOLOv3: {backbone: CSPResNet, neck: CustomCSPPAN, yolo_head: PPYOLOEHead, post_process: null}
CSPResNet: {return_idx: [1, 2, 3]}
CustomCSPPAN: {out_channels: [768, 384, 192], act: swish}
PPYOLOEHead:
  static_assigner: {name: ATSSAssigner}
  assigner: {name: TaskAlignedAssigner}
  nms: {name: MultiClassNMS}
LearningRate: {base_lr: 0.001, schedulers: [!PiecewiseDecay {milestones: [1], use_warmup: false}]}
OptimizerBuilder: {optimizer: {type: Momentum}, regularizer: {type: L2, factor: 0.0005}}
TrainReader:
  sample_transforms: &steps
    - Decode: {}
    - Resize: {target_size: [640, 640], keep_ratio: false}
    - NormalizeImage: {mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5], is_scale: true}
    - Permute: {}
  batch_transforms: [PadGT: {}]
EvalReader: {sample_transforms: *steps}
TestReader: {sample_transforms: *steps, inputs_def: {image_shape: [3, 640, 640]}}
"""


def shrink(settings, is_size=False):
    # type: (Any, bool) -> Any
    """Put a small image size in place of each one that a config names."""
    if isinstance(settings, dict):
        for key in list(settings):
            settings[key] = shrink(settings[key], key in _SIZES)
        if "size_range" in settings:  # YOLOX counts in strides
            settings["size_range"] = [SIDE // 32] * 2
    elif isinstance(settings, list):
        return [shrink(one, is_size) for one in settings]
    elif is_size and isinstance(settings, int):
        return min(settings, SIDE)
    return settings


class Detection(Job):
    imports = "from ppdet.core.workspace import load_config\nfrom ppdet.engine import Trainer"
    scripts = {  # noqa: RUF012
        "train": "tools/train.py",
        "evaluate": "tools/eval.py",
        "export": "tools/export_model.py",
    }
    default_model = "ppyoloe/ppyoloe_plus_crn_s_80e_coco.yml"
    registered = None  # type: Optional[Dict[str, Any]]

    def write(self, name, text):
        # type: (str, str) -> str
        with open(self.path(name), "w") as file:
            file.write(text)
        return self.path(name)

    def make_data(self):
        # type: () -> None
        pixels = self.numpy.full((SIDE, SIDE, 3), 120, "uint8")
        pixels[20:110, 20:100] = (250, 30, 30)
        for number in (1, 2):
            # OpenCV and Pillow go by the content, and this format takes no library to write.
            with open(self.path("%d.bmp" % number), "wb") as file:
                file.write(("P6 %d %d 255\n" % (SIDE, SIDE)).encode() + pixels.tobytes())
        size = {"width": SIDE, "height": SIDE}
        box = {"category_id": 1, "bbox": [20, 20, 80, 90], "area": 7200, "iscrowd": 0}
        boxes = {
            "info": {},
            "images": [dict(size, id=one, file_name="%d.bmp" % one) for one in (1, 2)],
            "annotations": [dict(box, id=one, image_id=one) for one in (1, 2)],
            "categories": [{"id": 1, "name": "box"}],
        }
        self.write("boxes.json", json.dumps(boxes))

    def trainer(self, mode):
        # type: (str) -> Any
        self.make_data()
        workspace = load("ppdet.core.workspace")
        base = os.path.join(self.checkout, "configs", self.model)
        if not self.checkout or not os.path.isfile(base):
            if "PPYOLOEHead" not in workspace.global_config:
                raise not_possible()  # before 2.4
            base = self.write("packaged.yml", _PACKAGED)
        values = {"base": base, "folder": self.folder, "gpu": self.device != "cpu"}
        text = _SETTINGS % {name: json.dumps(value) for name, value in values.items()}
        self.forget_settings(workspace.global_config)
        config = shrink(workspace.load_config(self.write("trial.yml", text)))
        try:
            return load("ppdet.engine").Trainer(config, mode=mode)
        except NotImplementedError as error:
            if "training not supported" in str(error):  # the suite says so of RTMDet
                raise not_possible()  # noqa: B904
            raise

    def forget_settings(self, config):
        # type: (Dict[str, Any]) -> None
        """ppdet merges configs into one global table, and some layers change their own defaults."""
        copy = load("copy")
        if self.registered is None:
            self.registered = {name: copy.copy(schema) for name, schema in config.items()}
            modules = ((name, getattr(one, "pymodule", None)) for name, one in config.items())
            starts = (getattr(module, name, object).__init__ for name, module in modules)
            self.defaults = [(one, getattr(one, "__defaults__", None)) for one in starts]
        config.clear()
        config.update({name: copy.copy(schema) for name, schema in self.registered.items()})
        for start, values in self.defaults:
            if values:
                start.__defaults__ = tuple(
                    list(one) if isinstance(one, list) else one for one in values
                )

    def train(self):
        # type: () -> None
        self.trainer("train").train()

    def evaluate(self):
        # type: () -> None
        self.trainer("eval").evaluate()

    def export(self):
        # type: () -> None
        self.paddle.set_device("cpu")  # as tools/export_model.py does
        self.trainer("test").export(self.path("exported"))

    def infer(self):
        # type: () -> None
        exported = self.path("exported", "trial")
        script = os.path.join(self.checkout, "deploy", "python", "infer.py")
        if not os.path.exists(os.path.join(exported, "model.pdiparams")):
            raise not_possible()  # the export failed
        if not self.checkout or not os.path.isfile(script):
            shapes = {"image": (1, 3, SIDE, SIDE)}
            ones = self.numpy.ones
            model = os.path.join(exported, "model")
            self.predict(model, lambda name: ones(shapes.get(name, (1, 2)), "float32"))
            return
        sys.argv[:] = [script, "--model_dir", exported, "--image_file", self.path("1.bmp")]
        sys.argv += ["--device", self.device[:3], "--output_dir", self.path("drawn")]
        sys.argv += ["--threshold", "1"]  # to draw a label, it would download a font
        sys.path.insert(0, os.path.dirname(script))
        with open(script, "rb") as file:
            code = compile(file.read(), script, "exec")
        exec(code, {"__name__": "__main__", "__file__": script})


class Yolo(Detection):
    default_model = "yolov8/yolov8_n_500e_coco.yml"
