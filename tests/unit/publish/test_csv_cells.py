import pytest

from crawler.publish.exports.csv_table import fitted


@pytest.mark.parametrize("cell", ["x" * 32_767, "é" * 32_767, "🏏" * 16_383 + "x", 1.5, None], ids=range(5))
def test_a_cell_within_excels_limit_is_whole(cell):
    assert fitted(cell) == cell


@pytest.mark.parametrize("cell", ["x" * 32_768, "🏏" * 16_384, "x" + "🏏" * 20_000], ids=["letters", "even", "odd"])
def test_a_longer_one_is_cut_between_characters_and_says_so(cell):
    assert 32_766 <= len(fitted(cell).encode("utf-16-le")) // 2 <= 32_767
    assert cell.startswith(fitted(cell).removesuffix(" […cut]"))
    assert fitted(cell).endswith(" […cut]")
