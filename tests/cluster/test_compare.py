import json

import pytest

from tests.support import changed, gpu, gpu_machine


@pytest.fixture
def cluster(saved, tmp_path):
    """Five like nodes that differ only in what is free, and the odd ones that are given."""

    def build(**odd):
        for number in range(5):
            memory = {"total_mib": 515000 + number, "available_mib": 9000 * (number + 1)}
            machine = gpu_machine(
                memory=memory, gpus=[gpu("8.6", free_mib=20000 + number, uuid=f"GPU-{number}")]
            )
            saved(machine, f"reports/node{number}.json")
        for name, changes in odd.items():
            saved(gpu_machine(**changes), f"reports/{name}.json")
        return tmp_path / "reports"

    return build


def test_like_nodes_are_one_group(command, cluster):
    outcome = command("compare", cluster(), "--format", "json")
    assert (outcome.code, outcome.json["status"], outcome.json["differences"]) == (0, "ok", [])
    assert {node["group"] for node in outcome.json["nodes"]} == {1}


def test_differences_are_ranked_by_harm_and_name_the_odd_nodes(command, cluster):
    folder = cluster(
        a={"packages__numpy": "1.26.0"},
        b={"driver__version": "550.54.14"},
        c={"paddle__version": "2.6.1"},
    )
    outcome = command("compare", folder, "--format", "json")
    ranked = [
        (one["key"], one["severity"], one["groups"][-1]) for one in outcome.json["differences"]
    ]
    assert outcome.code == 1
    assert ranked == [
        ("paddle.version", "error", {"value": "2.6.1", "nodes": ["c"]}),
        ("driver.version", "warning", {"value": "550.54.14", "nodes": ["b"]}),
        ("packages.numpy", "warning", {"value": "1.26.0", "nodes": ["a"]}),
    ]


def test_a_nodes_own_error_fails_the_cluster(command, cluster):
    outcome = command("compare", cluster(dead={"variables__CUDA_VISIBLE_DEVICES": ""}))
    assert outcome.code == 1
    assert "ERROR [gpus-hidden]: dead" in outcome.out


def test_an_unreadable_report_is_named_and_the_rest_are_compared(command, cluster):
    folder = cluster(odd={"gpus": [gpu("8.6")] * 2})
    (folder / "torn.json").write_text('{"os": ')
    outcome = command("compare", folder)
    assert outcome.code == 0
    assert "Unreadable: torn" in outcome.out
    assert "gpus.count" in outcome.out


def test_two_reports_of_one_name_show_what_changed(command, saved):
    before = saved(gpu_machine(), "monday/report.json")
    after = saved(gpu_machine(variables__FLAGS_x="1"), "friday/report.json")
    (difference,) = command("compare", before, after, "--format", "json").json["differences"]
    values = {group["nodes"][0][:6]: group["value"] for group in difference["groups"]}
    assert (difference["key"], values) == ("variables.FLAGS_x", {"monday": None, "friday": "1"})


@pytest.mark.parametrize("language", ["en", "zh"])
def test_many_different_nodes_fit_one_screen(command, cluster, language):
    odd = {
        f"odd{number}": {
            "driver__version": f"560.{number}",
            "python__version": f"3.11.{number}",
            "paddle__version": f"2.6.{number % 3}",
            "packages__numpy": f"{1 + number % 2}.26.{number}",
        }
        for number in range(60)
    }
    assert len(command("compare", cluster(**odd), "--lang", language).out.splitlines()) <= 24


@pytest.mark.parametrize(
    ("key", "one", "other", "severity"),
    [
        ("libraries.nccl", {"version": "2.18.1"}, {"version": "2.21.5"}, "error"),
        ("libraries.cudnn", {"version": "8.9.6"}, {"version": "8.9.7"}, "warning"),
        ("variables.NCCL_P2P_DISABLE", "1", None, "warning"),
        ("packages.pillow", "10.0.0", "10.1.0", "info"),
    ],
)
def test_how_much_a_difference_matters(command, saved, key, one, other, severity):
    reports = (
        saved(changed(gpu_machine(), {key: value}), f"{name}.json")
        for name, value in (("a", one), ("b", other))
    )
    outcome = command("compare", *reports, "--format", "json")
    (difference,) = outcome.json["differences"]
    assert (difference["key"].startswith(key), difference["severity"]) == (True, severity)
    assert outcome.code == (severity == "error")


def test_files_of_one_name_in_folders_of_one_name_stay_apart(command, saved):
    old = saved(gpu_machine(), "monday/out/node.json")
    new = saved(gpu_machine(driver__version="570.86.10"), "friday/out/node.json")
    nodes = command("compare", old, new, old, "--format", "json").json["nodes"]
    assert [(one["name"][:6], one["group"]) for one in nodes] == [("monday", 1), ("friday", 2)]


def groups_by_key(outcome):
    return {
        one["key"]: [group["value"] for group in one["groups"]]
        for one in outcome.json["differences"]
    }


@pytest.mark.parametrize(
    ("one", "other", "differences"),
    [
        ({"variables__FLAGS_selected_gpus": "0"}, {"variables__FLAGS_selected_gpus": "1"}, {}),
        ({"variables__FLAGS_dir": "/home/li/a"}, {}, {"variables.FLAGS_dir": ["~/a", None]}),
        ({"paddle__commit": "abc"}, {"paddle__commit": "def"}, {}),
        (
            {"paddle__version": "0.0.0", "paddle__commit": "abc"},
            {"paddle__version": "0.0.0", "paddle__commit": "def"},
            {"paddle.commit": ["abc", "def"]},
        ),
        ({"libraries__cublas": None}, {}, {"libraries.cublas.version": [None, "11.11.3"]}),
        ({"gpus": [gpu("8.6"), gpu("8.6", failure="lost")]}, {}, {}),
        (
            {"gpus": [gpu("8.0")]},
            {},
            {"gpus.name": ["Card 8.0", "Card 8.6"], "gpus.capability": ["8.0", "8.6"]},
        ),
        (
            {"memory__total_mib": 15800},
            {"memory__total_mib": 33000},
            {"memory.total_mib": [16384, 32768]},
        ),
    ],
)
def test_what_is_compared(command, saved, one, other, differences):
    reports = saved(gpu_machine(**one), "a.json"), saved(gpu_machine(**other), "b.json")
    assert groups_by_key(command("compare", *reports, "--format", "json")) == differences


def test_only_reports_in_a_folder_are_read(command, cluster):
    folder = cluster()
    for name in (".node9.json", "notes.txt", "all.json"):
        (folder / name).write_text("no report")
    command("compare", folder, "--output", folder / "all.json")
    assert len(json.loads((folder / "all.json").read_text())["nodes"]) == 5


def test_an_unreadable_first_report_does_not_stop_the_rest(command, cluster):
    folder = cluster()
    (folder / "a.json").write_text("{")
    assert len(command("compare", folder, "--format", "json").json["nodes"]) == 6
