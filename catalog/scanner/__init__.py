"""Find the patches in a project's source, without running it.

`scan.py` is the way in, and `pending.py` holds a scan's steps. A folder imports only those listed before it:

- `code`: the source as parsed
- `state`: the data that the evaluator and the rules share
- `rules`: one rule for each idiom of patching
- `evaluation`: the interpreter, which calls the rules
- `families`: which models a write is for
- `triggers`: how a user comes to a write
- `results`: the patches and imports
- `insides`: what the replacements and the patching code ask of upstream
"""
