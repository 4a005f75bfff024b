"""GraphML: the RPaG, or one domain's RPaT."""

from collections.abc import Iterator

from crawler.publish.exports.text import XML_DECLARATION, flat, utc_seconds, xml_text
from crawler.store.repository.exports import METADATA, Snapshot

_NODE_KEYS = {"url": "string", "title": "string", "domains": "string", "host": "string", "depth": "int"}
_OPTIONAL = (*METADATA, "tags")


def lines(snapshot: Snapshot, tree: str | None) -> Iterator[str]:
    # A key's id must be an XML name, which a domain's name need not be.
    score_keys = {name: f"score{place}" for place, name in enumerate(snapshot.limits)}
    label_keys = {name: f"label{place}" for place, name in enumerate(snapshot.limits)}
    yield f'{XML_DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield _key("graph", "name", "string") + _key("graph", "tables_version", "int")
    yield _key("graph", "exported_at", "string")
    yield from (_key("node", name, kind) for name, kind in _NODE_KEYS.items())
    yield from (_key("node", key, "double", f"score_{name}") for name, key in score_keys.items())
    yield from (_key("node", name, "string") for name in _OPTIONAL)
    yield from (_key("node", key, "string", f"label_{name}") for name, key in label_keys.items())
    if tree is None:
        yield _key("edge", "hops", "int")
    title = "RPaG" if tree is None else f"RPaT of {tree}"
    stamp = _data(name=title, tables_version=snapshot.version, exported_at=utc_seconds(snapshot.taken_at))
    yield f'<graph edgedefault="directed">{stamp}\n'
    for page in snapshot.pages(with_text=False):
        facts = _data(url=page.url, title=page.title, domains="; ".join(page.domains), host=page.host, depth=page.depth)
        scores = _data(**{score_keys[name]: value for name, value in page.scores.items()})
        declared = _data(**{name: flat(value) for name in _OPTIONAL if (value := getattr(page, name))})
        labels = _data(**{label_keys[name]: label for name, label in page.labels.items() if label})
        yield f'<node id="{xml_text(page.url)}">{facts}{scores}{declared}{labels}</node>\n'
    if tree is None:
        yield from (_edge(source, target, _data(hops=hops)) for source, target, hops in snapshot.graph_edges())
    else:
        yield from (_edge(parent, child) for parent, child in snapshot.tree_edges(tree))
    yield "</graph>\n</graphml>\n"


def _key(owner: str, key: str, kind: str, name: str | None = None) -> str:
    return f'<key id="{key}" for="{owner}" attr.name="{xml_text(name or key)}" attr.type="{kind}"/>\n'


def _data(**values: object) -> str:
    return "".join(f'<data key="{key}">{xml_text(str(value))}</data>' for key, value in values.items())


def _edge(source: str, target: str, data: str = "") -> str:
    return f'<edge source="{xml_text(source)}" target="{xml_text(target)}">{data}</edge>\n'
