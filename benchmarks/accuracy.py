"""Accuracy and speed on annotated clips, beside OpenCV's CSRT and KCF in the same run."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated, cast

import typer

from benchmarks import options
from benchmarks.over_http import OverHttp, service_on_one_core
from benchmarks.peers import Peer
from benchmarks.plots import draw_plots
from benchmarks.protocols import PROTOCOLS, ProtocolName, one_box
from benchmarks.report import report
from benchmarks.runner import Entry, run_entries
from benchmarks.sheet import draw_sheet
from benchmarks.tables import save_json
from benchmarks.trackers import Keytrack, Linear
from engine.task import EngineName

LEGEND = """\
Off target: of the frames marked tracked, the share with an IoU under 0.1 or with no target.
AUROC: how well confidence tells boxes with an IoU of 0.5 or more from the others.
Frames/s: processor time on one core, less decoding. From the file: time on the clock, for everything.
"""


def main(
    folder: options.Folder,
    protocols: Annotated[
        str, typer.Option("--protocol", help=f"Any of {', '.join(PROTOCOLS)}, separated by commas.")
    ] = "one-box",
    engine: Annotated[
        EngineName | None, typer.Option(help="By default omrndl for one box, and bitracking for more.")
    ] = None,
    preset: options.Preset = "tuned",
    params: options.ParamsJson = "{}",
    seeds: options.Seeds = 1,
    subset: options.Subset = "all",
    workers: options.Workers = 1,
    peers: Annotated[bool, typer.Option(help="Run CSRT and KCF from the first box. CSRT is slow.")] = True,
    http: Annotated[bool, typer.Option(help="Also time one box from upload to trajectory.")] = False,
    sheets: Annotated[bool, typer.Option(help="Draw a contact sheet of each clip's result.")] = False,
    output: options.Output = options.RESULTS,
) -> None:
    """Score Keytrack on a folder of clips, and draw its success and precision plots."""
    chosen = _parse_protocols(protocols)
    overrides = options.parse_params(params)
    if http and workers > 1:
        raise typer.BadParameter("It times one core, so it needs --workers 1.", param_hint="--http")

    def ours(protocol: ProtocolName) -> Keytrack:
        return Keytrack(engine or ("omrndl" if protocol == "one-box" else "bitracking"), preset, overrides)

    rows: dict[ProtocolName, dict[str, Entry]] = {"one-box": {}}
    for protocol in chosen:
        tracker = ours(protocol)
        rows[protocol] = {f"{tracker.engine} {preset}": Entry(PROTOCOLS[protocol], tracker, seeds)}
        if protocol != "one-box":
            rows[protocol]["linear interpolation"] = Entry(PROTOCOLS[protocol], Linear())
    if peers:
        rows["one-box"] |= {"CSRT": Entry(one_box, Peer("CSRT")), "KCF": Entry(one_box, Peer("KCF"))}

    with options.open_clips(folder, subset) as clips, ExitStack() as stack:
        if http:
            url = stack.enter_context(service_on_one_core())
            rows["one-box"]["over HTTP"] = Entry(one_box, OverHttp(url, ours("one-box")))
        entries = {(protocol, name): entry for protocol in rows for name, entry in rows[protocol].items()}
        trials = run_entries(entries, clips, workers)

        output.mkdir(parents=True, exist_ok=True)
        figures: dict[str, object] = {}
        for protocol in filter(rows.get, rows):
            own = {name: trials[protocol, name] for name in rows[protocol]}
            figures[protocol] = report(protocol, own, clips, trials.get(("one-box", "CSRT"), []))
            if protocol != "effort":
                draw_plots(own, output, protocol)
            for trial in next(iter(own.values()))[::seeds] if sheets and protocol in chosen else ():
                draw_sheet(trial, output / f"{protocol}-sheets" / f"{trial.clip.name}.png")
    print(LEGEND)
    settings = {"preset": preset, "params": overrides.model_dump(exclude_none=True), "seeds": seeds}
    save_json(output / "accuracy.json", {**settings, **figures})


def _parse_protocols(text: str) -> Sequence[ProtocolName]:
    names = [name.strip() for name in text.split(",")]
    if not set(names) <= set(PROTOCOLS):
        raise typer.BadParameter(f"{text!r} is not among {', '.join(PROTOCOLS)}.", param_hint="--protocol")
    return cast(list[ProtocolName], names)


if __name__ == "__main__":
    options.run_command(main)
