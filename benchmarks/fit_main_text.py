"""Fits the main-text model and rewrites its weights. Run: python -m benchmarks.fit_main_text [--cross-validate]

It learns from the even rows of the corpus of real pages, and from a few pages of the manuals and the encyclopedia,
whose own markup says where their main text is. The odd rows are left for benchmarks.main_text.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.common import corpus, load_test_web, manual_pages, word_f1, words_of
from crawler.web.extract.main_text.hidden_content import shown_layout
from crawler.web.extract.main_text.line_features import Floats, Lines
from crawler.web.extract.main_text.line_model import WEIGHTS, Network, decide
from crawler.web.extract.tree import markup
from crawler.web.extract.tree.layout import lay_out

RUN = 4  # words in a row that must be in the main text
MEMBERS, UNITS = 3, 10  # networks that are averaged, and the hidden units of each
STEPS, BATCH, RATE, DECAY, DROPOUT = 1_000, 256, 0.01, 0.002, 0.15
FOLDS = 5


@dataclass
class Example:
    texts: list[str]
    main_text: str
    lines: Lines
    features: Floats
    labels: Floats
    weights: Floats


def example(html: str, main_text: str, importance: float = 1.0) -> Example | None:
    layout, apart = shown_layout(markup.parse(html))
    numbers = [number for number, is_apart in enumerate(apart) if not is_apart]
    if not numbers:
        return None
    texts, lines = [layout.lines[number] for number in numbers], Lines(layout, numbers)
    weights = np.array([len(words_of(text)) + 1 for text in texts]) / (len(words_of(main_text)) + 100)
    weights *= importance / max(1, weights.sum() / 3)
    return Example(texts, main_text, lines, lines.features(), np.array(list(labels(texts, main_text))), weights)


def labels(texts: list[str], main_text: str) -> Iterator[float]:
    """The share of each line that is in the main text. A repeat counts only as often as it does there."""
    right = words_of(main_text)
    runs = {tuple(right[place : place + RUN]) for place in range(len(right))}
    whole = {tuple(words_of(line)) for line in main_text.split("\n")}
    words = [word for text in texts for word in words_of(text)]
    covered = np.zeros(len(words))
    for place in range(len(words)):
        covered[place : place + RUN] += tuple(words[place : place + RUN]) in runs
    left, seen, start = Counter(right), set(), 0
    for text in texts:
        own = words_of(text)
        share = float(tuple(own) in whole or np.mean(covered[start : start + len(own)] > 0)) if own else 0.0
        if text in seen and 2 * (Counter(own) & left).total() < len(own):
            share = 0.0
        if share > 0.5:
            left.subtract(own)
        seen.add(text)
        start += len(own)
        yield share


def marked_up_examples() -> Iterator[Example | None]:
    articles = [page["html"] for page in load_test_web().schools()][::200]
    for html in [body.decode() for _, body in manual_pages()[::60]] + articles:
        tree = markup.parse(html).remove(".navheader, .navfooter")
        yield example(html, "\n".join(lay_out(tree.select_one("main, [role=main]") or tree).lines), 0.25)


def train(examples: list[Example]) -> Network:
    """Several small networks, side by side as one that gives the mean of their log-odds."""
    inputs = np.hstack([each.features for each in examples]).T
    targets, weights = (np.hstack([getattr(each, name) for each in examples]) for name in ("labels", "weights"))
    mean = inputs.mean(0)
    members = [descend(inputs - mean, targets, weights / weights.sum(), seed) for seed in range(MEMBERS)]
    inner, inner_bias, outer, outer_bias = (np.hstack(layer).astype(float) for layer in zip(*members, strict=True))
    return Network(inner.T, inner_bias - mean @ inner, outer / MEMBERS, outer_bias.mean())


def descend(inputs: Floats, targets: Floats, weights: Floats, seed: int) -> list[Floats]:
    """Adam on the log loss. Inputs are dropped at random, since other sites and languages lack any one clue."""
    random = np.random.default_rng(seed)
    layers = [random.normal(0, 0.1, shape) for shape in ((inputs.shape[1], UNITS), UNITS, UNITS, 1)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    masks = (random.random((4_096 + BATCH, inputs.shape[1])) > DROPOUT) / (1 - DROPOUT)
    for step, rows in enumerate(random.choice(len(inputs), (STEPS, BATCH), p=weights), 1):
        batch = inputs[rows] * masks[random.integers(4_096) :][:BATCH]
        hidden = np.maximum(batch @ layers[0] + layers[1], 0)
        error = (0.5 + np.tanh((hidden @ layers[2] + layers[3]) / 2) / 2 - targets[rows]) / BATCH
        back = np.outer(error, layers[2]) * (hidden > 0)
        slopes = [batch.T @ back + DECAY * layers[0], back.sum(0), hidden.T @ error + DECAY * layers[2], error.sum()]
        rate = RATE * (1 - step / STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
    return layers


def cross_validate(real: list[Example], further: list[Example]) -> float:
    scores = []
    for fold in range(FOLDS):
        network = train([each for place, each in enumerate(real) if place % FOLDS != fold] + further)
        for each in real[fold::FOLDS]:
            kept = np.flatnonzero(decide(each.lines, network.chances(each.features)))
            scores.append(word_f1("\n".join(each.texts[place] for place in kept), each.main_text))
    return float(np.mean(scores))


def main() -> None:
    real = list(filter(None, (example(page["html"], page["main_text"]) for page in corpus("pages")[::2])))
    further = list(filter(None, marked_up_examples()))
    if "--cross-validate" in sys.argv:
        print(f"F1 of the model alone on {len(real)} pages, in {FOLDS} folds: {cross_validate(real, further):.3f}")
    else:
        layers = [np.round(layer, 3).tolist() for layer in train(real + further)]
        WEIGHTS.write_text(json.dumps(layers, separators=(",", ":")).replace("],", "],\n") + "\n")


if __name__ == "__main__":
    main()
