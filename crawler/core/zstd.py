"""Zstandard, which is in the standard library from Python 3.14."""

import sys

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdCompressor, ZstdDecompressor, ZstdError, decompress
else:
    from backports.zstd import ZstdCompressor, ZstdDecompressor, ZstdError, decompress

__all__ = ["ZstdCompressor", "ZstdDecompressor", "ZstdError", "decompress"]
