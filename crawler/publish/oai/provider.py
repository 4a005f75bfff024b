"""The six verbs of OAI-PMH 2.0."""

import re
from collections.abc import Mapping, Sequence

from crawler.core.messages import warn
from crawler.publish.exports import dublin_core
from crawler.publish.exports.text import XML_DECLARATION, element, utc_seconds, xml_text
from crawler.publish.oai import requests
from crawler.publish.oai.requests import TOKEN, OaiError, Place
from crawler.store.repository import oai, reports
from crawler.store.repository.oai import Entry
from crawler.store.server.database import Connection

LIST_LENGTHS = {"ListRecords": 200, "ListIdentifiers": 1_000}

_NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
_IDENTIFIERS = f"{_NAMESPACE}oai-identifier"
_START = (
    f'{XML_DECLARATION}<OAI-PMH xmlns="{_NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
    f'xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}OAI-PMH.xsd">\n'
)
_PREFIX = "oai_dc"
_EMAIL = re.compile(r"(?<![\w./+'-])[\w.+'-]+@(?:[\w-]+\.)+[\w-]+")
_NO_EMAIL = "nobody@ontocrawl.invalid"  # the protocol requires one


class Provider:
    def __init__(self, connection: Connection, base_url: str, contact: str, namespace: str) -> None:
        self._connection, self._base_url, self._contact = connection, base_url, contact
        self._namespace = namespace or oai.namespace(connection)

    def respond(self, pairs: Sequence[tuple[str, str]]) -> bytes:
        arguments: dict[str, str] = {}  # those of an illegal request are not repeated in the answer
        refusal = None
        try:
            arguments = requests.checked(pairs)
        except OaiError as error:
            refusal = _error(error)
        if arguments.keys() & {"identifier", "metadataPrefix"}:  # so not in the middle of a list, which stays quick
            oai.update(self._connection)
        with oai.reading(self._connection) as now:
            body = refusal or self._answer(arguments)
        echo = "".join(f' {name}="{xml_text(value)}"' for name, value in arguments.items())
        head = f"{element('responseDate', utc_seconds(now))}\n<request{echo}>{xml_text(self._base_url)}</request>"
        return f"{_START}{head}\n{body}\n</OAI-PMH>\n".encode()

    def _answer(self, arguments: Mapping[str, str]) -> str:
        verb = arguments["verb"]
        answers = {
            "Identify": self._identify,
            "ListMetadataFormats": self._formats,
            "ListSets": self._sets,
            "GetRecord": self._one_record,
            "ListIdentifiers": self._list,
            "ListRecords": self._list,
        }
        try:
            if arguments.get("metadataPrefix", _PREFIX) != _PREFIX:
                raise OaiError("cannotDisseminateFormat", f"The only metadataPrefix is {_PREFIX}.")
            return "\n".join([f"<{verb}>", *answers[verb](arguments), f"</{verb}>"])
        except OaiError as error:
            return _error(error)

    def _identify(self, _arguments: Mapping[str, str]) -> list[str]:
        if not (addresses := _EMAIL.findall(self._contact)):
            warn("OAI-PMH harvesters expect an e-mail address. Put one in [fetch] contact.")
        domains = ", ".join(reports.limits(self._connection))
        return [
            element("repositoryName", f"Ontocrawl repository: {domains}" if domains else "Ontocrawl repository"),
            element("baseURL", self._base_url),
            element("protocolVersion", "2.0"),
            *(element("adminEmail", address) for address in addresses or [_NO_EMAIL]),
            element("earliestDatestamp", utc_seconds(oai.earliest(self._connection))),
            element("deletedRecord", "persistent"),
            element("granularity", "YYYY-MM-DDThh:mm:ssZ"),
            *self._identifier_format(),
        ]

    def _identifier_format(self) -> list[str]:
        if "." not in self._namespace:  # the first release's is no domain name, so it may not claim the format
            return []
        sample = next((each.id for each in oai.entries(self._connection, requests.first_range({}), 1)), 0)
        parts = {
            "scheme": "oai",
            "repositoryIdentifier": self._namespace,
            "delimiter": ":",
            "sampleIdentifier": requests.identifier(self._namespace, sample),
        }
        start = f'<oai-identifier xmlns="{_IDENTIFIERS}" xsi:schemaLocation="{_IDENTIFIERS} {_IDENTIFIERS}.xsd">'
        content = "".join(element(*part) for part in parts.items())
        return [f"<description>{start}{content}</oai-identifier></description>"]

    def _formats(self, arguments: Mapping[str, str]) -> list[str]:
        if "identifier" in arguments and not self._entry(arguments["identifier"]).domains:
            raise OaiError("noMetadataFormats", "This record is deleted.")
        parts = {"metadataPrefix": _PREFIX, "schema": dublin_core.SCHEMA, "metadataNamespace": dublin_core.NAMESPACE}
        return [f"<metadataFormat>{''.join(element(*part) for part in parts.items())}</metadataFormat>"]

    def _sets(self, arguments: Mapping[str, str]) -> list[str]:
        if TOKEN in arguments:
            raise OaiError("badResumptionToken", "All sets come in one response, so they have no token.")
        names = self._domains()
        return [f"<set>{element('setSpec', requests.set_spec(name))}{element('setName', name)}</set>" for name in names]

    def _domains(self) -> list[str]:
        if names := list(reports.limits(self._connection)):
            return names
        raise OaiError("noSetHierarchy", "There are no sets until the first crawl.")

    def _entry(self, identifier: str) -> Entry:
        page_id = requests.page_id_of(self._namespace, identifier)
        if page_id is None or not (entry := oai.entry(self._connection, page_id)):
            raise OaiError("idDoesNotExist", "No record has this identifier.")
        return entry

    def _one_record(self, arguments: Mapping[str, str]) -> list[str]:
        return self._records([self._entry(arguments["identifier"])])

    def _list(self, arguments: Mapping[str, str]) -> list[str]:
        if TOKEN in arguments:
            rest, cursor, size = Place.from_token(arguments[TOKEN])
        else:
            if "set" in arguments:
                self._domains()
            rest, cursor = requests.first_range(arguments), 0
            size = oai.count(self._connection, rest)
        length = LIST_LENGTHS[arguments["verb"]]
        found = oai.entries(self._connection, rest, length + 1)
        if not found:
            raise OaiError("noRecordsMatch", "No record matches these arguments.")
        entries = [_as_seen_in(rest.domain, entry) for entry in found[:length]]
        lines = self._records(entries) if arguments["verb"] == "ListRecords" else list(map(self._header, entries))
        token = ""
        if found[length:]:
            size, last = max(size, cursor + len(found)), entries[-1]
            token = Place(rest._replace(datestamp=last.datestamp, id=last.id), cursor + length, size).token()
        else:
            size = cursor + len(found)
        if token or TOKEN in arguments:  # an empty one ends a list that came in parts
            lines.append(f'<{TOKEN} completeListSize="{size}" cursor="{cursor}">{token}</{TOKEN}>')
        return lines

    def _records(self, entries: Sequence[Entry]) -> list[str]:
        pages = oai.descriptions(self._connection, entries)
        return [
            f"<record>{self._header(entry)}<metadata>{dublin_core.record(pages[entry.id])}</metadata></record>"
            if entry.id in pages
            else f"<record>{self._header(entry._replace(domains=[]))}</record>"
            for entry in entries
        ]

    def _header(self, entry: Entry) -> str:
        status = "" if entry.domains else ' status="deleted"'
        parts = [
            element("identifier", requests.identifier(self._namespace, entry.id)),
            element("datestamp", utc_seconds(entry.datestamp)),
            *(element("setSpec", requests.set_spec(name)) for name in entry.domains or entry.all_domains),
        ]
        return f"<header{status}>{''.join(parts)}</header>"


def _as_seen_in(domain: str | None, entry: Entry) -> Entry:
    """The harvester of one set has no other way to learn that a page has left it."""
    return entry if domain is None or domain in entry.domains else entry._replace(domains=[])


def _error(error: OaiError) -> str:
    return f'<error code="{error.code}">{xml_text(str(error))}</error>'
