import unicodedata
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cltop.text import age, figure, plain, plain_lines, size


@given(st.text(st.characters() | st.sampled_from("\x1b\x9b\n\r\u202e\udcff")))
def test_plain_text_holds_no_control_character(text):
    assert not {unicodedata.category(character) for character in plain(text)} & {"Cc", "Cs", "Zl", "Zp"}
    assert plain(plain(text)) == plain(text)


def test_an_escape_is_spelt_out_and_other_text_is_kept():
    assert plain_lines("Radeon™ [b]\x1b[2J\r\nnext\u202e") == "Radeon™ [b]\\x1b[2J\nnext\\u202e"


@pytest.mark.parametrize(
    ("value", "shown"), [(0.00421, "0.00421"), (1.5, "1.50"), (181.24, "181.2"), (19432.7, "19,433")]
)
def test_a_figure_keeps_three_digits(value, shown):
    assert figure(value) == shown


@pytest.mark.parametrize(("count", "shown"), [(1023, "1023 B"), (65536, "64 KiB"), (3 << 29, "1.5 GiB")])
def test_sizes_are_binary(count, shown):
    assert size(count) == shown


@pytest.mark.parametrize(
    ("hours", "shown"),
    [(-5, "just now"), (0.5, "30 minutes ago"), (25, "1 day ago"), (20_000, "2 years ago")],
)
def test_an_age_has_one_unit(hours, shown):
    now = datetime.now(UTC)
    assert age(now - timedelta(hours=hours), now) == shown
