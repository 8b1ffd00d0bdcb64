"""Remake report.png, a picture of the report on the guides' simulated league. It needs Chromium."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from make_examples import matches
from PIL import Image

import bayesrank as br

WIDTH, HEIGHT, SCALE = 880, 972, 1.5

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        data, page, shot = (Path(folder, name) for name in ("in.csv", "page.html", "shot.png"))
        matches(np.random.default_rng(1)).to_csv(data, index=False)
        fit = br.BradleyTerry("home", drift="date").fit(br.read(data), "laplace", seed=1)
        fit.report(page, title="A simulated football league")
        flags = [
            "--headless",
            "--hide-scrollbars",
            "--disable-background-networking",
            "--virtual-time-budget=5000",  # for the page's script to finish
            f"--user-data-dir={folder}",
            f"--window-size={WIDTH},{2 * HEIGHT}",
            f"--force-device-scale-factor={SCALE}",
            f"--screenshot={shot}",
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]
        subprocess.run(["chromium", *flags, page.as_uri()], check=True, capture_output=True)
        top = Image.open(shot).convert("RGB").crop((0, 0, WIDTH * SCALE, HEIGHT * SCALE))
        top = top.quantize(256, Image.Quantize.MAXCOVERAGE)  # which keeps pale shades apart
        top.save(Path(__file__).with_name("report.png"), optimize=True)
