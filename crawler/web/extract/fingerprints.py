"""64 bits that differ little between near-duplicate pages.

This is one-bit MinHash, compared by Hamming distance as SimHash is. When a small share of the text changes, MinHash
flips bits in proportion to that share and SimHash in proportion to its square root, which is several times more.
Fingerprints are stored: a change to anything here makes old ones incomparable with new ones.
"""

from dataclasses import replace

from crawler.core.records import Document

NEAR = 3  # bits
MIN_WORDS = 50

_MAX_CHARACTERS = 1_000_000
_SHINGLE_BYTES = 16  # from the start of each word: about three words
_SMALL_LETTERS = 0x2020_2020_2020_2020  # the bit that tells the case of an ASCII letter


def fingerprint(document: Document) -> int | None:
    """A signed 64-bit number for the text outside the boilerplate; None if there is too little to judge."""
    if len(document.text) < MIN_WORDS - 1:
        return None
    import numpy as np  # slow to load, and most commands never get here

    if len(document.text) > _MAX_CHARACTERS:
        document = replace(document, text=document.text[:_MAX_CHARACTERS])
    data = f" {document.content}".encode().replace(b"\n", b" ") + bytes(_SHINGLE_BYTES)
    octets = np.frombuffer(data, np.uint8)
    # In scripts without spaces, whose characters have these first bytes, each character starts a word.
    starts = ((octets == 0x20) | (octets >= 0xE0)).nonzero()[0]
    if len(starts) < MIN_WORDS:
        return None
    windows = np.ndarray((len(data) - _SHINGLE_BYTES + 1,), f"V{_SHINGLE_BYTES}", data, strides=(1,))
    halves = windows[starts].view("<u8") | np.uint64(_SMALL_LETTERS)
    hashes = halves[::2] * np.uint64(0x9E3779B97F4A7C15)
    hashes ^= hashes >> np.uint64(32)
    hashes += halves[1::2]
    for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        hashes *= np.uint64(odd)
        hashes ^= hashes >> np.uint64(31)
    hashes.sort()
    # Each of 64 ranges gives one bit of its least hash. An empty range borrows the next hash, but takes another bit.
    ranges = np.arange(64, dtype=np.uint64)
    least = hashes.take(hashes.searchsorted(ranges << np.uint64(58)), mode="wrap")
    bits = (least >> (ranges % np.uint64(32))) & np.uint64(1)
    return int.from_bytes(np.packbits(bits.astype(np.uint8)).tobytes(), signed=True)


def distance(first: int, second: int) -> int:
    """The number of bits in which two fingerprints differ."""
    return ((first ^ second) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()
