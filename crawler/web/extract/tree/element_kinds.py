"""What an element is for, as far as its tag, role, class and id tell."""

import enum
import re


class Kind(enum.IntFlag):
    """The order is that of the main-text model's inputs."""

    # Parts of a page
    MAIN = enum.auto()
    ARTICLE = enum.auto()
    BODY = enum.auto()
    CONTENT = enum.auto()
    POST = enum.auto()
    PRODUCT = enum.auto()
    DETAILS = enum.auto()
    HEADER = enum.auto()
    FOOTER = enum.auto()
    MENU = enum.auto()
    SIDE = enum.auto()
    COMMENTS = enum.auto()
    RELATED = enum.auto()
    CARDS = enum.auto()
    SHARING = enum.auto()
    PROMOTION = enum.auto()
    BYLINE = enum.auto()
    OVERLAY = enum.auto()
    FORM = enum.auto()
    CAPTION = enum.auto()
    UNSEEN = enum.auto()
    # Kinds of block
    TITLE = enum.auto()
    HEADING = enum.auto()
    PARAGRAPH = enum.auto()
    ITEM = enum.auto()
    CELL = enum.auto()
    CODE = enum.auto()
    QUOTE = enum.auto()
    CONTROL = enum.auto()
    # Verdicts that need no model
    FURNITURE = enum.auto()
    BANNER = enum.auto()
    CONSENT = enum.auto()


def _table(words: dict[Kind, str]) -> dict[str, int]:
    return {word: kind.value for kind, listed in words.items() for word in listed.split()}


BLOCKS = _table(
    {
        Kind(0): "address br center dir div dl hgroup hr legend marquee ol optgroup section svg table text tr ul",
        Kind.MAIN: "main",
        Kind.ARTICLE: "article",
        Kind.BODY: "x-body",
        Kind.DETAILS: "details summary",
        Kind.HEADER | Kind.BANNER: "header",
        Kind.FURNITURE: "aside dialog footer menu nav search select",
        Kind.FORM: "form fieldset",
        Kind.CAPTION: "caption figcaption figure",
        Kind.TITLE: "h1",
        Kind.HEADING: "h2 h3 h4 h5 h6",
        Kind.PARAGRAPH: "p",
        Kind.ITEM: "dd dt li",
        Kind.CELL: "td th",
        Kind.CODE: "listing plaintext pre xmp",
        Kind.QUOTE: "blockquote",
        Kind.CONTROL: "button option textarea",
    }
)
# The tag that means the same as each role, or as the itemprop "articleBody".
ROLE_TAGS = {"main": "main", "article": "article", "articleBody": "x-body", "tabpanel": "details", "heading": "h2"}
ROLE_TAGS |= dict.fromkeys(["button", "tab"], "button") | dict.fromkeys(["alertdialog", "dialog"], "dialog")
ROLE_TAGS |= dict.fromkeys(["banner", "complementary", "contentinfo", "menu", "menubar", "navigation", "search"], "nav")
_WORDS = _table(
    {
        Kind.BODY: "prose rich richtext rte markdown wysiwyg bodytext paragraph bbwrapper cooked postbody",
        Kind.CONTENT: "content body main text copy",
        Kind.POST: "article post entry story blog message answer question thread topic",
        Kind.PRODUCT: "product products price pdp",
        Kind.DETAILS: "description detail details faq faqs accordion spec specs features overview intro summary",
        Kind.HEADER: "header masthead topbar hero announcement",
        Kind.FOOTER: "footer foot copyright legal disclaimer disclosure colophon navfooter sitefooter pagefooter",
        Kind.MENU: "nav navbar navigation navheader menu submenu megamenu dropdown breadcrumb breadcrumbs pagination "
        "navbox sitenav pagenav mainnav topnav sidenav leftnav rightnav leftmenu rightmenu mainmenu topmenu sidemenu "
        "pager toc toolbar skip filter filters facet facets sort",
        Kind.SIDE: "sidebar aside rail widget widgets leftsidebar rightsidebar",
        Kind.COMMENTS: "comment comments commentlist respond reply replies disqus review reviews testimonial "
        "testimonials",
        Kind.RELATED: "related recommended recommendations similar popular trending recent latest next prev previous "
        "recirc upsell outbrain taboola",
        Kind.CARDS: "card cards teaser tile excerpt carousel slider swiper slide slick",
        Kind.SHARING: "share sharing social follow tags tag categories actions vote print",
        Kind.PROMOTION: "ad ads advert advertisement sponsor sponsored promo banner cta newsletter subscribe "
        "subscription signup donate paywall",
        Kind.BYLINE: "author byline bio meta date time timestamp user profile signature avatar",
        Kind.OVERLAY: "modal popup popover overlay drawer tooltip lightbox offcanvas flyout dialog toast",
        Kind.FORM: "form login search cart contact feedback btn button",
        Kind.CAPTION: "caption credit credits gallery video player",
        Kind.UNSEEN: "hidden hide sr visuallyhidden invisible",
        Kind.CONSENT: "cookie cookies consent gdpr onetrust cookiebot cmplz cky didomi usercentrics",
    }
)
# Only a whole name counts, since "has-sidebar" names a wrapper.
_FURNITURE_NAME = re.compile(
    r"(?:(?:site|page|main|top|side|global|primary|left|right)[-_]?)?"
    r"(?:nav|navbar|navbox|navheader|navfooter|navigation|menu|sidebar|footer|masthead|breadcrumbs?|related[-_]\w+)",
    re.IGNORECASE,
)
_SIDE_COLUMN = re.compile(r"(?:right|side)[-_]?(?:col|column|bar|panel)", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TAXONOMY = ("tag-", "category-", "topic-", "has-", "with-", "no-")  # these tell of the subject or the layout
_LONGEST = 300
_MOST_KEPT = 50_000
# Most lines have only these kinds, for which no rule asks.
_ORDINARY = Kind.CONTENT | Kind.POST | Kind.DETAILS | Kind.HEADING | Kind.PARAGRAPH | Kind.ITEM | Kind.CELL | Kind.CODE
NOTABLE = (~_ORDINARY).value
# Plain numbers are much quicker to combine than flags.
FURNITURE, _CONTENT, _POST, _BODY = (kind.value for kind in (Kind.FURNITURE, Kind.CONTENT, Kind.POST, Kind.BODY))
_SIDE = Kind.SIDE.value


class _KindsNamed(dict[str, int]):
    """The kinds that a class or id attribute suggests. Pages repeat their names, so the answers are kept."""

    def __missing__(self, names: str) -> int:
        if len(self) > _MOST_KEPT:
            self.clear()
        if len(names) > _LONGEST:
            return self[names[:_LONGEST]]
        parts = names.split()
        if len(parts) == 1:
            kinds = _kinds_of_name(parts[0])
        else:
            kinds = 0
            for part in parts:
                kinds |= self[part]
        self[names] = kinds
        return kinds


def _kinds_of_name(name: str) -> int:
    if ":" in name or "[" in name or "." in name:  # a style, as in utility classes, or a name in a program
        return 0
    kinds = _SIDE if name.startswith(("right", "side")) and _SIDE_COLUMN.fullmatch(name) else 0
    for word in name.replace("_", "-").split("-") if name.islower() else map(str.lower, _WORD.findall(name)):
        if word in _WORDS:
            kinds |= _WORDS[word]
    if not kinds or name.startswith(_TAXONOMY) or name.endswith(("overflow-hidden", "x-hidden")):
        return 0
    if _FURNITURE_NAME.fullmatch(name):
        return kinds | FURNITURE
    if name.startswith("text-"):
        return kinds & ~_CONTENT
    return kinds | _BODY if kinds & _POST and kinds & _CONTENT else kinds


KINDS_NAMED = _KindsNamed()
