"""Counting words fast, with exactly the result of the tokenisers in `tokens`.

Arrow cuts the texts at ASCII characters that no word can hold, and numbers the distinct pieces.
A piece of plain ASCII is then a word already, or several with hyphens. Only the others go through
the tokeniser, once each however often they occur.
"""

from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from chalklab.features.tokens import SIGNS, whole_words, with_emoji
from chalklab.parallel import map_blocks

Tokeniser = Callable[[str], list[str]]
Result = TypeVar("Result")

BLOCK_CHARACTERS = 2**21
# Such as e-mail, 555-0199, #tag and ----, in which no sign belongs to a word.
_HYPHENATED = rf"^(?:{SIGNS}*|(?:{SIGNS}+[a-z]|[a-z0-9])(?:-*[a-z0-9])*)$"


def count_all_words(texts: list[str], tokenise: Tokeniser) -> tuple[pa.Array, sparse.csr_array]:
    """Return the sorted words, and their counts: (texts, words)."""
    blocks = _map_texts(lambda block: _count_block(block, tokenise), texts)
    found = pa.concat_arrays([words for words, _ in blocks]).dictionary_encode()
    order = pc.sort_indices(found.dictionary).to_numpy()
    column_of = np.empty(len(order), np.int32)
    column_of[order] = np.arange(len(order))
    ends = np.cumsum([len(words) for words, _ in blocks])
    columns = np.split(column_of[found.indices.to_numpy()], ends[:-1])

    def place(block: slice) -> sparse.csr_array:
        return _move_columns(blocks[block.start][1], columns[block.start], len(order))

    return found.dictionary.take(order), _stack(map_blocks(place, len(blocks), 1))


def count_known_words(
    texts: list[str], tokenise: Tokeniser, column_of: dict[str, int]
) -> sparse.csr_array:
    """Return the counts of the given words: (texts, words)."""

    def count(block: list[str]) -> sparse.csr_array:
        words, counts = _count_block(block, tokenise)
        names = words.to_numpy(zero_copy_only=False)
        columns = np.fromiter(map(column_of.get, names, repeat(-1)), np.int32, len(names))
        return _move_columns(counts, columns, len(column_of))

    return _stack(_map_texts(count, texts))


def _map_texts(work: Callable[[list[str]], Result], texts: list[str]) -> list[Result]:
    block_rows = 1 + BLOCK_CHARACTERS * len(texts) // (1 + sum(map(len, texts)))
    return map_blocks(lambda rows: work(texts[rows]), len(texts), block_rows)


def _count_block(texts: list[str], tokenise: Tokeniser) -> tuple[pa.Array, sparse.csc_array]:
    """Return words, in no order and perhaps with repeats, and their counts: (texts, words)."""
    blanks = _blanking_table(tokenise)
    lowered = map(str.lower, texts)
    if tokenise is whole_words:  # or the emoticons would be blanked
        lowered = map(with_emoji, lowered)
    spaced = [text.encode(errors="replace").translate(blanks) for text in lowered]
    split = pc.ascii_split_whitespace(pa.array(spaced, pa.binary()).view(pa.string()))
    pieces = split.flatten().dictionary_encode()
    ones = np.ones(len(pieces), np.int32)
    shape = len(texts), len(pieces.dictionary)
    by_text = sparse.csr_array((ones, pieces.indices.to_numpy(), split.offsets.to_numpy()), shape)
    counts = by_text.tocsc()  # a counting sort, which brings the repeats of a piece together
    counts.sum_duplicates()

    is_word = _is_word(pieces.dictionary, tokenise)
    plain, others = np.flatnonzero(is_word), np.flatnonzero(~is_word)
    inside, source = _words_inside(pieces.dictionary.take(others), tokenise)
    words = pa.concat_arrays([pieces.dictionary.take(plain), inside])
    return words, counts[:, np.concatenate([plain, others[source]])]


def _words_inside(pieces: pa.Array, tokenise: Tokeniser) -> tuple[pa.Array, NDArray[np.intp]]:
    """Return the words of some pieces, and the piece that each is from."""
    is_hyphenated = np.asarray(pc.match_substring_regex(pieces, _HYPHENATED))
    hyphenated, others = np.flatnonzero(is_hyphenated), np.flatnonzero(~is_hyphenated)
    split = pc.split_pattern_regex(pieces.take(hyphenated), f"{SIGNS}+")
    tokenised = pa.array(map(tokenise, pieces.take(others).to_pylist()), split.type)
    lists = pa.concat_arrays([split, tokenised])
    words, source = lists.flatten(), np.concatenate([hyphenated, others])
    kept = np.flatnonzero(pc.binary_length(words))
    return words.take(kept), source[np.asarray(lists.value_parent_indices())[kept]]


def _is_word(pieces: pa.Array, tokenise: Tokeniser) -> NDArray[np.bool_]:
    """Return which pieces are sure to be one word, as they stand."""
    is_left_out = pc.or_(pc.string_is_ascii(pieces), pc.match_substring_regex(pieces, SIGNS))
    foreign = pieces.filter(pc.invert(is_left_out))
    # In other alphabets too most pieces are words, and one call for them all is quick.
    found = pa.array(tokenise(" ".join(foreign.to_numpy(zero_copy_only=False))), pa.string())
    return pc.or_(pc.ascii_is_alnum(pieces), pc.is_in(pieces, found)).to_numpy(zero_copy_only=False)


@cache
def _blanking_table(tokenise: Tokeniser) -> bytes:
    """Return the byte table that makes a space of each ASCII character that splits a word."""
    probes = {code: tokenise(f"a{chr(code)}a a{chr(code)}") for code in range(128)}
    splitters = bytes(code for code, words in probes.items() if words == ["a"] * 3)
    return bytes.maketrans(splitters, b" " * len(splitters))


def _move_columns(
    counts: sparse.csc_array, columns: NDArray[np.int32], width: int
) -> sparse.csr_array:
    """Add column j of `counts` to column `columns[j]` of the result, or drop it if that is -1."""
    kept = np.flatnonzero(columns >= 0)
    kept = kept[np.argsort(columns[kept])]  # in order now, so that no row needs sorting later
    rows = counts[:, kept].tocsr()
    moved = sparse.csr_array(
        (rows.data, columns[kept][rows.indices], rows.indptr), (rows.shape[0], width)
    )
    moved.sum_duplicates()
    return moved


def _stack(blocks: list[sparse.csr_array]) -> sparse.csr_array:
    return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")
