"""Places words of both languages in one space of meaning, with a multilingual sentence model."""

from pathlib import Path

import numpy as np
from scipy import sparse

from stream.topics.linear import Floats, Matrix, unit_rows

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NEIGHBOURS = 10
# A neighbour this much less similar than another counts 1/e as much.
NEIGHBOUR_FALL_OFF = 0.1


def embed(words: list[str], chinese: np.ndarray, cache: Path | None) -> Floats:
    """A unit vector for each word. `cache` keeps the teacher's answers between runs."""
    known = {}
    if cache and cache.exists():
        with np.load(cache) as saved:
            known = dict(zip(saved["words"].tolist(), saved["vectors"], strict=True))
    if missing := [word for word in words if word not in known]:
        known |= zip(missing, _ask_teacher(missing), strict=True)
        if cache:
            with cache.open("wb") as file:
                np.savez(file, words=list(known), vectors=list(known.values()))
    vectors = np.array([known[word] for word in words])
    # What all words of a language share says nothing about topic.
    for language in (chinese, ~chinese):
        vectors[language] -= vectors[language].mean(axis=0)
    return unit_rows(vectors)


def neighbours(vectors: Floats, candidates: np.ndarray) -> Matrix:
    """Each word's weights over its nearest `candidates`. They add up to less when even the nearest is far."""
    columns = np.flatnonzero(candidates)
    targets = vectors[columns].T.copy()
    nearest, weights = [], []
    for start in range(0, len(vectors), 2000):
        similarity = vectors[start : start + 2000] @ targets
        best = np.argpartition(similarity, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
        similarity = np.take_along_axis(similarity, best, axis=1)
        weight = np.exp(similarity / NEIGHBOUR_FALL_OFF)
        weights.append(weight / weight.sum(axis=1, keepdims=True) * similarity.max(axis=1, keepdims=True) ** 2)
        nearest.append(columns[best])
    ends = np.arange(len(vectors) + 1) * NEIGHBOURS
    return sparse.csr_array((np.vstack(weights).ravel(), np.vstack(nearest).ravel(), ends), shape=(len(vectors),) * 2)


def _ask_teacher(words: list[str]) -> Floats:
    import torch
    from transformers import AutoModel, AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(TEACHER)(words)["input_ids"]
    model = AutoModel.from_pretrained(TEACHER).to(torch.bfloat16).eval()
    lengths = np.array([len(piece) for piece in pieces])
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    with torch.inference_mode():
        # Batches of one length need no padding.
        for length in np.unique(lengths):
            rows = np.flatnonzero(lengths == length)
            for batch in np.array_split(rows, 1 + len(rows) // 200):
                states = model(torch.tensor([pieces[row] for row in batch])).last_hidden_state
                vectors[batch] = states.float().mean(dim=1).numpy()
    return vectors
