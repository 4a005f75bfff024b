"""The starter ontologies, their compiled tables and their seed lists. The passages are model-written fiction."""

import html

import owlready2
import pytest

from crawler.core import urls
from crawler.core.records import Tables
from crawler.inputs.tables import synonyms_csv, weights_csv
from crawler.ontology.compiler import compile_tables
from crawler.scoring.domains import default_domain
from crawler.scoring.scorer import Scorer
from crawler.web.extract.html import read_html
from tests.support.projects import ROOT

NAMES = ("cricket", "football", "hockey", "computer_science")

# By title: the domain that the passage belongs to, if any, and its text.
PASSAGES: dict[str, tuple[str | None, str]] = {
    "Spinners seal the second Test": (
        "cricket",
        """India won the second Test match by six wickets after bowling Australia out for 143 in their second innings.
        The off-spinner took a five-wicket haul, trapping two batsmen lbw and having another caught behind, while the
        seamers found reverse swing after lunch. The opening batsman led the run chase with a half-century, full of
        cover drives, before he was bowled by a googly. The captain called it the best day of cricket of the tour.""",
    ),
    "Millbrook Cricket Club": (
        "cricket",
        """We are a friendly cricket club with three Saturday sides in the county cricket league and a midweek T20
        team. Our cricket ground has two squares and four nets. New cricketers are always welcome, whether you are a
        batsman, a bowler, an all-rounder or a wicket-keeper. Junior cricket runs on Friday evenings, with coaching in
        batting, bowling and fielding, and we are always glad of umpires and scorers.""",
    ),
    "Late header settles the derby": (
        "football",
        """Arsenal went top of the Premier League with a 2-1 win over Tottenham. The visitors led at half-time through
        an own goal, but the striker equalised from a free kick and, after VAR had ruled out another for offside, the
        centre-back met a corner at the far post in stoppage time. The goalkeeper had earlier saved a spot kick, and a
        midfielder was shown a red card. Both sides play in the Champions League on Wednesday.""",
    ),
    "Millbrook Town Football Club": (
        "football",
        """Millbrook Town FC is a non-league football club founded in 1921. The club reached the first round of the FA
        Cup twice and spent four seasons in the Football League before relegation. Its record goalscorer, a
        centre-forward, later became a professional footballer in Scotland. Today the club runs a youth academy and a
        women's football section, and is looking for a goalkeeper and a midfielder for the new season.""",
    ),
    "India edge Belgium in the Pro League": (
        "hockey",
        """India beat Belgium 3-2 in the FIH Pro League on Sunday. The captain converted two penalty corners with low
        drag flicks, and a reverse hit from the top of the striking circle made it three before half-time. Belgium
        replied with a penalty stroke, given after a video referral, and a field goal in the last quarter, but the
        goalkeeper held firm. The men's hockey team now turns to the Hockey World Cup.""",
    ),
    "Millbrook Hockey Club": (
        "hockey",
        """Our hockey club fields six teams in the England Hockey League and plays on a water-based pitch beside the
        school. We offer men's hockey, women's hockey and junior hockey, with indoor hockey in the winter. You need not
        have played field hockey before: we will lend you a hockey stick and teach you the push pass. Bring shin pads
        and a gumshield. Goalkeepers and umpires are especially welcome.""",
    ),
    "Bruins win in overtime": (
        "hockey",
        """The Boston Bruins beat the Toronto Maple Leafs 3-2 in overtime for their fifth straight NHL win. A defenseman
        tied the game in the third period with a slap shot from the blue line on the power play, and the rookie winger
        ended it with a wrist shot after winning the puck on the forecheck. The goaltender made 34 saves and the penalty
        kill was perfect, keeping Boston on course for the Stanley Cup playoffs.""",
    ),
    "Player profile: number 27": (
        "hockey",
        """A Canadian professional ice hockey defenceman, he played junior hockey in the Ontario Hockey League and was
        chosen by the Calgary Flames in the second round of the NHL Entry Draft. After two seasons in the AHL he made
        his National Hockey League debut, and last year he led the team in ice time and penalty minutes. He moves the
        puck well and has twice been named an alternate captain.""",
    ),
    "Undergraduate courses in computer science": (
        "computer_science",
        """The first year of the computer science degree covers algorithms, data structures and object-oriented
        programming in Java. In the second year students take operating systems, computer architecture, databases and
        computer networks, and build a compiler for a small programming language. Final-year options include machine
        learning, cryptography and distributed systems, alongside a software engineering project.""",
    ),
    "Using the hash table module": (
        "computer_science",
        """This part of the standard library provides a hash table, a data structure that maps keys to values. The API
        is the same on Linux and macOS. Each key is passed to a hash function, and collisions are kept in a linked list,
        so the time complexity of a look-up is constant on average. An iterator yields tuples in no fixed order. Guard
        the table with a mutex in multithreaded programs, and see the source code for the resizing algorithm.""",
    ),
    "Ninth-inning rally wins the opener": (
        None,
        """The home side won 5-4 on a two-run home run in the ninth inning. The starting pitcher had eight strikeouts in
        six innings, and the shortstop raised his batting average to .310 with three hits. The leadoff batter was
        ejected for arguing with the umpire after a fielder's catch in the outfield. It was the longest game of the
        Major League Baseball season, and the manager will change his batting order tomorrow.""",
    ),
    "Football: quarterback leads the comeback": (
        None,
        """The quarterback threw three touchdowns after halftime as the football team won its NFL opener in overtime.
        A linebacker recovered the kickoff, the fullback scored from the goal line, and the defense was flagged for
        offside before the winning field goal. The football coach, who came from college football, said that a Super
        Bowl was the aim of every football player in the league.""",
    ),
    "Rugby Football Club win the cup tie": (
        None,
        """The rugby club won 24-20 after extra time. The fly-half kicked four penalties, one off the crossbar, and the
        winger scored by the touchline after a scrum. The referee showed the full-back a yellow card for offside and
        gave a free kick at the lineout. The side now tops its rugby union group and is safe from relegation.""",
    ),
    "Top seed reaches the tennis final": (
        None,
        """The top seed won in four sets, saving a match point with a backhand volley. She argued with the umpire over
        a line call, asked for new balls and then served out the match with a half-volley and two aces. Her coach said
        that it was the best tennis she had played since the team competition in the spring.""",
    ),
    "Cricket (insect)": (
        None,
        """Crickets are insects of the order Orthoptera, related to grasshoppers and bush crickets. The male cricket
        chirps by rubbing its wings together. Field crickets have long legs for jumping, while mole crickets have short
        legs for digging. Crickets hide by day under stumps and in gullies, and are eaten by bats and birds.""",
    ),
    "Python": (
        None,
        """Pythons are large snakes of Africa, Asia and Australia. The reticulated python, found on Java, is the longest
        snake in the world, and the ball python is a common pet. A python kills by constriction. Researchers keep a
        database of sightings and use a computer to follow tagged animals through the forest.""",
    ),
    "Figure skating at the city ice rink": (
        None,
        """The ice rink opens for figure skating every morning, and skaters may hire ice skates at the desk. Speed
        skating takes over the rink on Tuesdays, once the Zamboni has finished. There is no hockey this winter.""",
    ),
}


@pytest.fixture(scope="module")
def compiled() -> dict[str, Tables]:
    return {name: compile_tables(ROOT / "ontologies" / f"{name}.owl", pytest.fail) for name in NAMES}


@pytest.fixture(scope="module")
def scorer(compiled: dict[str, Tables]) -> Scorer:
    return Scorer([default_domain(name, tables) for name, tables in compiled.items()])


@pytest.mark.parametrize("name", NAMES)
def test_ontology_is_a_labelled_hierarchy_with_synonyms(name: str) -> None:
    world = owlready2.World()
    try:
        with (ROOT / "ontologies" / f"{name}.owl").open("rb") as file:
            ontology = world.get_ontology(f"https://ontocrawl.example/ontologies/{name}").load(fileobj=file)
        classes = list(ontology.classes())
        alt_label = world["http://www.w3.org/2004/02/skos/core#altLabel"]

        assert len(classes) >= 150
        assert all(entity.label.en for entity in [*classes, *ontology.individuals()])
        assert 3 <= max(len(each.ancestors() - {owlready2.Thing}) for each in classes) <= 5
        assert sum(len(alt_label[each]) for each in classes) >= 75
    finally:
        world.close()


@pytest.mark.parametrize("name", NAMES)
def test_tables_are_the_compilers_output(name: str, compiled: dict[str, Tables]) -> None:
    folder = ROOT / "weight_tables"
    assert (folder / f"{name}.weights.csv").read_bytes() == weights_csv(compiled[name].terms)
    assert (folder / f"{name}.syntable.csv").read_bytes() == synonyms_csv(compiled[name].synonyms)


@pytest.mark.parametrize("name", NAMES)
def test_seeds_are_distinct_https_urls(name: str) -> None:
    lines = (ROOT / "seeds" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    seeds = [urls.normalise(line) for line in lines if line and not line.startswith("#")]
    assert all(seed and seed.startswith("https://") for seed in seeds)
    assert len(set(seeds)) == len(seeds) >= 10


@pytest.mark.parametrize("title", PASSAGES)
def test_passage_is_relevant_to_its_own_domain_only(title: str, scorer: Scorer) -> None:
    expected, text = PASSAGES[title]
    url = "https://example.org/page"
    scores = scorer.score(read_html(f"<title>{html.escape(title)}</title><p>{html.escape(text)}</p>", url), url)
    relevant = [name for name, is_relevant in zip(NAMES, scores.relevant, strict=True) if is_relevant]
    assert relevant == ([expected] if expected else []), scores.rel_vals
