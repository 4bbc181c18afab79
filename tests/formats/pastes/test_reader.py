import json

import pytest

from catalog.formats.pastes.facts import ModelConfig, ParsedError, Symptom, TracebackFrame
from catalog.formats.pastes.reader import read_paste

KNOWN = {name: name for name in ("transformers", "torch", "liger-kernel", "unsloth", "ms-swift")}
KNOWN["swift"] = "ms-swift"
BOTH = ["liger-kernel==0.5.9", "transformers==4.52.1"]

LISTINGS = {
    "pip freeze": "liger_kernel==0.5.9\ntransformers==4.52.1\n",
    "pip list": "Package      Version\n------------ -------\nliger_kernel 0.5.9\ntransformers 4.52.1",
    "pip list --outdated": "liger_kernel 0.5.9 0.8.0 wheel\ntransformers 4.52.1 5.0.0 wheel",
    "pip list json": '[{"name": "liger_kernel", "version": "0.5.9"},'
    ' {"name": "transformers", "version": "4.52.1"}]',
    "pip show": "Name: liger_kernel\nVersion: 0.5.9\n---\nName: transformers\nVersion: 4.52.1\n"
    "Requires: numpy",
    "pip inspect": json.dumps(
        {
            "version": "1",
            "installed": [
                {"metadata": {"name": "liger_kernel", "version": "0.5.9"}},
                {"metadata": {"name": "transformers", "version": "4.52.1"}},
            ],
        },
        indent=2,
    ),
    "pip install": "Found existing installation: transformers 4.40.0\n  Uninstalling transformers-4.40.0:\n"
    "Successfully installed liger-kernel-0.5.9 transformers-4.52.1",
    "pip satisfied": "Requirement already satisfied: liger-kernel in ./env (0.5.9)\n"
    "Requirement already satisfied: transformers>=4.44 in ./env (from liger-kernel) (4.52.1)",
    "pip-compile": "liger-kernel==0.5.9 \\\n  --hash=sha256:ab\n  # via -r x.in\n"
    "transformers[torch]==4.52.1 ; python_version >= '3.9' \\\n  --hash=sha256:cd",
    "wheel URLs": "liger_kernel @ file:///w/liger_kernel-0.5.9-py3-none-any.whl#sha256=ab\n"
    "https://files.example/transformers-4.52.1-py3-none-any.whl",
    "editable": "# Editable install with no version control (liger_kernel==0.5.9)\n-e /src/x\n"
    "transformers===4.52.1",
    "pipdeptree": "liger_kernel==0.5.9\n└── transformers [required: >=4.44, installed: 4.52.1]",
    "uv tree": "liger-kernel v0.5.9\n├── transformers[torch] v4.52.1 (*)",
    "uv pip install": " + liger-kernel==0.5.9\n - transformers==4.40.0\n + transformers==4.52.1",
    "uv.lock": 'version = 1\n[[package]]\nname = "liger-kernel"\nversion = "0.5.9"\n\n'
    '[[package]]\nname = "transformers"\nversion = "4.52.1"\nwheels = [\n{ url = "https://cut',
    "pylock.toml": "lock-version = '1.0'\n[[packages]]\nname = 'liger-kernel'\nversion = '0.5.9'\n"
    "[[packages]]\nname = 'transformers'\nversion = '4.52.1'\n[[packages.wheels]]\nname = 'x.whl'",
    "poetry.lock": '[[package]]\nname = "liger-kernel"\nversion = "0.5.9"\n'
    '[package.dependencies]\ntorch = ">=2"\n'
    '[[package]]\nname = "transformers"\nversion = "4.52.1"\n[metadata]\nlock-version = "2.1"',
    "poetry show": "liger-kernel (!) 0.5.9  Efficient kernels\ntransformers     4.52.1 Models for all",
    "poetry show NAME": " name : liger-kernel\n version : 0.5.9\n name : transformers\n version : 4.52.1",
    "Pipfile.lock": '{"default": {"liger-kernel": {"version": "==0.5.9"},'
    ' "transformers": {"version": "==4.52.1"}}}',
    "conda list": "# Name  Version  Build  Channel\npython 3.11.9 h1 conda-forge\n"
    "liger-kernel 0.5.9 pypi_0 pypi\n"
    "transformers 4.52.1 pyhd8ed1ab_0 conda-forge",
    "conda export": "liger-kernel=0.5.9=pypi_0\ntransformers=4.52.1=pyhd8ed1ab_0",
    "conda explicit": "@EXPLICIT\nhttps://c.example/noarch/liger-kernel-0.5.9-pyh_0.conda#ab\n"
    "https://c.example/noarch/transformers-4.52.1-pyh_0.tar.bz2",
    "environment.yml": "name: train\ndependencies:\n  - conda-forge::transformers=4.52.1\n  - pip:\n"
    "    - liger-kernel==0.5.9",
    "collect_env": "[pip3] liger_kernel==0.5.9\n[conda] transformers   4.52.1   pypi_0   pypi",
    "pyproject.toml": '[project]\nversion = "1.0"\n'
    'dependencies = ["liger-kernel==0.5.9", "transformers==4.52.1"]',
    "markdown table": "| Package | Version |\n|---|---|\n| `liger-kernel` | 0.5.9 |\n"
    "| transformers | 4.52.1 |",
    "report": "Python version: 3.11.9\nLiger Kernel version: 0.5.9\n- `transformers` version: 4.52.1",
    "command": "pip install -U liger-kernel==0.5.9 'transformers==4.52.1'",
    "one line": "liger-kernel==0.5.9 transformers==4.52.1",
    "sentence": "liger-kernel 0.5.9 fails since I moved transformers to 4.52.1.",
    "upgrade in words": "liger-kernel 0.5.9 fails since I upgraded transformers from 4.51.3 to 4.52.1",
    "uv lock --upgrade": "Added liger-kernel v0.5.9\nUpdated transformers v4.51.3 -> v4.52.1",
    "poetry update": "- Installing liger-kernel (0.5.9)\n- Updating transformers (4.51.3 -> 4.52.1)",
    "pip check": "liger-kernel 0.5.9 has requirement transformers==4.51.3, but you have transformers 4.52.1.",
    "web page": "pip install &quot;liger-kernel==0.5.9&quot; transformers&nbsp;4.52.1",
    "sentence in Chinese": "我用liger_kernel==0.5.9，transformers版本是4.52.1。",
}


def pins(text):
    return sorted(map(str, read_paste(text, KNOWN).packages))


@pytest.mark.parametrize("form", LISTINGS)
def test_each_listing_gives_the_same_stack(form):
    assert pins(LISTINGS[form]) == BOTH


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sentence-transformers==4.1.0", ["sentence-transformers==4.1.0"]),
        ("I have sentence-transformers 4.1.0 and transformers-stream-generator 0.0.5", []),
        ("- Sentence Transformers version: 4.1.0", []),
        ("torch==2.6.0+cu124", ["torch==2.6.0"]),
        ("- PyTorch version (GPU?): 2.6.0+cu124 (True)", ["torch==2.6.0"]),
        ("- `transformers` version: 4.52.0.dev0", ["transformers==4.52.0.dev0"]),
        ("transformers>=4.49,!=4.52.0,<5  # why", ["transformers!=4.52.0,<5,>=4.49"]),
        ('transformers = "^4.49"', ["transformers<5,>=4.49"]),
        ('transformers = {version = "~4.49.1", extras = ["torch"]}', ["transformers<4.50,>=4.49.1"]),
        ('transformers = "^4.50 || ~5.1"', ["transformers<5,>=4.50 || <5.2,>=5.1"]),
        ("git+https://github.com/huggingface/transformers@v4.49.0", ["transformers==4.49.0"]),
        ("transformers @ git+https://github.com/huggingface/transformers@v4.49.0-Gemma-3", ["transformers"]),
        ("pip install swift unsloth", ["unsloth"]),
        ("- transformers=4.49", ["transformers==4.49.*"]),
        ("transformers\nhello", ["transformers"]),
        ("transformers>=4.40\ntransformers==4.45.2", ["transformers==4.45.2"]),
        ("transformers>=4.45\ntransformers<4.50", ["transformers<4.50,>=4.45"]),
        ("It broke with Transformers 4.52.x.", ["transformers==4.52.*"]),
        ("liger_kernel_nightly==0.5.9.dev7", ["liger-kernel==0.5.9.dev7"]),
        ("CUDA 12.4, transformers 4.52.1", ["cuda==12.4", "transformers==4.52.1"]),
        ("swift==2.30.0", ["swift==2.30.0"]),
        (
            "heron 1.0 Add-ons for transformers 4.30\ntransformers 4.45.2",
            ["heron==1.0", "transformers==4.45.2"],
        ),
        ("# transformers==4.40.0\nunsloth==2025.3.3", ["unsloth==2025.3.3"]),
        ("swift version: 3.5.0", ["ms-swift==3.5.0"]),
        (
            "==((=))==  Unsloth 2025.3.3: Fast patching. Transformers: 4.50.0.",
            ["transformers==4.50.0", "unsloth==2025.3.3"],
        ),
    ],
)
def test_names_and_versions_are_read_exactly(text, expected):
    assert pins(text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "unsloth[colab] @ git+https://git.example/unslothai/unsloth.git",
        "-e git+https://git.example/fork/x.git@0123abc#egg=unsloth",
        "git+https://git.example/unslothai/unsloth.git@main",
    ],
)
def test_a_url_gives_no_version(line):
    [mention] = read_paste(line, KNOWN).packages
    assert (mention.name, mention.version, mention.direct) == ("unsloth", None, True)


def test_a_lock_file_keeps_both_versions_and_the_dependencies():
    entries = [
        'name = "mine"\nversion = "1.0"\nsource = { editable = "." }\n'
        'dependencies = [{ name = "transformers" }]',
        'name = "transformers"\nversion = "5.2.0"\nsource = { registry = "https://index.example" }',
        'name = "transformers"\nversion = "5.3.0"',
    ]
    mine, *others = read_paste("".join(f"[[package]]\n{entry}\n" for entry in entries), KNOWN).packages
    assert (mine.direct, mine.needs) == (True, {"transformers"})
    assert [(each.version, each.direct) for each in others] == [("5.2.0", False), ("5.3.0", False)]


@pytest.mark.parametrize("end", [None, -1])
def test_a_config_names_the_model_and_no_installed_version(end):
    config = {"architectures": ["ZorbForCausalLM"], "model_type": "zorb", "transformers_version": "4.41.2"}
    paste = read_paste(json.dumps(config, indent=2)[:end], KNOWN)
    assert (paste.model, paste.packages) == (ModelConfig("ZorbForCausalLM", "zorb"), ())


def test_a_config_with_its_own_model_code_is_remote():
    config = {"audio_config": {"model_type": "ear"}, "model_type": "zorb", "auto_map": {"AutoModel": "m.Z"}}
    assert read_paste(f"```json\n{json.dumps(config)}\n```", KNOWN).model == ModelConfig("", "zorb", True)


@pytest.mark.parametrize(
    ("message", "error"),
    [
        (
            "ImportError: cannot import name 'A' from 'transformers.z' (/x/z.py)",
            (Symptom.MISSING, "transformers.z.A"),
        ),
        ("报错：cannot import name ‘A’ from ‘transformers.z’，怎么办", (Symptom.MISSING, "transformers.z.A")),
        ("cannot import name 'A'\nfrom 'transformers.z'", (Symptom.MISSING, "transformers.z.A")),
        (
            "module 'transformers.z' has no attribute '_f'. Did you mean: 'g'?",
            (Symptom.MISSING, "transformers.z._f"),
        ),
        ("module transformers has no attribute Zorb", (Symptom.MISSING, "transformers.Zorb")),
        ("type object 'Zorb' has no attribute 'spin'", (Symptom.MISSING, "Zorb.spin")),
        ("'Zorb' object has no attribute 'spin'", (Symptom.MISSING, "Zorb.spin")),
        ("<module 'a.z' from '/z.py'> does not have the attribute 'f'", (Symptom.MISSING, "a.z.f")),
        ("<class 'a.Zorb'> has no attribute 'spin'", (Symptom.MISSING, "a.Zorb.spin")),
        (
            "cannot import name &#39;A&#39; from &#x27;transformers.z&#x27;",
            (Symptom.MISSING, "transformers.z.A"),
        ),
        ("No module named 'transformers.zorb'", (Symptom.MISSING, "transformers.zorb")),
        ("Zorb.spin() got an unexpected keyword argument 'fast'", (Symptom.KEYWORD, "Zorb.spin", "fast")),
        ("fix.<locals>.spin() takes from 2 to 3 positional arguments but 4", (Symptom.POSITIONS, "fix.spin")),
        ("spin() missing 1 required positional argument: 'mask'", (Symptom.REQUIRED, "spin", "mask")),
        ("who patches LlamaAttention.forward?", (Symptom.NAMED, "LlamaAttention.forward")),
        ("is transformers.trainer.Trainer.log safe", (Symptom.NAMED, "transformers.trainer.Trainer.log")),
    ],
)
def test_an_error_gives_its_name(message, error):
    assert read_paste(message, KNOWN).errors == (ParsedError(*error),)


def test_frames_are_read_through_colours_and_prefixes():
    text = (
        '\x1b[36m(Worker pid=7, ip=192.0.2.1)\x1b[0m   File "/srv/verl/patch.py", line 16, in apply\r\n'
        '[rank0]:   File "/srv/verl/patch.py", line 16, in apply\r\n'
        "File C:\\Users\\A B\\site-packages\\swift\\base.py:22, in Template.encode(self)\r\n"
        "[rank1]: TypeError: apply() takes 1 positional argument but 2 were given\r\n"
        "ChildFailedError:"
    )
    paste = read_paste(text, KNOWN)
    assert paste.frames == (
        TracebackFrame("/srv/verl/patch.py", 16),
        TracebackFrame("B/site-packages/swift/base.py", 22),
    )
    assert (paste.errors, paste.packages) == ((ParsedError(Symptom.POSITIONS, "apply"),), ())


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("│ /lib/verl/pat │\n│ ch.py:16 in <module> │\n│               │", 16),
        (json.dumps({"message": 'Traceback:\n  File "/lib/verl/patch.py", line 16, in apply\nError'}), 16),
        ("/lib/verl/patch.py in apply(model)", None),
        ("[/lib/verl/patch.py](https://notebook.example/#) in <module>", None),
    ],
    ids=["rich", "a log of JSON", "Colab", "Colab as Markdown"],
)
def test_other_spellings_of_a_frame(text, line):
    assert read_paste(text, KNOWN).frames == (TracebackFrame("/lib/verl/patch.py", line),)
