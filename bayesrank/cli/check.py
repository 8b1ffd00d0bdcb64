"""`bayesrank check`."""

import csv
import json
import sys
from typing import Any

import bayesrank as br
from bayesrank.cli import options, output, text
from bayesrank.cli.options import Reading


def check(
    *,
    files: options.Files,
    formula: options.Formula = "",
    groups: options.Groups = None,
    drift: options.Drift = None,
    format: options.Format = "table",
    reading: Reading,
) -> None:
    """Say how a file is read and what it holds, without fitting.

    With --formula, --group or --drift, also check the columns that they use.
    """
    data = reading.read(files)
    model = (
        br.BradleyTerry(formula, groups or (), drift=drift) if formula or groups or drift else None
    )
    data = data if model is None else model.usable(data)
    summary, terms = data.summary(), {}
    if model is not None:
        design = model.design(data)
        terms = {"terms": [*design.effect_names, *(group.sd_label for group in design.groups)]}
    if format == "json":
        output.write_json(summary.to_dict() | terms, sys.stdout)
    elif format == "csv":
        _write_facts(summary.to_dict() | terms)
    else:
        output.paragraph(repr(summary))
        if terms:
            print("Effects to estimate", *map(text.label, terms["terms"]), sep="\n  ")


def _write_facts(facts: dict[str, Any]) -> None:
    rows = csv.writer(sys.stdout, lineterminator="\n")
    rows.writerow(["fact", "value"])
    for name, value in facts.items():
        nested = isinstance(value, list | dict)
        rows.writerow(
            [name, text.csv_cell(json.dumps(value, ensure_ascii=False) if nested else value)]
        )
