#!/usr/bin/env python3
"""Fits the register estimate, writes analyses/estimate/parameters.inc, and prints how well it does on kernels
that were left out. It needs numpy, SciPy, LightGBM, the CUDA libraries, and what model/generate.py made."""

import argparse
import json
import pickle
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
import trees
from dataset import (
    Array,
    Inputs,
    Kernels,
    concatenate,
    generated_kernels,
    model_estimates,
    model_inputs,
    retargeted_kernels,
    shipped_kernels,
)
from scores import Outcome, parts_by, print_table, without_suffixes
from weights import fit_weights

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "bench"))
from harness import library_files  # noqa: E402

PRODUCERS = ["nvcc", "clang", "triton", "corpus", "llc", "clang-O0", "nvcc-G", "direct"]
SMALL_LIBRARIES = {"curand": "cublas", "nccl": "cublasLt"}  # each is left out together with a large one
FAMILY_FOLDS = 3
SAY_OF_GENERATED = 0.6


def load(program: Path, folder: Path, libraries: list[Path], reuse: bool) -> list[Kernels]:
    """The libraries as shipped, their PTX for older targets, and the generated kernels."""
    saved = folder / "features.pickle"
    if not reuse:
        shipped, older = shipped_kernels(program, libraries), retargeted_kernels(program, folder)
        saved.write_bytes(pickle.dumps([shipped, older, generated_kernels(program, folder, PRODUCERS)]))
    return list(pickle.loads(saved.read_bytes()))


def thinned(kernels: Kernels) -> Array:
    """Which to fit to. A template can have a thousand instances, which teach little more than a dozen."""
    sizes = [
        kernels.most("PEAK"),
        *map(kernels.feature, ["OPERATIONS", "BLOCKS", "GLOBAL_LOADS", "CONSTANT_WORDS"]),
    ]
    outline = [
        *(np.floor(2 * np.log2(size + 4)) for size in sizes),
        *map(kernels.feature, ["SM", "THREADS", "MIN_BLOCKS"]),
    ]
    _, kind, alike = np.unique(np.stack(outline, axis=1), axis=0, return_inverse=True, return_counts=True)
    is_drawn = np.random.default_rng(0).random(len(kernels)) < 2 / alike[kind] ** 0.7
    return np.asarray(is_drawn | np.isin(kernels.group, PRODUCERS))


def left_out(kernels: Kernels) -> Iterator[Array]:
    """Each library in turn, and then a share of the generated families, whatever compiled them."""
    generated = np.isin(kernels.group, PRODUCERS)
    libraries = np.array([SMALL_LIBRARIES.get(group, group) for group in kernels.group])
    yield from (libraries == library for library in sorted(set(libraries[~generated])))
    families = [re.sub(r"_[a-z]\d+x\d+$", "", name) for name in kernels.name[generated]]
    fold_of = np.full(len(kernels), -1)
    fold_of[generated] = np.unique(families, return_inverse=True)[1] % FAMILY_FOLDS
    yield from (fold_of == fold for fold in range(FAMILY_FOLDS))


@dataclass
class Fit:
    """The count's model, fitted to some kernels, and its inputs for all."""

    seen: Array
    weights: Array
    inputs: Inputs
    count: lightgbm.Booster

    def figures(self, chosen: Array) -> Array:
        doublings = trees.total(self.count, self.inputs[chosen]) / trees.STEPS_PER_DOUBLING
        return np.asarray(self.inputs.base[chosen] * np.exp2(doublings))


def fit_to(program: Path, kernels: Kernels, seen: Array) -> Fit:
    """Most kernels written directly in PTX are left to the trees, or they would set the weights for all."""
    is_weighed = (kernels.group != "direct") | (np.arange(len(kernels)) % 4 == 0)
    weights = fit_weights(program, kernels[seen & is_weighed])
    say = np.where(np.isin(kernels.group[seen], PRODUCERS), SAY_OF_GENERATED, 1)
    inputs = model_inputs(program, kernels, weights)
    return Fit(seen, weights, inputs, trees.fit_count(kernels[seen], inputs[seen], say))


def fit_without(program: Path, kernels: Kernels, unseen: Array, usable: Array) -> Fit:
    """Every kernel with the name of an unseen one is left out too."""
    names = set(kernels.name[unseen])
    return fit_to(program, kernels, usable & np.array([name not in names for name in kernels.name]))


def forests_of(kernels: Kernels, fit: Fit, errors: Array) -> dict[str, lightgbm.Booster]:
    """In the order of the program's Corrections."""
    inputs = fit.inputs[fit.seen]
    return {
        "count": fit.count,
        "low": trees.fit_bound(inputs, errors[fit.seen], trees.LOW_QUANTILE),
        "high": trees.fit_bound(inputs, errors[fit.seen], trees.HIGH_QUANTILE),
        "spill": trees.fit_spills(kernels[fit.seen], inputs),
    }


def predict(program: Path, kernels: Kernels, inputs: Inputs, forests: dict[str, lightgbm.Booster]) -> Array:
    return model_estimates(program, kernels, inputs.base, [trees.total(f, inputs) for f in forests.values()])


def cross_validate(program: Path, kernels: Kernels, usable: Array) -> tuple[Array, Array]:
    """For each kernel, from a fit without it: the trees' error in doublings, and the estimates."""
    fits = [(unseen, fit_without(program, kernels, unseen, usable)) for unseen in left_out(kernels)]
    errors, predicted = np.zeros(len(kernels)), np.zeros((len(kernels), 4))
    for unseen, fit in fits:
        errors[unseen] = np.log2(kernels.registers[unseen] / fit.figures(unseen))
    for unseen, fit in fits:
        predicted[unseen] = predict(
            program, kernels[unseen], fit.inputs[unseen], forests_of(kernels, fit, errors)
        )
    return errors, predicted


def print_figures(kernels: Kernels, shipped: Array, predicted: Array) -> None:
    estimate, low, high, warnings = predicted.T
    liveness, warned = np.minimum(kernels.feature("LIVE_PEAK"), kernels.feature("CAP")), warnings > 0
    outcome = Outcome(kernels.registers, estimate, low, high, liveness)
    generated = np.isin(kernels.group, PRODUCERS)
    print_table("Library", outcome, [("All", shipped), *parts_by(kernels.group, shipped)])
    print_table("Producer", outcome, parts_by(kernels.group, generated))
    print_table("Target", outcome, parts_by(without_suffixes(kernels.target), np.full(len(kernels), True)))
    sizes = [(0, 12), (13, 24), (25, 64), (65, 128), (129, 255)]
    print_table(
        "Estimate",
        outcome,
        [(f"{a} to {b}", (a <= outcome.estimate) & (outcome.estimate <= b)) for a, b in sizes],
    )
    spilled, at_cap = kernels.spills > 0, trees.spills_at_cap(kernels)
    print(f"\nOf {warned.sum()} spill warnings, {spilled[warned].mean():.0%} are right. They find")
    print(f"{warned[at_cap].mean():.0%} of the {at_cap.sum()} kernels that spill at their cap.")


def save_expected(program: Path, folder: Path, weights: Array, forests: dict[str, lightgbm.Booster]) -> None:
    """So that judge.py can check that the program was built with what was fitted here."""
    edits = generated_kernels(program, folder, ["edits"])
    estimates = predict(program, edits, model_inputs(program, edits, weights), forests)[:, 0]
    (folder / "expected.json").write_text(json.dumps(dict(zip(edits.name, estimates.tolist(), strict=True))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that model/generate.py filled")
    parser.add_argument("--dump", type=Path, default=ROOT / "build/dump_features")
    parser.add_argument("--reuse", action="store_true", help="keep the features of the last run")
    parser.add_argument(
        "--quick", action="store_true", help="use one library, and write only into the folder"
    )
    options = parser.parse_args()
    libraries = library_files(["curand"]) if options.quick else library_files()
    parts = load(options.dump, options.folder, libraries, options.reuse)
    shipped, *others = (part[~part.setmaxnreg] for part in parts)
    kernels = concatenate([shipped, *others])
    usable = thinned(kernels)
    errors, predicted = cross_validate(options.dump, kernels, usable)
    fit = fit_to(options.dump, kernels, usable)
    forests = forests_of(kernels, fit, errors)
    destination = options.folder if options.quick else ROOT / "analyses/estimate"
    (destination / "parameters.inc").write_text(trees.as_c(fit.weights, forests))
    save_expected(options.dump, options.folder, fit.weights, forests)
    print_figures(kernels, np.arange(len(kernels)) < len(shipped), predicted)


if __name__ == "__main__":
    main()
