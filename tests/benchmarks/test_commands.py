import json

import pytest
import typer

from benchmarks import ablations, accuracy
from benchmarks.trackers import Keytrack


def test_accuracy_reports_draws_and_saves(clip_folder, tmp_path, capsys):
    accuracy.main(clip_folder, "one-box,key-frames", subset="Ant", peers=False, sheets=True, output=tmp_path)

    saved = json.loads((tmp_path / "accuracy.json").read_text())
    ours = saved["one-box"]["groups"]["tune"]["omrndl tuned"]
    assert ours["auc"] > 0.5 and ours["tracking_fps"] > 0
    between_keys = saved["key-frames"]["clips"]["Ant"]
    assert between_keys["bitracking tuned"]["auc"] > between_keys["linear interpolation"]["auc"]
    printed = capsys.readouterr().out
    assert f"{ours['auc']:.3f}" in printed and "| nano   | 0.250 |" in printed
    for picture in ("one-box.png", "one-box-precision-by-attribute.png", "key-frames-sheets/Ant.png"):
        assert (tmp_path / picture).read_bytes().startswith(b"\x89PNG")


def test_bad_params_are_refused_before_any_tracking(clip_folder):
    with pytest.raises(typer.BadParameter, match="partikles"):
        accuracy.main(clip_folder, params='{"partikles": 3}')


@pytest.mark.parametrize("experiment", ablations.EXPERIMENTS)
def test_every_variant_is_a_different_tracker(experiment):
    variants = ablations.EXPERIMENTS[experiment]
    assert len({variant.name for variant in variants}) == len(variants)
    assert len({(variant.protocol, repr(variant.tracker().settings())) for variant in variants}) == len(
        variants
    )


def test_a_dotted_change_reaches_into_a_field():
    assert Keytrack("omrndl", changes={"coding.sparsity": 0.125}).settings().coding.sparsity == 0.125
