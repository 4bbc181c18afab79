import sys

from catalog.old_names import OldNameFinder

sys.meta_path.insert(0, OldNameFinder())
