"""The facts that are read from a ticket, and those that must not be."""

# ruff: noqa: E501

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.facts.records import encode
from compatcheck.logs.tickets.ticket import read_ticket
from tests.logs import MATRIX

INDEX = "https://www.paddlepaddle.org.cn/packages/stable"


def flat(data, path=()):
    if isinstance(data, list):
        (data,) = data
    if not isinstance(data, dict):
        short = (one for one in path if one not in ("libraries", "packages", "version"))
        return [f"{'.'.join(short).replace('paddle.distributions.', '')}={data}"]
    return [fact for key, one in data.items() for fact in flat(one, (*path, key))]


def check(text, expected):
    read = flat(encode(read_ticket(text, MATRIX).environment))
    assert sorted(read) == sorted(filter(None, expected.split("; ")))


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "- 系统环境/System Environment：ubuntu22， python3.7， CUDA11.7\n"
            "- 版本号/Version：Paddle：2.3.2  PaddleOCR： 2.6.0 问题相关组件/Related components：",
            "os.system=Linux; os.name=ubuntu22; python=3.7; toolkit=11.7; paddle=2.3.2; "
            "paddleocr=2.6.0",
        ),
        (
            "1. 请提供您使用的PaddlePaddle和PaddleX的版本号\n3.0.0  3.0.1\n"
            "2. 请提供您使用的操作系统信息，如Linux/Windows/MacOS\nwin10\n"
            "3. 请问您使用的Python版本是？3.10\n4. 请问您使用的CUDA/cuDNN的版本号是？\n\n12.6/9.5",
            "paddle=3.0.0; paddlex=3.0.1; os.system=Windows; python=3.10; toolkit=12.6; cudnn=9.5",
        ),
        ("请问您使用的CUDA/cuDNN的版本号是？\n11.8", "toolkit=11.8"),
        ("请提供PaddlePaddle和PaddleX的版本号\n3.0.0", ""),
        ("CUDA/cuDNN: 11.8/8.9", "toolkit=11.8; cudnn=8.9"),
        ("### Python version | Python 版本\n\n3.10", "python=3.10"),
        (
            "1. PaddlePaddle版本（如2.0.0）：\n3. GPU：CUDA（如cuda10.2）\n5. 系统（如Mac OS 10.14）",
            "",
        ),
        ("<!-- such as\nPython 3.7 -->\n- [x] I read the notes on Windows", ""),
        (
            "| Python | PaddleDetection | CUDA |\n|---|---|---|\n| 3.10 | release/2.7 | 12.6 |",
            "python=3.10; paddledet=2.7; toolkit=12.6",
        ),
        ("| numpy | 1.26.4 |\n| GPU | NVIDIA A100-SXM4 |", "numpy=1.26.4; gpus.name=NVIDIA A100"),
        ("ｐｙｔｈｏｎ：３．１１", "python=3.11"),
        ("py310, cuda118", "python=3.10; toolkit=11.8"),
        ("python ~=3.12.0", "python=3.12"),
        ("我用的是 2.6.1 版本的 paddle，GPU 版", "paddle=2.6.1; paddle.device=gpu"),
        ("装好 paddle2.6.1 以后导入不了", "paddle=2.6.1"),
        ("paddle 3.0.0-beta2", "paddle=3.0.0b2"),
        ("Python 3.10\nPython 3.10.12 (main, May 27 2025)", "python=3.10.12"),
        ("python: 3.10\nit fails with python 3.10.4 here", "python=3.10.4"),
        ("python: 3.10\nit fails with python 3.11.4 here", "python=3.10"),
    ],
)
def test_forms_and_prose(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("一开始用的是 paddle 2.5.2，cuda 11.2，现在是 paddle 2.6.1", "paddle=2.6.1"),
        ("I used numpy 1.24 earlier.", ""),
        ("Previously numpy 1.24, python 3.8, but now numpy 2.0.1.", "numpy=2.0.1"),
        ("After upgrading paddle from 2.6.2 to 3.0.0 it crashes.", "paddle=3.0.0"),
        ("I upgraded from paddle 2.6.2 to the latest.", ""),
        ("把paddle从2.5.2升级到3.1.0之后就报错了", "paddle=3.1.0"),
        ("paddle 2.6.2 works fine but 3.0.0 segfaults", "paddle=3.0.0"),
        ("paddle 2.6.2 does not work, and is not working", "paddle=2.6.2"),
        ("numpy 是 2.0.1。降级到 numpy 1.26.4，就好了", "numpy=2.0.1"),
        ("It is numpy 2.0.1 here. I downgraded to numpy 1.26.4, still broken.", "numpy=2.0.1"),
        ("It was numpy 2.0.1 here. I downgraded to numpy 1.26.4 and got this.", "numpy=1.26.4"),
        ("I tried paddle 3.0.0.", "paddle=3.0.0"),
        ("paddle version: same thing with both 2.6.2 and 3.0.0", ""),
        ("paddle: 2.6.2/3.0.0", ""),
        ("paddle: 3.0.0\nI also tried paddle 2.6.2.post120", "paddle=3.0.0"),
        ("With paddleocr 2.8.1 the first call works", "paddleocr=2.8.1"),
        ("paddle 2.6.1 安装正常，但是结果是空的", "paddle=2.6.1"),
        ("用 pyinstaller 6.10 打包，本地跑正常", "pyinstaller=6.10"),
        ("It ran well with numpy 1.26.4; today it is numpy 2.3.0", "numpy=2.3.0"),
        ("按照文档建议装的 paddle 3.1.0，提示缺少文件，python 3.11", "paddle=3.1.0; python=3.11"),
        ("文档建议装 paddle 3.1.0", ""),
        ("如果安装 numpy 2.0.1，则报错", "numpy=2.0.1"),
        ("KeyError: 'x'\nRunning on Debian with numpy 2.0.1", "os.system=Linux; numpy=2.0.1"),
        ("KeyError: known are:\nDebian with numpy 2.0.1", ""),
        ("```\nKeyError: 'x'\n\nDebian with numpy 2.0.1\n```\non scipy 1.9", "scipy=1.9"),
        ("I need help, paddle 3.0.0 dies", "paddle=3.0.0"),
        ("At first, paddle 3.0.0", ""),
        ("Will there be a wheel for CUDA 12.8 or Python 3.14?", ""),
        ("想装 paddle 3.0.0，有没有办法", ""),
        ("Do you support the RTX 5090?", "gpus.name=RTX 5090"),
        ("I plan to buy an RTX 5090.", ""),
        ("paddleocr 3.0.1 requires python 3.9", "paddleocr=3.0.1"),
        ("The docs say Windows 10, CUDA 11.8, but I have CUDA 12.4", "toolkit=12.4"),
        ("python 3.8+, CUDA >= 10.1, cuDNN 7.6 以上, numpy 1.20-1.26, paddle 2.x", ""),
        ("The model was trained on Linux with paddle 2.4.2", ""),
        ("Previously:\npaddle 2.4.2\nWindows\n\nnumpy 2.0.1", "numpy=2.0.1"),
        ("Now:\npaddle 2.4.2", "paddle=2.4.2"),
        ("pip uninstall paddlepaddle-gpu==2.6.2", ""),
        ("ImportError: no\nPlease install paddlepaddle-gpu==2.6.2 or use CUDA 11.8", ""),
        ("ImportError: no\npython 3.9", "python=3.9"),
        ("With python 3.9 I get ValueError: please use numpy 1.26", "python=3.9"),
        ("see https://example.org/linux/cuda11.8/python3.7 and ![win10](a.png)", ""),
        ("numpy 3.5 GB, cuda:0, python 64位", ""),
        (
            "pip install paddlepaddle-gpu==3.9.0\n"
            "ERROR: No matching distribution found for paddlepaddle-gpu==3.9.0",
            "paddle.device=gpu",
        ),
        ("pip install numpy-2.0.0-cp39-cp39-win_amd64.whl\nERROR: not a supported wheel", ""),
        (
            "### ERROR \\[paddle-missing\\]\n\nUse Python 3.9.\n\n```\npip install numpy==1.26\n```",
            "",
        ),
    ],
)
def test_only_the_run_that_failed_gives_facts(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "驱动535.104.05，nvidia-smi显示CUDA 12.2，nvcc是11.8",
            "driver=535.104.05; driver.cuda=12.2; toolkit=11.8",
        ),
        ("Driver Version: 460.89\nCUDA Version: 11.4", "driver=460.89; driver.cuda=11.4"),
        ("driver 580.65.06, CUDA 13.0", "driver=580.65.06; toolkit=13.0"),
        ("nvidia-smi says 12.9", "driver.cuda=12.9"),
        ("最高只支持 CUDA 11.4", "driver.cuda=11.4"),
        ("cuda11.2+cudnn8.2.1", "toolkit=11.2; cudnn=8.2.1"),
        ("paddle2.4.2(gpu)", "paddle=2.4.2; paddle.device=gpu"),
        (">>> paddle.version.cuda()\n'12.6'", "paddle.cuda=12.6; paddle.device=gpu"),
        ("paddle 3.0.0，纯 CPU，没有显卡", "paddle=3.0.0; paddle.device=cpu"),
        ("paddle 3.0.0 on CPU, device='gpu'", "paddle=3.0.0"),
        ("CUDA 12.4 (nvidia-smi)", "driver.cuda=12.4"),
        ("I use the CUDA 12.6 build", "paddle.cuda=12.6"),
        ("paddle-gpu 3.0.0 (cuda 12.6)", "paddle=3.0.0; paddle.device=gpu; paddle.cuda=12.6"),
        ("full_version: 2.3.2\ncuda: 11.2\ncudnn: 8.1.1", "paddle=2.3.2; paddle.cuda=11.2"),
        (
            f"pip install paddlepaddle-gpu==3.2.0 -i {INDEX}/cu126/\n"
            "pip install torch==2.6.0 --index-url https://example.org/whl/cu124 # or cu118",
            "paddlepaddle-gpu=3.2.0; paddle=3.2.0; paddle.device=gpu; paddle.cuda=12.6; torch=2.6.0",
        ),
        (
            "paddlepaddle-gpu 1.8.5.post107",
            "paddlepaddle-gpu=1.8.5.post107; paddle=1.8.5; paddle.device=gpu; paddle.cuda=10.0",
        ),
        ("paddlepaddle 3.0.0", "paddle=3.0.0; paddle.device=cpu"),
        ("paddlepaddle 3.0.0 and cudnn 9.1", "paddle=3.0.0; cudnn=9.1"),
        ("pip install paddlepaddle\npip install paddlepaddle-gpu", ""),
    ],
)
def test_which_cuda_and_which_build(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "Package            Version\n------------------ -------\nFlask_Babel 4.0.0\n"
            "paddlepaddle       2.6.2\npaddlepaddle-gpu   2.6.2\n\nI run paddle 3.0.0",
            "flask-babel=4.0.0; paddlepaddle=2.6.2; paddlepaddle-gpu=2.6.2; paddle=2.6.2",
        ),
        ("loss   0.25\nnumpy   2.0.1", "numpy=2.0.1"),
        (
            "# Name   Version   Build  Channel\ncudatoolkit   11.2.2   hbe64b41_10   conda-forge\n"
            "python   3.9.19   h955ad1f_1\nshapely   2.0.6   pypi_0   pypi",
            "toolkit=11.2.2; python=3.9.19; shapely=2.0.6",
        ),
        (" - numpy==2.0.1\n + numpy==1.26.4\n + rich==13.9.4", "numpy=1.26.4; rich=13.9.4"),
        ("$ pip freeze\nrich==13.9.4", "rich=13.9.4"),
        ("> Name: numpy\n> Version: 2.0.0", "numpy=2.0.0"),
        ("Name: numpy\nVersion: 2.0.0", "numpy=2.0.0"),
        (">>> paddle.__version__\n'3.1.0'", "paddle=3.1.0"),
        (
            "Requirement already satisfied: numpy>=1.13 in x (from y) (2.0.1)\n"
            "Requirement already satisfied: six in x (1.16.0)\n"
            "Successfully installed numpy-1.26.4 opt-einsum-3.3.0",
            "numpy=1.26.4; six=1.16.0; opt-einsum=3.3.0",
        ),
        (
            "ERROR: conflicts.\nscipy 1.10.1 requires numpy<1.27, but you have numpy 2.0.1 which",
            "scipy=1.10.1; numpy=2.0.1",
        ),
        (
            "A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.2 as it may crash",
            "numpy=2.0.2",
        ),
        (
            "  Downloading pyyaml-6.0.3-cp313-cp313-manylinux2014_aarch64.whl (2 kB)",
            "pyyaml=6.0.3; python=3.13; os.system=Linux; os.machine=aarch64",
        ),
        (
            "  Using cached lxml-5.1.0-cp37-abi3-win_amd64.whl\n  Using cached lxml-5.0.0-py3-none-any.whl",
            "os.system=Windows; os.machine=x86_64",
        ),
        ("PaddlePaddle 2.6.1, compiled with\n    with_gpu: OFF", "paddle=2.6.1; paddle.device=cpu"),
        (
            "Python 3.8.6 (tags/v3.8.6) [MSC v.1927 32 bit (Intel)] on win32",
            "python=3.8.6; python.bits=32; os.system=Windows; os.machine=x86_64",
        ),
        ("D:\\Work\\PaddleX-release-3.0>call", "os.system=Windows; paddlex=3.0"),
        (
            "OSError: /usr/lib/x86_64-linux-gnu/a.so.6 by /x/lib/python3.12/y",
            "os.system=Linux; os.machine=x86_64; python=3.12",
        ),
    ],
)
def test_what_tools_print(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (
            "Windows 10 上用的镜像paddlepaddle/paddle:3.3.0-gpu-cuda11.8-cudnn8.9",
            "paddle=3.3.0; paddle.device=gpu; paddle.cuda=11.8; toolkit=11.8; cudnn=8.9",
        ),
        (
            "docker run -it example.org/paddlepaddle/paddle:3.0.0 bash",
            "paddle=3.0.0; paddle.device=cpu",
        ),
        (
            "FROM paddlex/paddlex:paddlex3.0.1-paddlepaddle3.0.0-cpu",
            "paddlex=3.0.1; paddle=3.0.0; paddle.device=cpu",
        ),
        (
            "FROM paddlepaddle/paddle:2.6.2-gpu-cuda11.2\npaddle: 3.0.0",
            "paddle=3.0.0; toolkit=11.2",
        ),
        ("FROM paddlepaddle/paddle:2.6.2-dev-cuda11.2", "toolkit=11.2"),
        ("FROM nvidia/cuda:12.6.3-cudnn-runtime-ubuntu22.04", "toolkit=12.6.3"),
        ("FROM python:3.11-slim", "python=3.11"),
    ],
)
def test_docker_tags(text, facts):
    check(text, f"{facts}; os.system=Linux; os.container=True")


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("python:3.11", "python=3.11"),
        ("Windows 11 with WSL2", "os.system=Linux; os.wsl=True"),
        ("It fails on Windows and on Linux", ""),
        ("OS: Linux\nIt fails on Windows as well", "os.system=Linux"),
        ("It works on Windows but fails on CentOS 7.9", "os.system=Linux; os.name=CentOS 7.9"),
        ("Mac mini M4", "os.system=Darwin; os.machine=arm64; paddle.device=cpu"),
        ("MacBook (Intel)", "os.system=Darwin; os.machine=x86_64; paddle.device=cpu"),
        ("Mac M1 under Rosetta", "os.system=Darwin; os.machine=x86_64; paddle.device=cpu"),
        ("OS: [e.g. Windows] Linux, 4x 3090", "os.system=Linux; gpus.name=3090"),
        ("MacBook M3, Arch: i386", "os.system=Darwin; paddle.device=cpu"),
        ("银河麒麟V10，飞腾CPU", "os.system=Linux; os.name=麒麟V10; os.machine=aarch64"),
        (
            "Jetson Orin Nano",
            "os.system=Linux; os.machine=aarch64; os.jetson=True; gpus.name=Jetson Orin Nano",
        ),
        ("CPU 不支持AVX，glibc 2.17，32位python", "cpu.avx=False; os.glibc=2.17; python.bits=32"),
        ("是不是因为不支持AVX", ""),
        ("win11+3090ti+cuda11.6", "os.system=Windows; gpus.name=3090ti; toolkit=11.6"),
        ("显卡 1080，算力 6.1", "gpus.name=1080; gpus.capability=6.1"),
        ("a 4090, that is an RTX 4090", "gpus.name=RTX 4090"),
        ("It fails on a T4 and a V100", ""),
        ("height 1080, 3060 x 4080 pixels, port 5050, 3080张图, A4 paper, GTX 1", ""),
    ],
)
def test_systems_and_gpus(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("导入的时候报错了，PaddleOCR is 3.0", "zh"),
        (
            "### 问题描述 Issue Description\n- 系统环境/System Environment：\nIt dies on the first step",
            "en",
        ),
        ("I get this on my PC:\nOSError: 页面文件太小，无法完成操作。", "en"),
        ("```\n无论是命令行还是脚本都会报错\n```", "zh"),
        ("请问您使用的Python版本是？\n3.10", "zh"),
        ("bug描述 Describe the Bug\n其他补充信息 Additional Information\nI get it on a PC", "en"),
        ("🐛 Bug (问题描述)\nOperating system | 操作系统\nI get it on a PC", "en"),
        ("PaddlePaddle works well on 1 CPU.\nPaddlePaddle is installed successfully!", None),
    ],
)
def test_the_writers_language(text, language):
    assert read_ticket(text, MATRIX).language == language


@pytest.mark.parametrize(
    ("text", "device"),
    [
        ("paddleocr --use_gpu false", "cpu"),
        ('PaddleOCR(device="gpu:0")', "gpu"),
        ("use_gpu=True and use_gpu=False", None),
    ],
)
def test_the_device_that_was_asked_for(text, device):
    assert read_ticket(text, MATRIX).device == device


def test_a_jobs_steps_are_not_all_read():
    steps = [f"step {number}, python 3.{number // 8 + 9}, no loss yet" for number in range(9)]
    check("\n".join(steps), "python=3.9")
    check("\n".join(steps[1:]), "")


WORDS = "paddle -gpu python cuda 3 .0 .post117 == to 是 , / | : ( \n ``` # 4090 之前 works Error: "


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*WORDS.split(" "), " "]), max_size=25))
def test_no_version_is_made_up(words):
    text = "".join(words)
    paddle = read_ticket(text, MATRIX).environment.paddle
    assert not (paddle and paddle.version) or paddle.version[0] in text


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (f"pip install paddlepaddle==3.0.0 -i {INDEX}/cpu/", "paddle=3.0.0; paddle.device=cpu; paddlepaddle=3.0.0"),
        (f"I used the index {INDEX}/cpu/", "paddle.device=cpu"),
        (f"I used the index {INDEX}/cu118/", "paddle.device=gpu; paddle.cuda=11.8"),
        ("I installed paddlepaddle-3.0.0-cp310-cp310-win_amd64.whl", "paddle=3.0.0; paddle.device=cpu; paddlepaddle=3.0.0; python=3.10; os.system=Windows; os.machine=x86_64"),
        ("I installed paddlepaddle-3.0.0-cp310-cp310-win_amd64.whl and it is not a supported wheel", ""),
        ("It fails with paddle 2.6.1. I am now on paddle 3.0.0.", "paddle=3.0.0"),
    ],
)  # fmt: skip
def test_what_a_command_a_file_or_an_aside_tells(text, facts):
    check(text, facts)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (" - Paddle2ONNX Version: 2.0.2rc3", "paddle2onnx=2.0.2rc3"),
        ("I use x2paddle 1.5.0 with paddle 2.6.1 on a GPU", "x2paddle=1.5.0; paddle=2.6.1"),
        ("rapidocr: 3.1.1", "rapidocr=3.1.1"),
        ("window本地装的", "os.system=Windows"),
        ("the window closes", ""),
        ("paddlepaddle = 3.0.0 gpu", "paddle=3.0.0; paddle.device=gpu"),
        ("paddlex\nVersion: 3.2.0", "paddlex=3.2.0"),
        ('model_dir="E:/models/ocr"', "os.system=Windows"),
        ("It was running fine on our 4060ti, now we moved to a 5070", "gpus.name=5070"),
        ("conda install paddlepaddle-gpu==3.0.0b2 paddlepaddle-cuda=11.8", "paddle=3.0.0b2; paddle.device=gpu; paddlepaddle-gpu=3.0.0b2; paddle.cuda=11.8"),
        ("它要求python 3.11,可镜像里自带的python是3.10", "python=3.10"),
    ],
)  # fmt: skip
def test_names_as_people_write_them(text, facts):
    check(text, facts)


def test_the_unrelated_project_is_no_release_of_paddle():
    alone = read_ticket("pip freeze\npaddle==1.1.10", MATRIX).environment
    assert (alone.paddle_import.kind, alone.packages) == ("unrelated", {"paddle": "1.1.10"})
    assert not alone.paddle
    both = read_ticket("pip freeze\npaddle==1.1.10\npaddlepaddle==3.0.0", MATRIX).environment
    assert both.paddle.version == "3.0.0"
    assert not both.paddle_import
