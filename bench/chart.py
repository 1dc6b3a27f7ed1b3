#!/usr/bin/env python3
"""Draws the output of kernel_time, and of compile_time if that is there too, as an SVG bar chart.

usage: ./dev bench kernel_time compile_time | bench/chart.py > docs/performance.svg
"""

import re
import sys
from dataclasses import dataclass
from html import escape

HEADING = re.compile(r"^Kernel time .* on (.+)$", re.MULTILINE)
# A name, a size, and the milliseconds of dslc and of nvcc.
PEER_ROW = re.compile(r"^(\w+) +\d+(?: x \d+)* +(\d+\.\d+) +(\d+\.\d+) ", re.MULTILINE)
# A name, the rival, two rates and their unit, the share and its target.
RIVAL_ROW = re.compile(r"^(\w+) +([A-Za-z]+) +[\d.]+ +[\d.]+ \S+ +([\d.]+) +[\d.]+ ", re.MULTILINE)
# A name, its lines, the milliseconds of dslc and of NVRTC, and their ratio.
COMPILE_ROW = re.compile(r"^(\w+) +\d+ +[\d.]+ +[\d.]+ +(\d+)x ", re.MULTILINE)

LABEL_WIDTH = 230
BAR_WIDTH = 440  # Of the longest bar.
WIDTH = LABEL_WIDTH + BAR_WIDTH + 60
ROW = 20
MARGIN = 12


@dataclass(frozen=True)
class Panel:
    title: str
    speeds: dict[str, float]  # By label; 1 is as fast as the other side.
    label: str = "{:.2f}"


def panels_of(output: str) -> list[Panel]:
    heading = HEADING.search(output)
    peers = {name: float(theirs) / float(ours) for name, ours, theirs in PEER_ROW.findall(output)}
    rivals = {f"{name} / {rival}": float(share) for name, rival, share in RIVAL_ROW.findall(output)}
    compilers = {name: float(ratio) for name, ratio in COMPILE_ROW.findall(output)}
    if heading is None or not peers:
        sys.exit("chart.py: the input is not the output of kernel_time")
    if "WRONG" in output:
        sys.exit("chart.py: the run had a wrong result")
    panels = [
        Panel(f"Speed against the same algorithm under nvcc -O3, on {heading[1]}", peers),
        Panel("Speed against CUB, cuBLAS and the bandwidth of a copy", rivals),
        Panel("Speed from source to PTX against NVRTC", compilers, "{:.0f}x"),
    ]
    return [panel for panel in panels if panel.speeds]


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14:.0f}"{attributes}>{escape(content)}</text>'


def draw_panel(panel: Panel, top: int) -> list[str]:
    unit = BAR_WIDTH / max(1.5, *panel.speeds.values())  # The length of a bar of 1.
    shapes = [text(MARGIN, top, panel.title, ' font-weight="bold"')]
    for row, (label, speed) in enumerate(panel.speeds.items(), start=1):
        y = top + row * ROW
        shapes += [
            text(LABEL_WIDTH - 8, y, label, ' text-anchor="end"'),
            f'<rect x="{LABEL_WIDTH}" y="{y + 3}" width="{speed * unit:.1f}" height="14" fill="#4c83c3"/>',
            text(LABEL_WIDTH + max(speed, 1) * unit + 6, y, panel.label.format(speed)),
        ]
    parity = f"M{LABEL_WIDTH + unit:.1f} {top + ROW}v{len(panel.speeds) * ROW}"
    return [*shapes, f'<path d="{parity}" stroke="black" stroke-dasharray="3"/>']


def draw(panels: list[Panel]) -> str:
    shapes: list[str] = []
    top = MARGIN
    for panel in panels:
        shapes += draw_panel(panel, top)
        top += (len(panel.speeds) + 2) * ROW
    size = f'width="{WIDTH}" height="{top}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>"])


if __name__ == "__main__":
    print(draw(panels_of(sys.stdin.read())))
