"""What `patchatlas` says before any command runs. It needs neither settings nor a database."""

import tomllib
from importlib import metadata

from catalog import locations

USAGE = """\
usage: patchatlas COMMAND [ARGUMENTS]

Patch Atlas catalogs the monkey-patches that ML projects apply to Hugging Face transformers.

Ask:
  serve             Run the site, at http://127.0.0.1:8000/
  audit             Check which patches of a stack break, do nothing or overlap
  impact            Say whose patches a change to transformers, or another indexed library, breaks
  scan              List the patches in a folder, wheel, git repository or NAME==VERSION
  export            Write the catalog as JSON or CSV

Keep the catalog:
  createsuperuser   Make an account for /admin/
  load              Load lists, an export or a curation file
  loaddata          The same, and also what Django's dumpdata wrote
  index             Add a release of an upstream library to the symbol index
  refresh           Queue a rescan of each project
  worker            Run queued jobs

`patchatlas COMMAND --help` explains one. Django's own commands work too: `patchatlas help --commands`.
Data lives in your user data folder, or in PATCHATLAS_HOME.\
"""


def version() -> str:
    checkout = locations.SHIPPED / "pyproject.toml"
    if checkout.is_file():
        return str(tomllib.loads(checkout.read_text())["project"]["version"])
    return metadata.version("patchatlas")
