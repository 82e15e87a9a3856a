"""Ontologies: OBO files, and tables of terms with their parents or names."""

import re
from dataclasses import dataclass, field

from daskbio.core.errors import InputError
from daskbio.core.files import PathLike, format_suffix, open_text
from daskbio.core.tables import open_table
from daskbio.genes.formats import columns

_CHILD = (*columns.TERM, "child", "id")
_PARENT = ("parent", "parent_id", "is_a")
_NAME = ("name", "term_name", "label", "hpo_name")


@dataclass
class Definitions:
    """What one file says about terms."""

    names: dict[str, str] = field(default_factory=dict)
    """Every current term, with its name or an empty one."""
    parents: list[tuple[str, str]] = field(default_factory=list)
    replacements: dict[str, str] = field(default_factory=dict)
    """For an alternative or obsolete id, its successor, or an empty one."""


def read_ontology(path: PathLike) -> Definitions:
    """Read an OBO file, or a table of term and parent, or of term and name."""
    with open_text(path) as handle:
        is_obo = re.search(r"(?m)^(?:format-version:|\[Term\])", handle.read(2**16))
    definitions = _read_obo(path) if is_obo or format_suffix(path) == ".obo" else _read_table(path)
    if not definitions.names:
        raise InputError(f"{path} defines no terms.")
    return definitions


def _read_obo(path: PathLike) -> Definitions:
    from obonet.read import get_sections

    with open_text(path) as handle:
        try:
            stanzas = get_sections(line.strip() + "\n" for line in handle)[1]
        except UnicodeDecodeError:
            raise
        except ValueError as error:
            raise InputError(f"{path} is not valid OBO: {str(error)[:200]}") from error
    found = Definitions()
    for stanza in stanzas:
        if not (term := stanza.get("id")):
            raise InputError(f"{path} has a [Term] without an id.")
        found.replacements.update(dict.fromkeys(stanza.get("alt_id", ()), term))
        if stanza.get("is_obsolete") == "true":
            successor = stanza.get("replaced_by", [""])[0]
            found.replacements[term] = successor or found.replacements.get(term, "")
            continue
        found.names[term] = stanza.get("name", "")
        relations = [relation.split() for relation in stanza.get("relationship", ())]
        wholes = [words[1] for words in relations if len(words) > 1 and words[0] == "part_of"]
        found.parents += [(term, parent) for parent in (*stanza.get("is_a", ()), *wholes)]
    return found


def _read_table(path: PathLike) -> Definitions:
    table = open_table(path, expect=(*_CHILD, *_PARENT, *_NAME))
    term, second = columns.find_pair(table, _CHILD, (*_PARENT, *_NAME))
    name = table.find(*_NAME)
    frame = table.read(columns.present(term, second, name))
    frame = frame[frame[term] != ""]
    found = Definitions()
    if second != name:
        pairs = zip(frame[term], frame[second], strict=True)
        found.parents = [(child, parent) for child, parent in pairs if parent]
        found.names = {parent: "" for _, parent in found.parents}
    found.names.update(zip(frame[term], frame.get(name, [""] * len(frame)), strict=True))
    return found
