"""Random webs, and the rules of tunnelling, RPaT and RPaG worked out in the plainest way."""

import random
from dataclasses import dataclass, field

from tests.support.projects import WORDS
from tests.support.servers import page, redirect

HOSTS = ["a.example.com", "b.example.in", "c.example.ac.in", "d.example.org"]

HINT, HINT_WEIGHT = "pitch", 0.1  # too light to make a page relevant: the limits are 0.5


@dataclass
class Node:
    text: str = ""
    links: list = field(default_factory=list)
    robots: str = ""
    redirect: str | None = None
    canonical: str | None = None  # one of its links

    @property
    def domains(self):
        return {name for name, word in WORDS.items() if word in self.text}

    @property
    def adaptive_cost(self):
        """In steps. One or two hints are over an eighth of the limit, and three are over half."""
        return [1.5, 1, 1, 0.5, 0.5][self.text.count(HINT)]


def random_web(seed, size):
    """Pages by URL, and seeds. It has tunnels, cycles, dead links, redirects, copies, noindex and nofollow."""
    chance = random.Random(seed)
    urls = [f"http://{chance.choice(HOSTS)}/{chance.randrange(10**6)}-{number}" for number in range(size)]
    nodes = {}
    for number, url in enumerate(urls):
        nearby = urls[number + 1 : number + 7] or urls
        kind = chance.random()
        if kind < 0.1 and number:
            nodes[url] = Node(redirect=chance.choice(nearby if chance.random() < 0.7 else urls))
        elif kind < 0.97 or not number:
            words = [word for word in WORDS.values() if chance.random() < 0.28 or not number]
            links = [chance.choice(nearby if chance.random() < 0.75 else urls) for _ in range(chance.randint(1, 4))]
            robots = chance.choices(["", "noindex", "nofollow"], [18, 1, 1])[0] if number else ""
            name = "copy" if chance.random() < 0.2 else f"number {number}"
            nodes[url] = Node(" ".join([name, *words]), links if number else urls[1:5], robots)
    return nodes, [urls[0], *chance.sample(urls, 2)]


def add_canonicals(nodes, seed):
    """Most copies name themselves or another copy, perhaps through a redirect, and a few name a different page."""
    chance = random.Random(seed)
    for node in nodes.values():
        if node.text.startswith("copy") and chance.random() < 0.7:
            copies = [url for url, other in nodes.items() if node.text == nodes.get(other.redirect, other).text]
            node.canonical = chance.choice(copies if chance.random() < 0.8 else list(nodes))
            node.links = [*node.links, node.canonical]


def add_hints(nodes, seed):
    """Makes near misses of some pages, and leaves others hopeless. Copies stay copies."""
    for node in nodes.values():
        node.text += f" {HINT}" * random.Random(f"{seed} {node.text}").choice([0, 0, 1, 2, 3, 3, 4])


def weigh_hints(project):
    (project.path / "hockey.csv").write_text(f"term,weight\n{WORDS['hockey']},1\n{HINT},{HINT_WEIGHT}\n")


def publish(nodes, web):
    for url, node in nodes.items():
        # Links without text, so that copies can lead to different places.
        links = "".join(f'<a href="{link}"></a>' for link in node.links)
        robots = f'<meta name="robots" content="{node.robots}">'
        head = robots + (f'<link rel="canonical" href="{node.canonical}">' if node.canonical else "")
        web.pages[url] = redirect(node.redirect) if node.redirect else page(node.text + links, head=head)


class Reference:
    def __init__(self, nodes, seeds, tolerance, max_depth, requested_before=(), *, adaptive=False):
        self._nodes, self._is_adaptive = nodes, adaptive
        self.level, self.cost, self.depth = {}, {}, {}
        self._requested = set(requested_before)
        seeds = set(filter(None, map(self._final, seeds)))
        for url in seeds:
            self._reach(url, 0, 0, 0)
        while True:
            before = (dict(self.level), dict(self.cost), dict(self.depth))
            followed = [
                (url, target)
                for url in self.level
                if self.cost[url] <= tolerance and self.depth[url] < max_depth and nodes[url].robots != "nofollow"
                for target in self._targets(url)
            ]
            for url, target in followed:
                self._reach(target, self.level[url], self.cost[url], self.depth[url] + 1)
            if before == (self.level, self.cost, self.depth):
                break
        self._predecessor = {
            url: min((source for source, target in followed if target == url), key=self._order)
            for url in self.level.keys() - seeds
        }

    def _final(self, url):
        for _ in self._nodes:
            self._requested.add(url)
            if url not in self._nodes or not self._nodes[url].redirect:
                return url if url in self._nodes else None
            url = self._nodes[url].redirect
        return None

    def _targets(self, url, *, known_only=False):
        """No crawler can know where a redirect leads that it never requested."""
        links = [link for link in self._nodes[url].links if link in self._requested or not known_only]
        return list(filter(None, map(self._final, links)))

    def _reach(self, url, parent_level, parent_cost, depth):
        step = self._nodes[url].adaptive_cost if self._is_adaptive else 1
        cost = 0 if self._nodes[url].domains else parent_cost + step
        self.cost[url] = min(cost, self.cost.get(url, cost))
        level = 0 if self._nodes[url].domains else parent_level + 1
        self.level[url] = min(level, self.level.get(url, level))
        self.depth[url] = min(depth, self.depth.get(url, depth))

    def _order(self, url):
        return self.depth[url], url

    def _domains(self, url):
        return self._nodes[url].domains if url in self.level and self._nodes[url].robots != "noindex" else set()

    def _copies(self, url):
        return [each for each in self.level if self._nodes[each].text == self._nodes[url].text]

    def _precedence(self, url):
        own = self._nodes[url].canonical
        for copy in self._copies(url):
            named = self._nodes[copy].canonical
            if named not in (None, copy) and named in self._requested and self._final(named) == url:
                return 0 if own in (None, url) else 1
        return 2 if own == url else 3

    def _kept(self, url):
        return min(
            filter(self._domains, self._copies(url)), key=lambda each: (self._precedence(each), self._order(each))
        )

    def _parent(self, url, domain):
        nearest = min(filter(self._domains, self._copies(url)), key=self._order)
        return next((self._kept(up) for up in self._ancestors(nearest) if domain in self._domains(up)), None)

    def _ancestors(self, url):
        while url := self._predecessor.get(url):
            yield url

    def result(self):
        relevant = [url for url in self.level if self._domains(url)]
        repository = {(domain, self._kept(url)) for url in relevant for domain in self._domains(url)}
        rpat = {(domain, url, self._parent(url, domain)) for domain, url in repository}
        hops = {}
        for url in relevant:
            edges = [(url, target, 1) for target in self._targets(url, known_only=True) if self._domains(target)]
            edges += [(up, url, n) for n, up in enumerate(self._ancestors(url), start=1) if self._domains(up)][:1]
            for source, target, n in edges:
                pair = self._kept(source), self._kept(target)
                hops[pair] = min(n, hops.get(pair, n))
        return {
            "pages": {(url, self.depth[url], self.level[url]) for url in self.level},
            "irre_table": {(url, level) for url, level in self.level.items() if level},
            "repository": repository,
            "rpat": rpat,
            "rpag": {(source, target, n) for (source, target), n in hops.items() if source != target},
        }


def stored(project):
    """What a repository holds, in the form of Reference.result()."""
    queries = {
        "pages": "SELECT url, depth, level FROM pages WHERE reachable",
        "irre_table": "SELECT url, level FROM irre_table",
        "repository": "SELECT domain, url FROM repository",
        "rpat": "SELECT domain, url, parent_url FROM rpat",
        "rpag": "SELECT source_url, target_url, hops FROM rpag_edges",
    }
    results = {name: project.rows(query) for name, query in queries.items()}
    assert all(len(rows) == len(set(rows)) for rows in results.values())
    counted = "SELECT meta_domain, domain, extension, count(*) FROM repository GROUP BY 1, 2, 3"
    assert set(project.rows("SELECT * FROM meta_domains")) == set(project.rows(counted))
    return {name: set(rows) for name, rows in results.items()}
