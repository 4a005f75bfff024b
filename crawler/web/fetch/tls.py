"""The TLS 1.2 ciphers that are offered."""

import functools
import os
import ssl

# Browsers offer these and Python does not: CBC with SHA-1, and RSA key exchange. Older servers have nothing else.
_OLDER_CIPHERS = (
    "ECDHE-ECDSA-AES128-SHA:ECDHE-ECDSA-AES256-SHA:ECDHE-RSA-AES128-SHA:ECDHE-RSA-AES256-SHA:"
    "AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA"
)


def with_browser_ciphers(context: ssl.SSLContext) -> ssl.SSLContext:
    """The added ciphers come last, so a server that has a better one can choose it."""
    context.set_ciphers(":".join([*(cipher["name"] for cipher in context.get_ciphers()), _OLDER_CIPHERS]))
    return context


def verifying_context() -> ssl.SSLContext:
    """Shared, since loading the authorities is slow."""
    return _context_for(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@functools.cache
def _context_for(*_authorities: str | None) -> ssl.SSLContext:
    context = with_browser_ciphers(ssl.create_default_context())
    context.set_alpn_protocols(["http/1.1"])
    return context
