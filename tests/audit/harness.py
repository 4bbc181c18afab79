"""Audit a few lines of source against real releases of transformers."""

from textwrap import dedent, indent

from catalog.audit.checking import check_stack
from catalog.audit.package import Package
from catalog.audit.releases import Releases
from catalog.domain.scan import SourceInfo
from catalog.domain.vocabulary import SnapshotKind
from catalog.scanner.scan import scan_source
from catalog.sources.source import File, Source

LLAMA = "transformers.models.llama.modeling_llama"
QWEN_VL = "transformers.models.qwen2_5_vl.modeling_qwen2_5_vl"


class Files:
    def __init__(self, files):
        self.files = {f"zorb/{name}.py": dedent(text).lstrip("\n").encode() for name, text in files.items()}

    def paths(self):
        return sorted(self.files)

    def read(self, paths):
        return (File(path, self.files[path]) for path in paths)

    def fingerprint(self, paths):
        return repr(self.files)


def package(index, patch, *, name="zorb", version="1.0", declares="", **other_files):
    """A package with the file `zorb/patch.py`, and one more for each keyword."""
    info = SourceInfo(SnapshotKind.WHEEL, None, name, version, None, ("zorb",), {"transformers": declares})
    source = Source(info, Files({"__init__": "", "patch": patch, **other_files}))
    return Package(name, version, scan_source(source, index))


def findings(index, release, *packages):
    versions = {"transformers": release}
    return check_stack(packages, Releases(index, versions), versions)


def found(index, release, *packages):
    return [(each.kind, each.severity, each.line) for each in findings(index, release, *packages)]


class ListScanStore:
    def __init__(self, *packages):
        self.packages = packages

    def releases(self, name):
        return [each.version for each in self.packages if each.name == name]

    def package(self, name, release):
        return next(each for each in self.packages if (each.name, each.version) == (name, release))

    def unreleased(self, name):
        return None


def replacing(index, target, body, *, before="", parameters="self, *args, **kwargs", **options):
    """A package that replaces a method by a function with this body, which begins at line 3."""
    module, owner, method = target.rsplit(".", 2)
    text = f"from {module} import {owner}{before and '; '}{before}\ndef mine({parameters}):\n"
    return package(
        index, text + indent(dedent(body).strip("\n"), "    ") + f"\n{owner}.{method} = mine\n", **options
    )


def of_kind(kind, index, release, *packages):
    return [each for each in findings(index, release, *packages) if each.kind == kind]
