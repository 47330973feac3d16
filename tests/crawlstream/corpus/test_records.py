import json

import numpy as np
import pytest

from crawlstream import CrawlstreamError, corpus
from tests.crawlstream.corpus.texts import row, write

PRICES = [10, 20, 30, 40, 50, 60, 70, 80, 90, 110]


@pytest.fixture
def shop(out):
    fields = [
        {
            "price": price,
            "double": 2 * price,
            "weight": price / 10 + n % 3,
            "stars": n or None,
            "size": "LM"[n % 2] if n else None,
            "tags": ["new", "red"][: n % 3],
            "added": f"2024-01-{n + 1:02}",
        }
        for n, price in enumerate(PRICES)
    ]
    write(
        out, [row("list", 2, rule="item", index=n, fields=json.dumps(own)) for n, own in enumerate(fields)], "records"
    )
    return write(out, [row("list", 1, rule="item", index=0, fields='{"price": 9999}')], "records")


def columns(shop, **transforms):
    made = corpus.record_features(shop, transforms)
    return dict(zip(made.vocabulary, made.matrix.toarray().T, strict=True))


def test_numbers_and_dates_of_the_latest_version_are_scaled_and_standardised(shop):
    found = columns(shop, price="scale", weight="standardise", added="scale")
    assert found["price"] == pytest.approx([(price - 10) / 100 for price in PRICES])
    assert (found["weight"].mean(), found["weight"].std()) == pytest.approx((0, 1), abs=1e-6)
    assert found["added"] == pytest.approx(np.arange(10) / 9)


def test_bins_hold_equal_shares(shop):
    found = columns(shop, price="bin")
    assert next(iter(found)) == "price=10..25"
    assert [column.sum() for column in found.values()] == [2] * 5


def test_categories_and_lists_are_encoded(shop):
    found = {name: column[:3].tolist() for name, column in columns(shop, tags="onehot", size="ordinal").items()}
    assert found == {"tags=new": [0, 1, 1], "tags=red": [0, 0, 1], "size": [-1, 1, 0]}


def test_whitened_columns_are_uncorrelated(shop):
    found = columns(shop, price="whiten", weight="whiten")
    np.testing.assert_allclose(np.cov(found["price"], found["weight"]), np.eye(2), atol=1e-5)


def test_a_gap_gets_the_median_and_a_warning(shop, caplog):
    assert columns(shop, stars="scale")["stars"][0] == 0.5
    assert "1 record(s) have no stars" in caplog.text


@pytest.mark.parametrize(
    ("transforms", "message"),
    [
        ({"prize": "scale"}, "Did you mean 'price'"),
        ({"price": "standardize"}, "Did you mean 'standardise'"),
        ({"size": "scale"}, "size=onehot"),
        ({"tags": "ordinal"}, "tags=onehot"),
        ({"price": "whiten", "double": "whiten"}, "follows from the others"),
        ({}, "Name a field"),
    ],
)
def test_a_wrong_request_gets_advice(shop, transforms, message):
    with pytest.raises(CrawlstreamError, match=message):
        corpus.record_features(shop, transforms)


def test_an_unknown_rule_is_named(shop):
    with pytest.raises(CrawlstreamError, match="no records of the rule 'book'"):
        corpus.record_features(shop, {"price": "scale"}, rule="book")
