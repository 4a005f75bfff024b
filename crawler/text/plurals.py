"""English plurals, by rule and exception list, so that results never depend on a dictionary's version."""

_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    children:child grandchildren:grandchild feet:foot teeth:tooth geese:goose mice:mouse lice:louse oxen:ox
    dormice:dormouse people:person calves:calf elves:elf dwarves:dwarf halves:half hooves:hoof knives:knife
    leaves:leaf lives:life loaves:loaf scarves:scarf selves:self sheaves:sheaf shelves:shelf thieves:thief
    wharves:wharf wives:wife midwives:midwife housewives:housewife wolves:wolf werewolves:werewolf
    indices:index matrices:matrix vertices:vertex appendices:appendix vortices:vortex cortices:cortex
    helices:helix codices:codex apices:apex criteria:criterion phenomena:phenomenon automata:automaton
    mitochondria:mitochondrion ganglia:ganglion taxa:taxon polyhedra:polyhedron bacteria:bacterium
    curricula:curriculum spectra:spectrum strata:stratum stadia:stadium millennia:millennium maxima:maximum
    minima:minimum quanta:quantum phyla:phylum ova:ovum cilia:cilium equilibria:equilibrium genera:genus
    corpora:corpus schemata:schema stomata:stoma fungi:fungus nuclei:nucleus cacti:cactus radii:radius
    stimuli:stimulus alumni:alumnus foci:focus loci:locus bacilli:bacillus bronchi:bronchus alveoli:alveolus
    syllabi:syllabus termini:terminus octopi:octopus larvae:larva pupae:pupa algae:alga antennae:antenna
    formulae:formula vertebrae:vertebra nebulae:nebula supernovae:supernova amoebae:amoeba
    analyses:analysis crises:crisis theses:thesis hypotheses:hypothesis diagnoses:diagnosis oases:oasis
    parentheses:parenthesis prognoses:prognosis syntheses:synthesis prostheses:prosthesis neuroses:neurosis
    metastases:metastasis psychoses:psychosis plateaux:plateau bureaux:bureau chateaux:chateau
    quizzes:quiz goes:go buses:bus busses:bus gases:gas gasses:gas lenses:lens biases:bias aliases:alias
    atlases:atlas canvases:canvas ads:ad ids:id ins:in ons:on ops:op ups:up cds:cd pcs:pc tvs:tv
    """.split()  # noqa: SIM905
)

# These also end compounds: bookshelves, schoolchildren, cyanobacteria.
_IRREGULAR_ENDINGS = ("children", "feet", "teeth", "knives", "shelves", "wives", "wolves", "bacteria", "nuclei")

# Words that look plural, and whose "singular" is another word.
_NOT_PLURAL = frozenset(
    """
    news series species lens gas bias alias atlas canvas corps has was does yes its ours yours hers theirs
    always perhaps towards besides sometimes whereas unless mars aves https ios herpes diabetes rabies measles
    physics mathematics economics politics athletics gymnastics linguistics electronics genetics ethics
    aerobics logistics civics billiards wales texas andes thames naples hades ares
    abdomen acumen albumen amen bitumen carmen foramen hymen lumen omen ramen regimen semen specimen stamen yemen
    """.split()  # noqa: SIM905
)
_PLURALS_IN_US_AND_IS = frozenset({"menus", "gurus", "emus", "cpus", "gpus", "skis", "taxis", "wikis", "apis", "kiwis"})
EXCEPTIONS = {word: word for word in _NOT_PLURAL} | _IRREGULAR


class Rules:
    """Replaces the first ending that fits. Each _ before an ending is a letter that must precede it."""

    def __init__(self, endings: dict[str, str]) -> None:
        self.by_last_letter: dict[str, list[tuple[str, int, str]]] = {}
        for pattern, replacement in endings.items():
            self.by_last_letter.setdefault(pattern[-1], []).append((pattern.lstrip("_"), len(pattern), replacement))

    def apply(self, word: str) -> str:
        for ending, least_length, replacement in self.by_last_letter.get(word[-1:], ()):
            if word.endswith(ending) and len(word) >= least_length:
                return word.removesuffix(ending) + replacement
        return word


_ES = {"__ies": "y", "sses": "ss", "shes": "sh", "ches": "ch", "_xes": "x", "zzes": "zz", "tzes": "tz", "___oes": "o"}
SINGULAR = Rules(
    {ending: _IRREGULAR[ending] for ending in _IRREGULAR_ENDINGS}
    | _ES
    | {"men": "man", "ss": "ss", "us": "us", "is": "is", "___s": ""}
)


def singular(word: str) -> str:
    """The key that a lower-case word shares with its plural. It need not be a real word."""
    return EXCEPTIONS.get(word) or SINGULAR.apply(word)


def keys(word: str) -> list[str]:
    """Every key under which `singular` files this word or its other number.

    Rules alone cannot tell "caches" from "matches" or "movies" from "cities", but a term's own spelling can.
    """
    key = singular(word)
    if word in EXCEPTIONS or len(word) < 3:
        return [key]
    if key != word:
        others = [word[:-1]] if word.endswith(("ies", "ches", "oes", "xes", "sses")) else []
        if word.endswith(("uses", "ises")) and len(word) > 6:
            others.append(word[:-2])
    elif word.endswith(("sis", "xis")):
        others = [singular(word[:-2] + "es")] if len(word) > 5 or word == "axis" else []  # "basis" is not "base"
    elif word.endswith(("us", "is")):
        others = [singular(word + "es")] if len(word) > 3 else []
        if word in _PLURALS_IN_US_AND_IS:
            others = [word[:-1]]
    elif word.endswith("s") or word + "s" in _NOT_PLURAL:
        others = []
    else:
        others = [singular(word + "s")]
    return list(dict.fromkeys([key, *others]))
